//! Both sides of each limit, on a host thread with a small stack, under a deadline and a cap on memory.

use std::time::{Duration, Instant};

use fajin::{Console, Engine, Tier};

use crate::harness::options;

const CAP: u64 = 1 << 30;
const AMPLE_TIME: Duration = Duration::from_secs(200);

fn outcome(body: String, time: Duration) -> Result<(), String> {
    let run = move || {
        let mut options = options(Tier::Auto, 1);
        options.max_memory = Some(CAP);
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
    assert_eq!(outcome(program(most), AMPLE_TIME), Ok(()));
    let refusal = outcome(program(too_many), AMPLE_TIME).unwrap_err();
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
    let names = |n| Vec::from_iter((0..n).map(|number| format!("p{number}"))).join(", ");
    limit([4096, 4097], "4096 parameters", |n| format!("def f({}): pass", names(n)));
    limit([65_000, 66_000], "262144 bits", |n| format!("0x{}", "f".repeat(n)));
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
    limit([65_000, 66_000], "262144 bits", |n| format!("int('f' * {n}, 16)"));
    limit([1 << 17, (1 << 18) - 1], "262144 bits", |n| format!("math.lcm(1 << {n}, 7)"));
    limit([4095, 4096], "4096 bits", |n| format!("pow(3, 1 << {n}, 1001)"));
}

#[test]
fn keys_and_template_arguments() {
    for used in ["{a: 1}", "@ti.kernel\ndef k(a: ti.template()): pass\nk(a)"] {
        limit([64, 65], "64 tuples", |n| format!("a = 0\nfor _ in range({n}): a = (a,)\n{used}"));
        limit([15, 60], "65536 items", |n| format!("a = 0\nfor _ in range({n}): a = (a, a)\n{used}"));
        limit([16, 5000], "268435456", |n| format!("a = ('x' * (1 << 16),) * {n}\n{used}"));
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
    for named in ["ti.field(ti.f32, 1, name=name)", "ti.types.struct(**{name: ti.f32})", "x.rename(name)"] {
        limit([1024, 1025], "1024 bytes", |n| format!("name = 'x' * {n}\n{named}"));
    }
    limit([12, 13], "12 axes", |n| format!("np.zeros((1,) * {n})"));
    limit([12, 13], "12 axes", |n| format!("ti.field(ti.f32, (1,) * {n})"));
    limit([(1 << 31) - 1, 1 << 31], "2147483647 cells", |n| format!("np.broadcast_to(0, {n})"));
    limit([32, 33], "32 axes", |n| format!("np.broadcast_to(0, (1,) * {n})"));
    limit([31, 32], "32 axes", |n| format!("a = np.zeros(1)\nfor _ in range({n}): a = a[None]"));
    limit([64, 1 << 16], "4096", |n| format!("ti.Matrix([[0] * {n}] * {n})"));
    limit([1, 1 << 16], "4096", |n| format!("x[([0] * {n},) * {n}]"));
    limit([63, 65], "64", |n| format!("node = ti.root\nfor _ in range({n}): node = node.dense(ti.i, 1)"));
    limit([1000 << 20, 1 << 30], "1073741824 bytes", |n| format!("ti.field(ti.u8, {n})[0] = 1"));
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
    let bits = "import taichi as ti\nf = ti.field(ti.types.quant.int(1, False))\n\
                ti.root.dense(ti.i, 10000000).quant_array(ti.i, 32, max_num_bits=32).place(f)\nf[0] = 1\n";
    let endless = [
        format!("{bits}ti.checksum()"),
        format!("{doubled}a == b"),
        format!("{doubled}np.array(a)").replace("100", "27"),
        format!("{doubled}@ti.func\ndef f(a): pass\n{}", kernel("f(a)")),
        format!("def f(n): return n and f(n - 1) + f(n - 1)\n{}", kernel("x[0] = f(100)")),
        "a = np.broadcast_to(np.ones(1), (1500, 1500))\nwhile True: a @ a".into(),
        "np.broadcast_to(0.5, (2**20, 2**19)).sum()".into(),
        "np.broadcast_to(np.ones(3), (2**19, 2**19, 3)).sum((0, 1))".into(),
        "a = np.broadcast_to(1.0, (8, 2**31 - 1))\na @ a.T".into(),
        "a = np.random.rand(900, 900)\nwhile True: np.linalg.inv(a)".into(),
        "while True: math.factorial(15000)".into(),
        "math.gcd(*[(1 << 250000) + 1, 1 << 250000, 0] * 1000000)".into(),
        "long = 'x' * 10**7\nsorted([long + 'a', long + 'b'] * 10**5)".into(),
        "long = 'x' * 10**7\nset([long] * 10**6)".into(),
        "long = 'x' * 10**7\nlong.endswith((long[1:] + 'y',) * 10**6)".into(),
        "(lambda **all: 0)(**dict.fromkeys(map(str, range(10**6))))".into(),
    ];
    for program in endless {
        assert_eq!(
            outcome(program.clone(), Duration::from_millis(100)),
            Err("the deadline has passed".into()),
            "{program}"
        );
    }
}

/// Each would take days, if it were done in the plainest way.
#[test]
fn huge_operands_need_no_deadline() {
    for program in [
        "assert range(10**18) == range(0, 10**18) != range(1, 10**18 + 1)",
        "assert not ('a' * 10**6).strip('b' * 10**6 + 'a')",
        "class A: pass\nsetattr(A, 'a' * 10**6, 1)\ntry: getattr(A, 'b' * 10**6)\nexcept AttributeError: pass",
    ] {
        assert_eq!(outcome(program.into(), AMPLE_TIME), Ok(()), "{program}");
    }
}

#[test]
fn no_chain_of_values_overflows_the_stack_as_it_is_freed() {
    for link in [
        "[a]",
        "(a,)",
        "{1: a}",
        "lambda default=a: 0",
        "type('A', (), {'next': a})",
        "type('A', (), {'next': a})()",
        "type('A', (), {'next': classmethod(a)}).next",
        "map(int, [a])",
    ] {
        assert_eq!(outcome(format!("a = 0\nfor _ in range(20000): a = {link}\ndel a"), AMPLE_TIME), Ok(()), "{link}");
    }
}

#[test]
fn a_builtin_that_is_made_to_call_itself_meets_the_limit_on_recursion() {
    for program in [
        "class A: __setattr__ = setattr\nA().a = 1",
        "class A: keys = property(dict)\nA().keys",
        "a = len\nfor _ in range(20000): a = type('A', (), {'next': classmethod(a)}).next\na.missing",
    ] {
        assert!(outcome(program.into(), AMPLE_TIME).unwrap_err().contains("limit is 3000"), "{program}");
    }
}
