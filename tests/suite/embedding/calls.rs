//! Looking kernels up, and calling them with values and buffers.

use fajin::{Argument, Buffer, ScalarType, Value};
use insta::assert_snapshot;
use ndarray::{Array2, s};

use super::{loaded, on_each_tier, refusal};

const KERNELS: &str = "
vec3 = ti.math.vec3
Ray = ti.types.struct(origin=vec3, bounces=ti.i32)
level = ti.field(ti.f32, 4)
kept = []

@ti.kernel
def mix(a: ti.i8, b: ti.u64, c: ti.f64) -> tuple[ti.i32, ti.u64, ti.f64]:
    return a, b, c

@ti.kernel
def turn(by: ti.math.mat2, point: ti.math.vec2) -> ti.math.vec2:
    return by @ point

@ti.kernel
def bounce(ray: Ray) -> Ray:
    return Ray(-ray.origin, ray.bounces + 1)

@ti.kernel
def lift(positions: ti.types.ndarray(vec3, ndim=1), by: vec3):
    for i in positions:
        positions[i] += by

@ti.kernel
def number(grid: ti.types.ndarray(ndim=2)):
    for i, j in grid:
        grid[i, j] = 10 * i + j

@ti.kernel
def total(values: ti.template()) -> ti.f32:
    result = 0.0
    for i in values:
        result += values[i]
    return result

@ti.kernel
def divide(by: ti.i32) -> ti.i32:
    return 12 // by

@ti.data_oriented
class Counter:
    def __init__(self, step):
        self.step, self.count = step, ti.field(ti.i32, ())

    @ti.kernel
    def advance(self, times: ti.i32) -> ti.i32:
        self.count[None] += self.step * times
        return self.count[None]

counters = [Counter(1), Counter(100)]

def frame(name, values):
    kept.append(values)
    return name.upper(), total(values), [True, 2]

def use_kept():
    return total(kept[0])
";

#[test]
fn kernels_are_listed_with_their_types() {
    let lines = loaded(KERNELS).kernels().unwrap().into_iter().map(|kernel| {
        let parameters = Vec::from_iter(kernel.parameters.iter().map(|(name, ty)| format!("{name}: {ty}")));
        let results = Vec::from_iter(kernel.results.iter().map(ToString::to_string));
        format!("{}({}) -> ({})\n", kernel.name, parameters.join(", "), results.join(", "))
    });
    assert_snapshot!(String::from_iter(lines), @"
    mix(a: i8, b: u64, c: f64) -> (i32, u64, f64)
    turn(by: f32[2, 2], point: f32[2]) -> (f32[2])
    bounce(ray: struct(origin=f32[3], bounces=i32)) -> (struct(origin=f32[3], bounces=i32))
    lift(positions: ndarray(f32[3], ndim=1), by: f32[3]) -> ()
    number(grid: ndarray(ndim=2)) -> ()
    total(values: template) -> (f32)
    divide(by: i32) -> (i32)
    counters[0].advance(times: i32) -> (i32)
    counters[1].advance(times: i32) -> (i32)
    ");
}

#[test]
fn values_go_in_and_come_out() {
    for mut engine in on_each_tier(KERNELS) {
        let [mix, turn, bounce] = ["mix", "turn", "bounce"].map(|name| engine.kernel(name).unwrap());
        let mixed: (i32, u64, f64) = engine.call(mix, (-3, u64::MAX, 0.1)).unwrap().get().unwrap();
        assert_eq!(mixed, (-3, u64::MAX, 0.1));
        let turned: [f32; 2] = engine.call(turn, (&[[0.0, -1.0], [1.0, 0.0]], &[3.0f32, 4.0])).unwrap().get().unwrap();
        assert_eq!(turned, [-4.0, 3.0]);
        let ray: ([f32; 3], u8) = engine.call(bounce, (&[1.0, 2.0, 3.0, 7.0],)).unwrap().get().unwrap();
        assert_eq!(ray, ([-1.0, -2.0, -3.0], 8));
    }
}

#[test]
fn methods_and_plain_functions_can_be_called() {
    let mut engine = loaded(KERNELS);
    let [slow, fast, frame] =
        ["counters[0].advance", "counters[1].advance", "frame"].map(|name| engine.kernel(name).unwrap());
    let counts = [slow, fast, slow].map(|counter| engine.call(counter, (2,)).unwrap().get::<i32>().unwrap());
    assert_eq!(counts, [2, 200, 4]);
    let arguments = [Argument::from("sum"), (&[1.0f32, 2.5]).into()];
    let expected = ["SUM".into(), Value::Float(3.5), true.into(), 2.into()];
    assert_eq!(engine.call(frame, &arguments[..]).unwrap().values(), expected);
}

#[test]
fn a_field_can_be_an_argument() {
    let mut engine = loaded(KERNELS);
    let (total, level) = (engine.kernel("total").unwrap(), engine.field("level").unwrap());
    engine.copy_to_field(level, &[1, 2, 3, 4]).unwrap();
    assert_eq!(engine.call(total, (level,)).unwrap().get::<f32>().unwrap(), 10.0);
}

#[test]
fn a_kernel_writes_one_member_of_each_struct() {
    #[derive(Debug, PartialEq)]
    struct Vertex {
        name: String,
        position: [f32; 3],
        colour: [u8; 4],
    }
    let vertex =
        |n: usize, up: f32| Vertex { name: n.to_string(), position: [n as f32, up, 0.0], colour: [n as u8; 4] };
    for mut engine in on_each_tier(KERNELS) {
        let lift = engine.kernel("lift").unwrap();
        for count in [0, 1, 37, 1000] {
            let mut vertices = Vec::from_iter((0..count).map(|n| vertex(n, 0.0)));
            engine.call(lift, (Buffer::member_mut(&mut vertices, |vertex| &mut vertex.position), &[0, 2, 0])).unwrap();
            assert_eq!(vertices, Vec::from_iter((0..count).map(|n| vertex(n, 2.0))));
        }
    }
}

#[test]
fn a_pack_is_given_member_by_member() {
    let source = "
Span = ti.types.argpack(first=int, last=int)
Job = ti.types.argpack(cells=ti.types.ndarray(), span=Span)

@ti.kernel
def paint(job: Job, colour: int):
    for i in range(job.span.first, job.span.last):
        job.cells[i] = colour
";
    for mut engine in on_each_tier(source) {
        let (paint, mut cells) = (engine.kernel("paint").unwrap(), [0; 4]);
        engine.call(paint, (&mut cells, 1, 3, 7)).unwrap();
        assert_eq!(cells, [0, 7, 7, 0]);
        let error = engine.call(paint, (&mut cells, 7)).unwrap_err();
        assert!(error.to_string().contains("takes 4 arguments, not 2"), "{error}");
    }
}

#[test]
fn a_kernel_writes_through_any_view() {
    for mut engine in on_each_tier(KERNELS) {
        let number = engine.kernel("number").unwrap();
        let mut base = Array2::<i16>::zeros((3, 4));
        engine.call(number, (base.slice_mut(s![..;-1, 1..;2]).reversed_axes(),)).unwrap();
        assert_eq!(base.as_slice().unwrap(), [0, 2, 0, 12, 0, 1, 0, 11, 0, 0, 0, 10]);

        let mut pixels = [0u8; 6];
        engine.call(number, (Buffer::from(&mut pixels).with_shape(&[2, 3]),)).unwrap();
        assert_eq!(pixels, [0, 1, 2, 10, 11, 12]);
    }
}

#[test]
fn a_program_that_keeps_a_buffer_cannot_use_it_later() {
    for mut engine in on_each_tier(KERNELS) {
        let [frame, use_kept, total] = ["frame", "use_kept", "total"].map(|name| engine.kernel(name).unwrap());
        engine.call(frame, ("", &vec![1.0f32; 1 << 16])).unwrap();
        assert_eq!(refusal(engine.call(use_kept, ())), "TaichiRuntimeError: cannot use an array whose memory is gone");
        assert_eq!(engine.call(total, (&[4.0f32],)).unwrap().get::<f32>().unwrap(), 4.0);
    }
}

#[test]
fn an_error_in_a_kernel_has_its_file_and_line() {
    for mut engine in on_each_tier(KERNELS) {
        let divide = engine.kernel("divide").unwrap();
        let error = engine.call(divide, (0,)).unwrap_err();
        let line = KERNELS.lines().position(|line| line.contains("12 // by")).unwrap() + 1;
        assert_eq!((error.position(), error.message()), (Some(("game.py", line)), "integer division by zero"));
        assert_eq!(engine.call(divide, (4,)).unwrap().get::<i32>().unwrap(), 3);
    }
}

#[test]
fn wrong_calls_are_refused() {
    static ELSEWHERE: [f32; 3] = [0.0; 3];
    let mut engine = loaded(KERNELS);
    let [lift, divide, number] = ["lift", "divide", "number"].map(|name| engine.kernel(name).unwrap());
    let (mut points, up) = ([[0.0f32; 3]; 2], &[0.0f32; 3]);
    let misaligned = points.as_mut_ptr().cast::<u8>().wrapping_add(1);
    // SAFETY: the cells lie within `points`, which nothing else uses during the call.
    let misaligned = unsafe { Buffer::from_raw_parts(misaligned, ScalarType::F32, &[1, 3], &[12, 4], true) };
    let refusals = [
        refusal(engine.call(lift, (misaligned, up))),
        refusal(engine.kernel("lfit")),
        refusal(engine.kernel("level")),
        refusal(engine.kernel("counters[x]")),
        refusal(engine.kernel("counters[0].retreat")),
        refusal(engine.call(divide, ())),
        refusal(engine.call(divide, (1.5,))),
        refusal(engine.call(divide, ("one",))),
        refusal(engine.call(divide, (1,)).unwrap().get::<[i32; 2]>()),
        refusal(engine.call(divide, (-1,)).unwrap().get::<u8>()),
        refusal(engine.call(lift, (&points, up))),
        refusal(engine.call(lift, (&mut [[0.0f64; 3]; 2], up))),
        refusal(engine.call(lift, (&mut [[0.0f32; 2]; 2], up))),
        refusal(engine.call(lift, (&mut points, &[0.0f32; 2]))),
        refusal(engine.call(lift, (Buffer::member(&points, |_| &ELSEWHERE), up))),
        refusal(engine.call(number, (Buffer::from(&mut [0; 6]).with_shape(&[2, 2]),))),
        refusal(loaded(KERNELS).call(divide, (1,))),
    ];
    assert_snapshot!(refusals.join("\n"), @"
    ValueError: cannot use the buffer: its address and its strides must be multiples of 4 bytes
    NameError: the program has nothing named `lfit`
    TypeError: `level` is a `ScalarField`, not a kernel or a function
    ValueError: `counters[x]` is not a name such as `x`, `world.x` or `levels[0].x`
    AttributeError: 'Counter' object has no attribute 'retreat'
    TaichiSyntaxError: divide() is missing the argument 'by'
    TaichiRuntimeTypeError: the argument `by` must be i32: expected an integer, found `float`
    TaichiRuntimeTypeError: the argument `by` must be i32: expected a number, found `str`
    TypeError: expected 2 values, found 1
    TypeError: Int(-12) is not a valid `u8`
    ValueError: the kernel writes to the argument `positions`, which is a read-only or broadcast view
    TaichiRuntimeTypeError: the argument `positions` must be a 1-D array of vector(3, f32), but is a 1-D array of vector(3, f64)
    ValueError: the argument `positions` must be a 1-D array of vector(3, f32), but is a 1-D array of vector(2, f32)
    TaichiRuntimeTypeError: the argument `by` must be vector(3, f32): expected a vector of 3, found a vector of 2
    ValueError: cannot use the buffer: the member must lie in the same place inside each struct
    ValueError: cannot use the buffer: the shape must have as many elements as the buffer
    ValueError: this handle belongs to another engine
    ");
}

/// Any access past either end of a buffer faults, since the pages there cannot be read.
#[cfg(target_os = "linux")]
#[test]
fn no_kernel_touches_a_byte_outside_its_buffer() {
    const PAGE: usize = 1 << 16;
    let body = "
@ti.kernel
def stir(cells: ti.types.ndarray(), far: ti.i32):
    for i in cells:
        cells[i] = cells[i] * 2 + cells[ti.min(i + 1, cells.shape[0] - 1)] * far
    for i in cells:
        cells[i * 7 % cells.shape[0]] += cells[i] * far
@ti.kernel
def stir_vectors(cells: ti.types.ndarray(ti.math.vec3)):
    for i in cells:
        cells[i] *= 2
    for i in cells:
        cells[cells.shape[0] - 1 - i].z = cells[i * 7 % cells.shape[0]].x
";
    // SAFETY: a new mapping, whose middle page is then made usable and is ours alone.
    let page = unsafe {
        let start =
            libc::mmap(std::ptr::null_mut(), 3 * PAGE, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        assert_eq!(libc::mprotect(start.byte_add(PAGE), PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
        std::slice::from_raw_parts_mut(start.byte_add(PAGE).cast::<u8>(), PAGE)
    };
    fn at_both_ends<E: fajin::Element + PartialEq>(page: &mut [u8], one: E, two: E, mut stir: impl FnMut(&mut [E])) {
        for count in [1, 3, 15, 17, 33, 67] {
            for start in [0, page.len() - count * size_of::<E>()] {
                // SAFETY: any bits are an element.
                let cells = &mut unsafe { page[start..].align_to_mut::<E>() }.1[..count];
                cells.fill(one);
                stir(cells);
                assert!(cells.iter().all(|cell| *cell == two));
            }
        }
    }
    for mut engine in on_each_tier(body) {
        let [stir, stir_vectors] = ["stir", "stir_vectors"].map(|name| engine.kernel(name).unwrap());
        at_both_ends(page, 1u8, 2, |cells| _ = engine.call(stir, (cells, 0)).unwrap());
        at_both_ends(page, 1i16, 2, |cells| _ = engine.call(stir, (cells, 0)).unwrap());
        at_both_ends(page, 1f32, 2.0, |cells| _ = engine.call(stir, (cells, 0)).unwrap());
        at_both_ends(page, 1f64, 2.0, |cells| _ = engine.call(stir, (cells, 0)).unwrap());
        at_both_ends(page, [1f32; 3], [2.0; 3], |cells| _ = engine.call(stir_vectors, (cells,)).unwrap());
    }
}
