//! A game with rollback: `cargo run --release --example meteors [FRAMES]`.
//!
//! The other player's input arrives eight frames late, so in every frame the game goes back eight and plays them again.
//! Meanwhile its kernels are reloaded. On every tier it must end as a game that knew all the input from the start.

#![forbid(unsafe_code)]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::thread;

use fajin::{BoundCall, Console, Engine, Field, Kernel, Options, Result, Snapshot, Tier};

const SOURCE: &str = include_str!("meteors.py");
const LAG: usize = 8;
const BLOCK: i32 = 8;
/// The extents of the world, and of the stretch of it that is loaded.
const WORLD: [i32; 3] = [1024, 32, 16];
const LOADED: i32 = 48;
const FRAMES_PER_VOXEL: usize = 4;

#[derive(fajin::Struct, Clone, Copy, Default)]
#[repr(C)]
struct Meteor {
    position: [f32; 3],
    velocity: [f32; 3],
    bounces: u16,
    is_spent: u8,
}

/// The engine saves what is in fields, and the game what is in its own memory.
#[derive(Default)]
struct Saved {
    fields: Snapshot,
    meteors: Vec<Meteor>,
}

struct Game {
    engine: Engine,
    meteors: Vec<Meteor>,
    rock: Field,
    unload: Kernel,
    fall: Kernel,
    dig: Kernel,
    cast: BoundCall,
}

impl Game {
    fn new(tier: Tier) -> Result<Self> {
        let mut options = Options::default();
        (options.tier, options.deterministic) = (tier, true);
        let mut engine = Engine::new(options, Console);
        engine.load("meteors.py", SOURCE)?;
        engine.seed_random(2718);
        let cast = engine.kernel("cast")?;
        let mut game = Self {
            meteors: vec![Meteor { is_spent: 1, ..Meteor::default() }; 500],
            rock: engine.field("rock")?,
            unload: engine.kernel("unload")?,
            fall: engine.kernel("fall")?,
            dig: engine.kernel("dig")?,
            cast: engine.bind(cast, (&[0f32; 3], &[0f32; 3]))?,
            engine,
        };
        (0..LOADED).step_by(BLOCK as usize).try_for_each(|x| game.load_slice(x))?;
        Ok(game)
    }

    /// Stands for reading the blocks that start at `x` from a disk.
    fn load_slice(&mut self, x: i32) -> Result<()> {
        for (y, z) in [(0, 0), (0, BLOCK), (BLOCK, 0), (BLOCK, BLOCK)] {
            let cells: [u8; 512] = std::array::from_fn(|cell| {
                let [x, y, z] = [x + cell as i32 / 64, y + cell as i32 / 8 % 8, z + cell as i32 % 8];
                if y < 6 + (x / 5 + z / 3) % 7 { 1 + ((x ^ y ^ z) % 3) as u8 } else { 0 }
            });
            self.engine.write_block(self.rock, &[x % WORLD[0], y, z], &cells)?;
        }
        Ok(())
    }

    /// Plays one frame, in which the other player aims a drill by `input`.
    fn advance(&mut self, frame: usize, input: f32) -> Result<()> {
        let digger = (frame / FRAMES_PER_VOXEL) as i32;
        if frame.is_multiple_of(FRAMES_PER_VOXEL * BLOCK as usize) && frame > 0 {
            self.engine.call(self.unload, ((digger - BLOCK) % WORLD[0],))?;
            self.load_slice(digger - BLOCK + LOADED)?;
        }
        self.engine.call(self.fall, (&mut self.meteors, digger))?;

        let aim = |ray: usize| ([digger as f32, 20.0, 4.0 * ray as f32 + 2.0], [0.5 + input, -0.8, 0.0]);
        let cast = |ray| self.cast.call((&aim(ray).0, &aim(ray).1))?.get::<f32>();
        let distances = thread::scope(|scope| {
            let threads = [0, 2].map(|first| scope.spawn(move || [cast(first), cast(first + 1)]));
            threads.map(|thread| thread.join().expect("a ray does not panic"))
        });
        for (ray, distance) in distances.into_iter().flatten().enumerate() {
            let ((origin, direction), distance) = (aim(ray), distance?);
            let hit: [f32; 3] = std::array::from_fn(|axis| origin[axis] + direction[axis] * distance);
            self.engine.call(self.dig, (&hit,))?;
        }
        Ok(())
    }

    fn save(&mut self, saved: &mut Saved) -> Result<()> {
        saved.meteors.clone_from(&self.meteors);
        self.engine.save(&mut saved.fields)
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        self.meteors.clone_from(&saved.meteors);
        self.engine.restore(&saved.fields)
    }

    /// What two machines would compare, and the ore that has been dug.
    fn outcome(&mut self) -> Result<(u64, i32)> {
        let mut hasher = DefaultHasher::new();
        self.engine.checksum()?.hash(&mut hasher);
        self.meteors.iter().for_each(|meteor| (meteor.position.map(f32::to_bits), meteor.bounces).hash(&mut hasher));
        let ore = self.engine.field("ore")?;
        Ok((hasher.finish(), self.engine.slice::<i32>(ore)?[0]))
    }
}

fn input_of(frame: usize) -> f32 {
    (frame * 37 % 11) as f32 / 10.0
}

fn play_straight(frames: usize) -> Result<(u64, i32)> {
    let mut game = Game::new(Tier::Auto)?;
    (0..frames).try_for_each(|frame| game.advance(frame, input_of(frame)))?;
    game.outcome()
}

fn play_with_rollback(tier: Tier, frames: usize) -> Result<(u64, i32)> {
    let (mut game, mut ring) = (Game::new(tier)?, <[Saved; LAG + 1]>::default());
    let sparkle = game.engine.kernel("sparkle")?;
    game.save(&mut ring[0])?;
    for now in 0..frames + LAG {
        if now % (frames / 20).max(1) == 1 {
            game.engine.load("meteors.py", &SOURCE.replace("SPARKLE = 1.0", &format!("SPARKLE = {now}.0")))?;
        }
        // The input of one frame has come. For the later ones the game guesses that it stays the same.
        let known = now.checked_sub(LAG);
        let first = known.unwrap_or(now);
        game.restore(&ring[first % ring.len()])?;
        for frame in first..frames.min(now + 1) {
            game.advance(frame, known.map_or(0.0, input_of))?;
            game.save(&mut ring[(frame + 1) % (LAG + 1)])?;
        }
        game.engine.call(sparkle, ())?;
    }
    game.outcome()
}

fn main() -> Result<()> {
    let frames = std::env::args().nth(1).map_or(10_000, |text| text.parse().expect("the count of frames"));
    let (checksum, ore) = play_straight(frames)?;
    println!("straight: {frames} frames, {ore} ore, checksum {checksum:016x}");
    for tier in [Tier::Auto, Tier::Interpreter, Tier::Jit] {
        let (rolled_back, ore) = play_with_rollback(tier, frames)?;
        println!("rolled back on {tier:?}: {ore} ore, checksum {rolled_back:016x}");
        assert_eq!(rolled_back, checksum, "the games have come apart");
    }
    Ok(())
}
