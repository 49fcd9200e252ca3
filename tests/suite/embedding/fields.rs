//! The host's access to a program's fields.

use fajin::Buffer;
use insta::assert_snapshot;

use super::{loaded, on_each_tier, refusal};

const FIELDS: &str = "
import numpy as np
height = ti.field(ti.f32, (2, 3), needs_grad=True)
columns = ti.field(ti.i32, (2, 3), order='ji', offset=(-1, 5))
loss = ti.field(ti.f32, (), needs_grad=True)
sparks = ti.Struct.field({'at': ti.math.vec2, 'age': ti.u8}, shape=2)
table, samples = np.arange(3), ti.ndarray(ti.math.vec2, 4)
rock, trail = ti.Vector.field(2, ti.i16), ti.field(ti.i32)
builder = ti.FieldsBuilder()
builder.pointer(ti.ij, 8).dense(ti.ij, 2).place(rock)
builder.dense(ti.i, 3).dynamic(ti.j, 64, chunk_size=4).place(trail)
builder.finalize()

@ti.kernel
def build():
    rock[3, 4] = [1, 2]
    rock[14, 1] = [3, 4]
    for _ in range(1):
        for n in range(6):
            trail[1].append(n)

@ti.kernel
def measure():
    for i, j in height:
        loss[None] += height[i, j] ** 2
";

#[test]
fn fields_are_listed_with_their_types() {
    let lines = loaded(FIELDS).fields().unwrap().into_iter().map(|field| {
        let sparse = if field.is_sparse { " sparse" } else { "" };
        format!("{}: {} {:?} from {:?}{sparse}\n", field.name, field.element, field.shape, field.offset)
    });
    assert_snapshot!(String::from_iter(lines), @"
    height: f32 [2, 3] from [0, 0]
    columns: i32 [2, 3] from [-1, 5]
    loss: f32 [] from []
    sparks: struct(at=f32[2], age=u8) [2] from [0]
    table: i64 [3] from [0]
    samples: f32[2] [4] from [0]
    rock: i16[2] [16, 16] from [0, 0] sparse
    trail: i32 [3, 64] from [0, 0] sparse
    height.grad: f32 [2, 3] from [0, 0]
    loss.grad: f32 [] from []
    sparks.at: f32[2] [2] from [0]
    sparks.age: u8 [2] from [0]
    ");
}

#[test]
fn slices_are_the_memory_that_kernels_and_gradients_use() {
    for mut engine in on_each_tier(FIELDS) {
        let [height, slope, loss, seed] =
            ["height", "height.grad", "loss", "loss.grad"].map(|name| engine.field(name).unwrap());
        engine.slice_mut(height).unwrap().copy_from_slice(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
        engine.slice_mut(seed).unwrap()[0] = 1f32;
        for name in ["measure", "measure.grad"] {
            let kernel = engine.kernel(name).unwrap();
            engine.call(kernel, ()).unwrap();
        }
        assert_eq!(engine.slice::<f32>(loss).unwrap(), [91.0]);
        assert_eq!(engine.slice::<f32>(slope).unwrap(), [2.0, 4.0, 6.0, 8.0, 10.0, 12.0]);
    }
}

#[test]
fn any_layout_can_be_copied_in_and_out() {
    let mut engine = loaded(FIELDS);
    let [columns, at, rock] = ["columns", "sparks.at", "rock"].map(|name| engine.field(name).unwrap());
    engine.copy_to_field(columns, &[[1, 2, 3], [4, 5, 6]]).unwrap();
    let mut flat = [0f64; 6];
    engine.copy_from_field(columns, &mut flat).unwrap();
    assert_eq!(flat, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);

    let mut pairs = [('a', [0f32; 2]), ('b', [0.0; 2])];
    engine.copy_to_field(at, &[[1f32, 2.0], [3.0, 4.0]]).unwrap();
    engine.copy_from_field(at, Buffer::member_mut(&mut pairs, |pair| &mut pair.1)).unwrap();
    assert_eq!(pairs, [('a', [1.0, 2.0]), ('b', [3.0, 4.0])]);

    let (build, mut cells) = (engine.kernel("build").unwrap(), [[[-1i16; 2]; 16]; 16]);
    engine.call(build, ()).unwrap();
    engine.copy_from_field(rock, &mut cells).unwrap();
    assert_eq!((cells[3][4], cells[14][1], cells.as_flattened().as_flattened().iter().sum()), ([1, 2], [3, 4], 10));
}

#[test]
fn a_copy_into_a_sparse_field_loses_nothing_and_its_zeros_activate_nothing() {
    let source = "
heat = ti.field(ti.f32)
ti.root.pointer(ti.i, 5).dense(ti.i, 2).place(heat, offset=-4)
heat[-4] = 9
trail = ti.field(ti.i32)
ti.root.dynamic(ti.i, 6, chunk_size=2).place(trail)";
    for mut engine in on_each_tier(source) {
        let [heat, trail] = ["heat", "trail"].map(|name| engine.field(name).unwrap());
        let (given, mut found) = ([0.0, -0.0, 0.0, 0.0, 0.0, 2.5, 0.0, 0.0, f32::NAN, 0.0], [1f32; 10]);
        engine.copy_to_field(heat, &given).unwrap();
        engine.copy_from_field(heat, &mut found).unwrap();
        assert_eq!(found.map(f32::to_bits), given.map(f32::to_bits));
        let mut origins = Vec::new();
        engine.for_each_block::<f32>(heat, |block| origins.push(block.origin[0])).unwrap();
        assert_eq!(origins, [-4, 0, 4]);

        engine.copy_to_field(trail, &[0u8, 3, 0, 4, 0, 0]).unwrap();
        let mut cells = Vec::<i32>::new();
        engine.for_each_block(trail, |block| cells.extend_from_slice(block.cells)).unwrap();
        assert_eq!(cells, [0, 3, 0, 4]);
    }
}

#[test]
fn the_active_blocks_of_sparse_fields_are_visited() {
    let mut engine = loaded(FIELDS);
    let ([rock, trail], build) =
        (["rock", "trail"].map(|name| engine.field(name).unwrap()), engine.kernel("build").unwrap());
    engine.for_each_block::<i16>(rock, |_| panic!("nothing is active")).unwrap();
    engine.call(build, ()).unwrap();
    let mut blocks = Vec::new();
    engine.for_each_block::<[i16; 2]>(rock, |block| blocks.push(format!("{block:?}"))).unwrap();
    engine.for_each_block::<i32>(trail, |block| blocks.push(format!("{block:?}"))).unwrap();
    assert_snapshot!(blocks.join("\n"), @"
    Block { origin: [2, 4], shape: [2, 2], cells: [[0, 0], [0, 0], [1, 2], [0, 0]] }
    Block { origin: [14, 0], shape: [2, 2], cells: [[0, 0], [3, 4], [0, 0], [0, 0]] }
    Block { origin: [1, 0], shape: [1, 6], cells: [0, 1, 2, 3, 4, 5] }
    ");
}

#[test]
fn a_pin_has_strides_and_outlives_its_engine() {
    let mut engine = loaded(FIELDS);
    let columns = engine.field("columns").unwrap();
    engine.copy_to_field(columns, &[1, 2, 3, 4, 5, 6]).unwrap();
    let pinned = engine.pin(columns).unwrap();
    engine.destroy(columns).unwrap();
    drop(engine);
    assert_eq!((pinned.shape(), pinned.strides()), (&[2, 3][..], &[4, 8][..]));
    // SAFETY: the pin keeps these six numbers.
    assert_eq!(unsafe { *pinned.as_ptr().cast::<[i32; 6]>() }, [1, 4, 2, 5, 3, 6]);
}

#[test]
fn a_destroyed_tree_gives_its_memory_back_and_its_fields_are_errors() {
    let mut engine = loaded(FIELDS);
    let ([rock, trail], build) =
        (["rock", "trail"].map(|name| engine.field(name).unwrap()), engine.kernel("build").unwrap());
    engine.call(build, ()).unwrap();
    let trees = engine.trees().count();
    engine.destroy(rock).unwrap();
    assert_eq!(engine.trees().count(), trees - 1);
    assert!(engine.fields().unwrap().iter().all(|field| !field.is_sparse));
    let refusals = [refusal(engine.call(build, ())), refusal(engine.field_info(trail)), refusal(engine.destroy(rock))];
    assert_snapshot!(refusals.join("\n"), @"
    TaichiRuntimeError: cannot use `ti.Vector.field(2, ti.i16)`: its tree has been destroyed
    TaichiRuntimeError: cannot use `ti.field(ti.i32)`: its tree has been destroyed
    TaichiRuntimeError: cannot use `ti.Vector.field(2, ti.i16)`: its tree has been destroyed
    ");
}

#[test]
fn wrong_uses_are_refused() {
    let mut engine = loaded(FIELDS);
    let names = ["height", "columns", "sparks", "rock", "samples"];
    let [height, columns, sparks, rock, samples] = names.map(|name| engine.field(name).unwrap());
    let refusals = [
        refusal(engine.field("hieght")),
        refusal(engine.field("build")),
        refusal(engine.slice::<f64>(height)),
        refusal(engine.slice::<[f32; 3]>(samples)),
        refusal(engine.slice::<i32>(columns)),
        refusal(engine.slice::<f32>(sparks)),
        refusal(engine.slice::<i16>(rock)),
        refusal(engine.pin(rock)),
        refusal(engine.copy_from_field(height, &[0f32; 6])),
        refusal(engine.copy_from_field(rock, &[0i16; 512])),
        refusal(engine.copy_from_field(height, &mut [0f32; 5])),
        refusal(engine.copy_to_field(height, &[[0f32; 2]; 3])),
        refusal(engine.for_each_block::<f32>(samples, |_| ())),
    ];
    assert_snapshot!(refusals.join("\n"), @"
    NameError: the program has nothing named `hieght`
    TypeError: `build` is a `Kernel`, not a field or an array
    TypeError: `height` holds f32, not `f64`
    TypeError: `samples` holds f32[2], not `[f32; 3]`
    TypeError: `columns` is not packed with its last index fastest, so it can only be copied or pinned
    TypeError: `sparks` holds structs: take its members one by one, as in `sparks.at`
    TypeError: `rock` is sparse, blocked or quantised, so strides cannot describe it: copy it instead
    TypeError: `rock` is sparse, blocked or quantised, so strides cannot describe it: copy it instead
    ValueError: cannot write to a read-only or broadcast view
    ValueError: cannot write to a read-only or broadcast view
    ValueError: `height` has the shape [2, 3], but the buffer has [5]
    ValueError: `height` has the shape [2, 3], but the buffer has [3, 2]
    TypeError: `samples` has no blocks: it is an array, or its components lie in different nodes
    ");
}
