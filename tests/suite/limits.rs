//! Both sides of each limit, on a host thread with a small stack, under a deadline and a cap on memory.

use std::time::{Duration, Instant};

use fajin::{Console, Engine, Tier};

use crate::harness::options;

fn outcome(body: String, time: Duration) -> Result<(), String> {
    let run = move || {
        let mut options = options(Tier::Auto, 1);
        options.max_memory = Some(64 << 20);
        let mut engine = Engine::new(options, Console);
        engine.set_deadline(Some(Instant::now() + time)).unwrap();
        let source = format!("import taichi as ti, numpy as np, math\nx = ti.field(ti.f32, 8)\n{body}");
        engine.load("mod.py", &source).map_err(|error| error.message().into())
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap()
}

/// The program works for `most`, and for `too_many` gives an error that has `named`.
#[track_caller]
fn limit([most, too_many]: [usize; 2], named: &str, program: impl Fn(usize) -> String) {
    let ample = Duration::from_secs(200);
    assert_eq!(outcome(program(most), ample), Ok(()));
    let refusal = outcome(program(too_many), ample).unwrap_err();
    assert!(refusal.contains(named), "{refusal}");
}

fn kernel(body: &str) -> String {
    format!("@ti.kernel\ndef k():\n    {}\nk()", body.replace('\n', "\n    "))
}

#[test]
fn source() {
    limit([(1 << 24) - 100, 1 << 24], "16777216 bytes", |n| "#".repeat(n));
    limit([990, 1001], "1000 levels", |n| format!("a = {}1{}", "[".repeat(n), "]".repeat(n)));
    limit([990, 1001], "1000 levels", |n| kernel(&format!("x[0] = x[1]{}", " + x[2]".repeat(n))));
    let blocks = |n| String::from_iter((0..n).map(|depth| format!("if x[1] > {depth}:\n{}", " ".repeat(depth + 1))));
    limit([990, 1001], "1000 levels", |n| kernel(&(blocks(n) + "x[0] = 1")));
}

#[test]
fn module_scope() {
    limit([2990, 3000], "3000", |n| format!("def down(n): return n and down(n - 1)\ndown({n})"));
    limit([256, 257], "256 others", |n| format!("class A: pass\nfor _ in range({n}):\n    class A(A): pass"));
    limit([1 << 28, (1 << 28) + 1], "268435456", |n| format!("'x' * {n}"));
    limit([1 << 20, (1 << 28) + 1], "268435456", |n| format!("[0] * {n}"));
    limit([(1 << 18) - 1, 1 << 18], "262144 bits", |n| format!("1 << {n}"));
    limit([4095, 4096], "4096 bits", |n| format!("pow(3, 1 << {n}, 1001)"));
}

#[test]
fn keys_and_template_arguments() {
    for used in ["{a: 1}", "@ti.kernel\ndef k(a: ti.template()): pass\nk(a)"] {
        limit([64, 65], "64 tuples", |n| format!("a = 0\nfor _ in range({n}): a = (a,)\n{used}"));
        limit([15, 60], "65536 items", |n| format!("a = 0\nfor _ in range({n}): a = (a, a)\n{used}"));
    }
}

#[test]
fn types_and_fields() {
    limit([4096, 4097], "4096", |n| kernel(&format!("x[0] = (ti.Vector.zero(ti.f32, {n}) + x[1]).sum()")));
    let nested = |first: &str, members: &str, n| {
        format!("t = {first}\nfor _ in range({n}): t = ti.types.struct({members})\n{}", kernel("a = t()"))
    };
    limit([64, 65], "64 deep", |n| nested("ti.f32", "a=t", n));
    limit([12, 13], "4096 scalars", |n| nested("ti.f32", "a=t, b=t", n));
    limit([13, 14], "16384 members", |n| nested("ti.types.struct()", "a=t, b=t", n));
    limit([63, 65], "64", |n| format!("node = ti.root\nfor _ in range({n}): node = node.dense(ti.i, 1)"));
    limit([60 << 20, 64 << 20], "67108864 bytes", |n| format!("ti.field(ti.u8, {n})[0] = 1"));
}

#[test]
fn kernels() {
    let nest = "@ti.func\ndef f(n: ti.template()):\n    if ti.static(n > 1):\n        f(n - 1)\n";
    limit([256, 257], "256 deep", |n| format!("{nest}{}", kernel(&format!("f({n})"))));
    limit([400_000, 1_000_000], "1000000 statements", |n| {
        kernel(&format!("for i in ti.static(range({n})):\n    pass"))
    });
    limit([16, 64], "2000000 operands", |n| {
        kernel(&format!("a = ti.Matrix.zero(ti.f32, {n}, {n}) + x[0]\nx[1] = (a @ a @ a @ a)[0, 0]"))
    });
}

/// Each would take minutes at the least.
#[test]
fn the_deadline_ends_what_no_limit_does() {
    let doubled = "a, b = [0], [0]\nfor _ in range(100): a, b = [a, a], [b, b]\n";
    let endless = [
        format!("{doubled}a == b"),
        format!("{doubled}np.array(a)").replace("100", "27"),
        format!("{doubled}@ti.func\ndef f(a): pass\n{}", kernel("f(a)")),
        format!("def f(n): return n and f(n - 1) + f(n - 1)\n{}", kernel("x[0] = f(100)")),
        "a = np.broadcast_to(np.ones(1), (1500, 1500))\nwhile True: a @ a".into(),
        "while True: math.factorial(15000)".into(),
    ];
    for program in endless {
        assert_eq!(
            outcome(program.clone(), Duration::from_millis(100)),
            Err("the deadline has passed".into()),
            "{program}"
        );
    }
}
