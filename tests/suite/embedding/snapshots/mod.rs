//! Saving and restoring a program's state, its checksum, and the blocks that a host writes.

mod files;
mod identity;
mod model;
mod properties;

use fajin::{Engine, Snapshot, Tier};

use super::{loaded, loaded_with, on_each_tier, refusal, source};
use crate::harness::options;

/// Runs statements among the program's globals, and gives the `repr` of the last.
fn execute(engine: &mut Engine, code: &str) -> fajin::Result<String> {
    engine.with_interp(|interp| {
        let mut last = Default::default();
        for statement in interp.parse_input("<test>", code)? {
            last = interp.run_statement(&statement)?;
        }
        interp.repr(&last)
    })
}

#[track_caller]
fn value_of(engine: &mut Engine, code: &str) -> String {
    execute(engine, code).unwrap()
}

fn saved(engine: &mut Engine) -> Snapshot {
    let mut snapshot = Snapshot::default();
    engine.save(&mut snapshot).unwrap();
    snapshot
}

fn file_of(engine: &mut Engine) -> Vec<u8> {
    let snapshot = saved(engine);
    engine.snapshot_to_bytes(&snapshot).unwrap()
}

const GAME: &str = "
clock, odd = ti.field(ti.i32, ()), ti.field(ti.f32, 64)
rock, sparks = ti.field(ti.i32), ti.field(ti.i32)
blocks = ti.root.pointer(ti.i, 64)
blocks.dense(ti.i, 4).place(rock)
ti.root.dense(ti.i, 8).dynamic(ti.j, 5).place(sparks)

@ti.kernel
def step():
    clock[None] += 1
    for n in range(40):
        rock[ti.random(ti.u32) % 256] += n
    for n in range(40):
        ti.deactivate(blocks, [(3 * n + clock[None]) % 64])
    for n in range(8):
        if ti.random() < 0.1:
            sparks[n].deactivate()
        elif sparks[n].length() < 5:
            sparks[n].append(clock[None])
    for n in odd:
        odd[n] = ti.sqrt(ti.random() - 0.5) * -odd[n]
";

fn play(engine: &mut Engine, frames: usize) -> u64 {
    let step = engine.kernel("step").unwrap();
    (0..frames).for_each(|_| _ = engine.call(step, ()).unwrap());
    engine.checksum().unwrap()
}

#[test]
fn rolling_back_through_reloads_ends_as_a_straight_run_does_on_every_tier() {
    let straight = play(&mut loaded(GAME), 24);
    for mut engine in on_each_tier(GAME) {
        for round in 0..12 {
            let snapshot = saved(&mut engine);
            play(&mut engine, 3);
            if round % 5 == 1 {
                engine.load("game.py", &source(&format!("{GAME}# {round}"))).unwrap();
            }
            engine.restore(&snapshot).unwrap();
            play(&mut engine, 2);
        }
        assert_eq!(engine.checksum().unwrap(), straight);
    }
    assert_ne!(play(&mut loaded(GAME), 23), straight);
}

#[test]
fn a_snapshot_from_before_a_reload_goes_into_the_new_layouts_and_drops_what_they_lack() {
    let mut engine = loaded("\nx, gone = ti.field(ti.i32, 4), ti.field(ti.i32, 4)\nx[1] = x[3] = gone[0] = 5");
    let snapshot = saved(&mut engine);
    let (x, gone) = (engine.field("x").unwrap(), engine.field("gone").unwrap());
    engine.destroy(x).and_then(|()| engine.destroy(gone)).unwrap();
    let next =
        "\nx, new = ti.field(ti.f32), ti.field(ti.i32, ())\nti.root.bitmasked(ti.i, 3).place(x)\nx[0] = new[None] = 2";
    engine.load("game.py", &source(next)).unwrap();
    engine.restore(&snapshot).unwrap();
    assert_eq!(value_of(&mut engine, "x.to_numpy().tolist(), new[None]"), "([0.0, 5.0, 0.0], 2)");
}

#[test]
fn chosen_trees_leave_the_others_alone() {
    let (mut engine, mut snapshot) = (loaded(GAME), Snapshot::default());
    let rock = engine.field("rock").unwrap();
    play(&mut engine, 2);
    engine.save_trees(&[rock], &mut snapshot).unwrap();
    let (checksum, sparks) = (engine.checksum_trees(&[rock]).unwrap(), value_of(&mut engine, "sparks.to_numpy()"));
    let file = engine.snapshot_to_bytes(&snapshot).unwrap();
    for snapshot in [engine.snapshot_from_bytes(&file).unwrap(), snapshot] {
        play(&mut engine, 2);
        assert_ne!(engine.checksum_trees(&[rock]).unwrap(), checksum);
        engine.restore(&snapshot).unwrap();
        assert_eq!(engine.checksum_trees(&[rock]).unwrap(), checksum);
        assert_eq!(value_of(&mut engine, "sparks.to_numpy()"), sparks);
    }
    assert_eq!(value_of(&mut engine, "clock[None]"), "6");
}

#[test]
fn a_restore_that_the_cap_refuses_changes_nothing() {
    let program =
        "\nfirst, x = ti.field(ti.i32, ()), ti.field(ti.u8)\nti.root.pointer(ti.i, 64).dense(ti.i, 1 << 16).place(x)";
    let mut large = loaded(&format!("{program}\nfirst[None] = 1\nfor i in range(64): x[i << 16] = 1"));
    let mut capped = options(Tier::Interpreter, 1);
    capped.max_memory = Some(2 << 20);
    let mut engine = loaded_with(capped, &format!("{program}\nx[9] = 7"));
    let before = engine.checksum().unwrap();
    assert!(refusal(engine.restore(&saved(&mut large))).contains("would pass the memory cap"));
    assert_eq!(engine.checksum().unwrap(), before);
}

#[test]
fn the_checksum_tells_places_names_and_activity_apart_but_not_layouts() {
    let checksum = |body: &str| loaded(&format!("\n{body}")).checksum().unwrap();
    let dense = "x, y = ti.field(ti.f32, (4, 4)), ti.field(ti.f32, (4, 4))\n";
    let sparse = "x = ti.field(ti.f32)\nouter = ti.root.pointer(ti.i, 2)\nouter.bitmasked(ti.i, 2).place(x)\n";
    let changes = ["", "x[1, 2] = 1", "x[2, 1] = 1", "y[1, 2] = 1", "x[1, 2] = -0.0", "x[0, 0] = x[0, 1] = -0.0"];
    let mut sums = Vec::from(changes.map(|change| checksum(&format!("{dense}{change}"))));
    sums.extend(["", "x[1] = 0", "ti.activate(outer, [0])"].map(|change| checksum(&format!("{sparse}{change}"))));
    assert_eq!(std::collections::HashSet::<_>::from_iter(&sums).len(), sums.len());

    let blocked = "y, x = ti.field(ti.f32), ti.field(ti.f32)\nti.root.dense(ti.ij, 2).dense(ti.ij, 2).place(x, y)\n";
    assert_eq!(checksum(&format!("{blocked}x[1, 2] = 1")), sums[1]);
    let nan = |sign| checksum(&format!("{dense}x[0, 0] = {sign}float('nan')"));
    assert_eq!(nan("-"), nan("+"));
}

fn blocks_of(engine: &mut Engine) -> Vec<(Vec<i32>, Vec<[i16; 2]>)> {
    let (x, mut blocks) = (engine.field("x").unwrap(), Vec::new());
    engine.for_each_block(x, |block| blocks.push((block.origin.to_vec(), block.cells.to_vec()))).unwrap();
    blocks
}

#[test]
fn the_blocks_that_one_engine_gives_make_the_same_field_in_another() {
    for layout in [
        "pointer(ti.ij, 4).dense(ti.ij, (2, 3)).place(x, offset=(-2, -3))",
        "pointer(ti.ij, 2).dense(ti.j, 2).dense(ti.ij, 3).place(ti.field(ti.f64), x)",
        "pointer(ti.ij, 2).bitmasked(ti.ij, 4).place(x)",
        "pointer(ti.i, 6).dynamic(ti.j, 7, chunk_size=4).place(x)",
        "dynamic(ti.j, 7, chunk_size=3).dense(ti.i, 6).place(x)",
        "dense(ti.ij, 8).place(x)",
    ] {
        let program = format!("\nx = ti.Vector.field(2, ti.i16)\nti.root.{layout}\n");
        let mut engine = loaded(&format!("{program}x[0, 1], x[5, 6], x[1, 0] = [1, 2], [3, 4], [0, 0]"));
        let (mut copy, blocks) = (loaded(&program), blocks_of(&mut engine));
        let x = copy.field("x").unwrap();
        blocks.iter().rev().for_each(|(origin, cells)| copy.write_block(x, origin, cells).unwrap());
        assert_eq!(blocks_of(&mut copy), blocks, "{layout}");
        assert_eq!(value_of(&mut copy, "x[5, 6].to_list()"), "[3, 4]");
        assert_eq!(copy.checksum().unwrap(), engine.checksum().unwrap());
    }
}

#[test]
fn a_wrong_block_is_refused_and_activates_nothing() {
    let mut engine = loaded("\nx = ti.Vector.field(2, ti.i16)\nti.root.pointer(ti.i, 4).dense(ti.i, 2).place(x)");
    let x = engine.field("x").unwrap();
    for origin in [&[1][..], &[8], &[-2], &[0, 0]] {
        let message =
            format!("no block of `x` starts at {origin:?}: it has the shape [8] at the offset [0], in blocks of [2]");
        assert_eq!(refusal(engine.write_block(x, origin, &[0i16; 4])), format!("ValueError: {message}"));
    }
    assert_eq!(
        refusal(engine.write_block(x, &[2], &[0i16; 3])),
        "ValueError: a block of `x` has the shape [2], which takes 4 numbers, not 3"
    );
    assert!(refusal(engine.write_block(x, &[2], &[0f32; 4])).starts_with("TypeError"));
    assert_eq!(blocks_of(&mut engine), []);
}
