//! What keeps results the same from machine to machine, beyond the tiers agreeing.

use fajin::Tier;

use crate::harness::{options, run, stressed};

#[test]
fn determinism_keeps_the_lanes_of_independent_loops() {
    let source = "
import taichi as ti
ti.init()
x, y, counts, total = ti.field(float, 64), ti.field(float, 64), ti.field(int, 4), ti.field(float, ())
flags = ti.field(int)
ti.root.bitmasked(ti.i, 64).place(flags)
@ti.kernel
def stencil():
    for i in x:
        y[i] += x[(i + 1) % 64] * y[i]
        total[None] += x[i]
@ti.kernel
def histogram():
    for i in x:
        counts[int(x[i])] += 1
@ti.kernel
def own_sparse_cell():
    for i in flags:
        flags[i] += 1
@ti.kernel
def in_place():
    for i in x:
        x[i] = x[(i + 1) % 64]
stencil(), histogram(), own_sparse_cell(), in_place()
";
    let mut options = options(Tier::Interpreter, 1);
    options.deterministic = true;
    let run = run(options, source);
    run.result.unwrap();
    let has_lanes = run.engine.loaded_kernels().map(|kernel| kernel.bytecode().to_string().contains("= lanes"));
    assert_eq!(has_lanes.collect::<Vec<_>>(), [true, true, true, false]);
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[test]
fn a_host_that_flushes_to_zero_changes_nothing_and_keeps_its_mode() {
    let source = "
import taichi as ti
ti.init()
x = ti.field(ti.f32, 4000)
@ti.kernel
def shrink(by: ti.f32) -> ti.i32:
    kept = 0
    for i in x:
        x[i] = x[i] * by + ti.f32(1e-30) * ti.f32(1e-12)
        kept += ti.bit_cast(x[i], ti.i32) != 0
    return kept
x.fill(1e-30)
print(shrink(1e-10), x[3999], 1e-300 * 1e-20)
";
    let flushes = || std::hint::black_box(f32::MIN_POSITIVE) / std::hint::black_box(2.0) == 0.0;
    let expected = run(options(Tier::Interpreter, 1), source).output;
    assert_eq!(expected, "4000 1.0099998811467552e-40 1e-320\n");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            flush_to_zero();
            for tier in [Tier::Interpreter, Tier::Auto] {
                assert_eq!(run(stressed(tier), source).output, expected);
                assert!(flushes());
            }
        });
    });
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn flush_to_zero() {
    // SAFETY: it sets the mode that games set, on a thread that ends with the test.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("ldmxcsr [{}]", in(reg) &0x9FC0_u32);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("msr fpcr, {}", in(reg) 1_u64 << 24);
    }
}
