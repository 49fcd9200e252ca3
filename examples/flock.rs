//! A frame loop that runs a kernel on its own structs, and reloads it half way: `cargo run --example flock`.

use std::time::{Duration, Instant};

use fajin::{Buffer, Console, Engine, Options};

const SOURCE: &str = include_str!("flock.py");

struct Bird {
    name: String,
    position: [f32; 2],
}

fn main() -> fajin::Result<()> {
    let mut engine = Engine::new(Options::default(), Console);
    engine.load("flock.py", SOURCE)?;
    let (fly, frames) = (engine.kernel("fly")?, engine.field("frames")?);

    // Each starts on the unit circle, at the speed that keeps it there.
    let angles = (0..10_000).map(|number| (number, (number as f32).sin_cos()));
    let start =
        |(number, (sin, cos))| (Bird { name: format!("bird {number}"), position: [cos, sin] }, [-2.0 * sin, 2.0 * cos]);
    let (mut birds, mut velocities): (Vec<Bird>, Vec<[f32; 2]>) = angles.map(start).unzip();
    let (roost, seconds) = ([0.0f32; 2], 0.001);
    engine
        .warm_up(fly, (Buffer::member_mut(&mut birds, |bird| &mut bird.position), &mut velocities, &roost, seconds))?;

    // With no pull they fly straight on, two units in a second.
    for (source, expected) in [(SOURCE.into(), 1.0), (SOURCE.replace("PULL = 4.0", "PULL = 0.0"), 5f32.sqrt())] {
        engine.load("flock.py", &source)?;
        let mut distance = 0f32;
        for _ in 0..1000 {
            engine.set_deadline(Some(Instant::now() + Duration::from_secs(10)))?;
            let positions = Buffer::member_mut(&mut birds, |bird| &mut bird.position);
            distance = engine.call(fly, (positions, &mut velocities, &roost, seconds))?.get()?;
        }
        let (frames, Bird { name, position }) = (engine.slice::<i32>(frames)?[0], &birds[0]);
        println!("after {frames} frames the flock is {distance:.2} from its roost, and {name} is at {position:.2?}");
        assert!((distance - expected).abs() < 0.01);
    }
    assert_eq!(engine.slice::<i32>(frames)?, [2000]);
    Ok(())
}
