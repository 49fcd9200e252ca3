//! Moves 100,000 entities with a kernel that works on Bevy's own tables, and checks them against plain Rust.

use std::time::Duration;

use bevy_app::ScheduleRunnerPlugin;
use bevy_app::prelude::*;
use bevy_asset::AssetLoadFailedEvent;
use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use bevy_fajin::fajin::Buffer;
use bevy_fajin::{FajinPlugin, KernelFile, LoadFailed, Program};
use bevy_transform::components::Transform;

const ENTITIES: u32 = 100_000;
const FRAMES: u32 = 60;
const DT: f32 = 1.0 / 64.0;

#[derive(Component)]
struct Velocity([f32; 3]);

/// Where plain Rust says that the entity is.
#[derive(Component)]
struct Expected {
    position: [f32; 3],
    velocity: [f32; 3],
    bounces: i32,
}

/// Splits the swarm over two tables, as a game's entities would be.
#[derive(Component)]
struct Glowing;

fn main() -> AppExit {
    App::new()
        .add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), FajinPlugin))
        .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(1)))
        .add_systems(Startup, (load_kernels, spawn_swarm))
        .add_systems(Update, (fly, fly_in_rust, check_at_the_end).chain().run_if(is_loaded))
        .add_systems(Update, exit_if_loading_fails)
        .run()
}

fn load_kernels(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(Program::new(assets.load("swarm.py")));
}

fn is_loaded(program: Single<&Program>) -> bool {
    program.is_loaded()
}

fn fly(mut program: Single<&mut Program>, mut swarm: Query<(&mut Transform, &mut Velocity)>) -> Result {
    let engine = program.engine_mut();
    let fly = engine.kernel("fly")?;
    for (mut transforms, mut velocities) in swarm.contiguous_iter_mut()? {
        let positions = Buffer::member_mut(&mut transforms, |transform| transform.translation.as_mut());
        let velocities = Buffer::member_mut(&mut velocities, |velocity| &mut velocity.0);
        engine.call(fly, (positions, velocities, DT))?;
    }
    Ok(())
}

fn spawn_swarm(mut commands: Commands) {
    let insect = |n: u32| {
        let position = [(n % 317) as f32, (n % 101) as f32 / 16.0, (n / 317) as f32];
        let velocity = [(n % 7) as f32 - 3.0, (n % 5) as f32 - 2.0, (n % 11) as f32 - 5.0];
        let expected = Expected { position, velocity, bounces: 0 };
        (Transform::from_translation(position.into()), Velocity(velocity), expected)
    };
    commands.spawn_batch((0..ENTITIES / 3).map(move |n| (insect(n), Glowing)));
    commands.spawn_batch((ENTITIES / 3..ENTITIES).map(insect));
}

fn fly_in_rust(mut swarm: Query<&mut Expected>) {
    for expected in &mut swarm {
        let Expected { position, velocity, bounces } = expected.into_inner();
        velocity[1] -= 10.0 * DT;
        for axis in 0..3 {
            position[axis] += velocity[axis] * DT;
        }
        if position[1] < 0.0 {
            position[1] *= -1.0;
            velocity[1] *= -0.5;
            *bounces += 1;
        }
    }
}

fn check_at_the_end(
    mut frames: Local<u32>,
    mut program: Single<&mut Program>,
    swarm: Query<(&Transform, &Velocity, &Expected)>,
    mut exit: MessageWriter<AppExit>,
) -> Result {
    *frames += 1;
    if *frames < FRAMES {
        return Ok(());
    }
    // Every product is by a power of two, so the bits agree whether or not multiplications and additions are fused.
    let agrees = |(transform, velocity, expected): &(&Transform, &Velocity, &Expected)| {
        (transform.translation.to_array(), velocity.0) == (expected.position, expected.velocity)
    };
    let agreeing = swarm.iter().filter(agrees).count();
    let engine = program.engine_mut();
    let bounces = engine.field("bounces")?;
    let bounces = engine.slice::<i32>(bounces)?[0];
    let expected_bounces: i32 = swarm.iter().map(|(.., expected)| expected.bounces).sum();

    println!("After {FRAMES} frames, {agreeing} of {ENTITIES} entities are where plain Rust puts them.");
    println!("The kernel counted {bounces} bounces, and Rust {expected_bounces}.");
    let is_right = agreeing == ENTITIES as usize && bounces == expected_bounces;
    exit.write(if is_right { AppExit::Success } else { AppExit::error() });
    Ok(())
}

fn exit_if_loading_fails(
    mut unreadable: MessageReader<AssetLoadFailedEvent<KernelFile>>,
    mut broken: MessageReader<LoadFailed>,
    mut exit: MessageWriter<AppExit>,
) {
    let unreadable = unreadable.read().map(|failure| failure.error.to_string());
    for error in unreadable.chain(broken.read().map(|failure| failure.error.to_string())) {
        eprintln!("{error}");
        exit.write(AppExit::error());
    }
}
