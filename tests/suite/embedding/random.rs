//! Random numbers that stay in step between the machines of a game.

use fajin::Engine;

use super::{on_each_tier, source};

const KERNELS: &str = "
damage = ti.field(ti.u32, 100)
@ti.kernel
def fight():
    for i in damage:
        damage[i] = ti.random(ti.u32)

@ti.kernel
def sparkle() -> ti.f32:
    return ti.random()

def seed(number):
    ti.seed_random(number)
";

fn fight(engine: &mut Engine) -> Vec<u32> {
    let (fight, damage) = (engine.kernel("fight").unwrap(), engine.field("damage").unwrap());
    engine.call(fight, ()).unwrap();
    engine.slice(damage).unwrap().to_vec()
}

#[test]
fn a_kernel_draws_the_same_numbers_whatever_else_runs_or_is_reloaded() {
    let mut straight = on_each_tier(KERNELS).next().unwrap();
    let rounds = [(); 3].map(|()| fight(&mut straight));
    assert!(rounds[0] != rounds[1] && rounds[1] != rounds[2]);
    for mut engine in on_each_tier(KERNELS) {
        let [sparkle, seed] = ["sparkle", "seed"].map(|name| engine.kernel(name).unwrap());
        engine.call(sparkle, ()).unwrap();
        assert_eq!(fight(&mut engine), rounds[0]);
        engine.load("game.py", &source(&KERNELS.replace("ti.random()", "ti.random() + ti.random()"))).unwrap();
        engine.call(sparkle, ()).unwrap();
        assert_eq!(fight(&mut engine), rounds[1]);

        engine.seed_random(5);
        let other = fight(&mut engine);
        assert!(!rounds.contains(&other));
        engine.call(seed, (5,)).unwrap();
        assert_eq!(fight(&mut engine), other);
        engine.seed_random(0);
        assert_eq!(fight(&mut engine), rounds[0]);
    }
}
