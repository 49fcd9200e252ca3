//! Any format, on each kind of value, at module scope and in a kernel.

#![no_main]

mod sandbox;

use fajin::Tier;

const USES: [&str; 6] = [
    "for value in VALUES: attempt(lambda: format(value, TEXT))",
    "for value in VALUES: attempt(lambda: TEXT.format(value, 2.5, name=value))",
    "for value in VALUES: attempt(lambda: TEXT % value), attempt(lambda: TEXT % (3, value))",
    "@ti.kernel\ndef k(value: ti.f64):\n    print(f'{value:{TEXT}}')\nk(-1e300), k(1e-300), k(float('nan'))",
    "@ti.kernel\ndef k(value: ti.i64):\n    print(TEXT.format(value, ti.u8(value), name=ti.Vector([value, 1.5])))\nk(-5)",
    "@ti.kernel\ndef k(value: ti.i32):\n    assert value > 0, TEXT % (value, value * 0.5)\nk(-5)",
];

const PRELUDE: &str = "
import taichi as ti
ti.init(debug=True)
VALUES = 0, -255, 10**30, True, -0.0, 1e300, 5e-324, float('inf'), 'größe', None, ti.Vector([1, 2])
def attempt(use):
    try:
        use()
    except Exception:
        pass
";

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let mut engine = sandbox::engine(Tier::Interpreter);
    engine.define_constant("TEXT", input.1);
    _ = engine.run_source("program.py", &[PRELUDE, USES[usize::from(input.0) % USES.len()]].concat());
});
