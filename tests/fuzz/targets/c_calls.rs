//! Any sequence of calls to the C library, with handles that are live, stale, null, another engine's or made up.

#![no_main]

use std::ffi::{CStr, CString, c_void};
use std::mem::{MaybeUninit, transmute};
use std::ptr::{null, null_mut};

use arbitrary::Arbitrary;
use fajin_c::buffer::FajinBuffer;
use fajin_c::calls::*;
use fajin_c::engine::*;
use fajin_c::error::FajinStatus;
use fajin_c::fields::*;
use fajin_c::tensor::*;
use fajin_c::value::*;

const PROGRAM: &str = "
import taichi as ti
a, b, c = ti.field(ti.f32, SIZE), ti.Vector.field(2, ti.u8, (2, 2), order='ji'), ti.field(ti.i32)
ti.root.pointer(ti.i, 2).dense(ti.i, 2).place(c)
kept = []
@ti.kernel
def f(cells: ti.types.ndarray(), by: ti.i32) -> ti.math.vec2:
    for index in ti.grouped(cells):
        cells[index] += 1
    c[by & 3] = 8 // by
    return a[0], by
def g(*values):
    kept.extend(values)
    return f(kept[0], 1), 'text'
";

const NAMES: [&CStr; 8] = [c"a", c"b", c"c", c"f", c"g", c"f.grad", c"kept[0]", c"\xff["];

/// A handle is the position of one that some call has given.
#[derive(Arbitrary, Debug)]
enum Call {
    Create,
    Destroy(u8),
    Load(u8, u8),
    Interrupt(u8),
    Deadline(u8, f64),
    MakeUp(u64),
    FindKernel(u8, u8),
    FindField(u8, u8),
    Launch { engine: u8, kernel: u8, arguments: Vec<Argument>, capacity: u8, only_warms: bool },
    Copy { engine: u8, field: u8, layout: Layout, is_out: bool },
    Blocks(u8, u8),
    DestroyField(u8, u8),
    Pin(u8, u8),
    ReadTensor(u8),
    Release(u8),
}

#[derive(Arbitrary, Debug)]
enum Argument {
    Int(i64),
    Float(f64),
    Text(u8),
    Field(u8),
    Buffer(Layout),
}

#[derive(Arbitrary, Debug)]
struct Layout {
    scalar: u8,
    rank: u8,
    axes: [(u8, i8); 3],
    offset: u8,
    read_only: bool,
}

/// What a buffer points at. Every layout stays within the cells.
struct Memory {
    cells: [u64; 1024],
    shape: [usize; 3],
    strides: [isize; 3],
}

impl Layout {
    fn buffer(&self, arena: &bumpalo::Bump) -> FajinBuffer {
        let (shape, strides) =
            (self.axes.map(|(extent, _)| usize::from(extent % 9)), self.axes.map(|(_, stride)| stride.into()));
        let memory = arena.alloc(Memory { cells: [0; 1024], shape, strides });
        FajinBuffer {
            data: memory.cells.as_mut_ptr().wrapping_byte_add(4096 + usize::from(self.offset)).cast(),
            // SAFETY: it is never assumed to be valid.
            scalar: unsafe { transmute::<u32, MaybeUninit<fajin_c::buffer::FajinScalar>>((self.scalar % 16).into()) },
            rank: usize::from(self.rank % 4),
            shape: memory.shape.as_ptr(),
            strides: memory.strides.as_ptr(),
            read_only: self.read_only,
        }
    }
}

/// Keeps the handle, if the call gives one.
fn keeping<T: Default>(
    handles: &mut Vec<u64>,
    id: fn(T) -> u64,
    call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> FajinStatus,
) -> FajinStatus {
    let mut handle = MaybeUninit::new(T::default());
    let status = call(Some(&mut handle));
    // SAFETY: it had a value to begin with.
    handles.push(id(unsafe { handle.assume_init() }));
    status
}

unsafe extern "C" fn ignore_block(_: *mut c_void, _: *const FajinBlock) {}

libfuzzer_sys::fuzz_target!(|calls: Vec<Call>| {
    let (mut handles, arena) = (vec![0], bumpalo::Bump::new());
    for call in &calls {
        let known = handles.clone();
        let id = |position: u8| known[usize::from(position) % known.len()];
        let (engine, field) = (|position| FajinEngine { id: id(position) }, |position| FajinField { id: id(position) });
        let name = |number: u8| NAMES.get(usize::from(number % 9)).map_or(null(), |name| name.as_ptr());
        // SAFETY: each pointer is null, or leads to as much memory as the call is told of.
        let status = unsafe {
            match *call {
                Call::Create => {
                    keeping(&mut handles, |made: FajinEngine| made.id, |out| fajin_create_engine(null(), out))
                }
                Call::Destroy(at) => fajin_destroy_engine(engine(at)),
                Call::Load(at, size) => {
                    let source = CString::new(PROGRAM.replace("SIZE", &(size % 4).to_string())).unwrap();
                    fajin_load(engine(at), c"game.py".as_ptr(), source.as_ptr())
                }
                Call::Interrupt(at) => fajin_interrupt(engine(at)),
                Call::Deadline(at, seconds) => fajin_set_deadline(engine(at), seconds),
                Call::MakeUp(bits) => {
                    handles.push(id(bits as u8) ^ (bits >> 8));
                    continue;
                }
                Call::FindKernel(at, number) => keeping(
                    &mut handles,
                    |found: FajinKernel| found.id,
                    |out| fajin_find_kernel(engine(at), name(number), out),
                ),
                Call::FindField(at, number) => keeping(
                    &mut handles,
                    |found: FajinField| found.id,
                    |out| fajin_find_field(engine(at), name(number), out),
                ),
                Call::Launch { engine: at, kernel, ref arguments, capacity, only_warms } => {
                    let values = Vec::from_iter(arguments.iter().map(|argument| match argument {
                        Argument::Int(int) => fajin_int(*int),
                        Argument::Float(float) => fajin_float(*float),
                        Argument::Text(number) => fajin_text(name(*number)),
                        Argument::Field(position) => fajin_field(field(*position)),
                        Argument::Buffer(layout) => fajin_buffer(arena.alloc(layout.buffer(&arena))),
                    }));
                    let (kernel, mut results) =
                        (FajinKernel { id: id(kernel) }, Vec::from_iter((0..capacity).map(|_| fajin_int(0))));
                    if only_warms {
                        fajin_warm_up(engine(at), kernel, values.as_ptr(), values.len())
                    } else {
                        fajin_call(
                            engine(at),
                            kernel,
                            values.as_ptr(),
                            values.len(),
                            results.as_mut_ptr(),
                            results.len(),
                            None,
                        )
                    }
                }
                Call::Copy { engine: at, field: which, ref layout, is_out } => {
                    let copy = if is_out { fajin_copy_from_field } else { fajin_copy_to_field };
                    copy(engine(at), field(which), Some(&layout.buffer(&arena)))
                }
                Call::Blocks(at, which) => {
                    fajin_for_each_block(engine(at), field(which), Some(ignore_block), null_mut())
                }
                Call::DestroyField(at, which) => fajin_destroy_field(engine(at), field(which)),
                Call::Pin(at, which) => keeping(
                    &mut handles,
                    |pinned: FajinTensor| pinned.id,
                    |out| fajin_pin_field(engine(at), field(which), out),
                ),
                Call::ReadTensor(at) => {
                    let mut buffer = MaybeUninit::uninit();
                    let status = fajin_tensor_buffer(FajinTensor { id: id(at) }, Some(&mut buffer));
                    if matches!(status, FajinStatus::FAJIN_OK)
                        && let FajinBuffer { data, shape, .. } = buffer.assume_init()
                        && *shape > 0
                    {
                        data.cast::<u8>().read_volatile();
                    }
                    status
                }
                Call::Release(at) => fajin_release_tensor(FajinTensor { id: id(at) }),
            }
        };
        assert!(!matches!(status, FajinStatus::FAJIN_INTERNAL_ERROR));
    }
    for id in handles {
        _ = (fajin_destroy_engine(FajinEngine { id }), fajin_release_tensor(FajinTensor { id }));
    }
});
