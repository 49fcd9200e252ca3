//! Kernels that are short to write and grow as they are compiled. Each works, or gets an error that names a limit.

use crate::harness::interpret;

fn outcome(definitions: &str, body: &str, call: &str) -> Result<String, String> {
    let source = format!(
        "import taichi as ti\nti.init()\nx = ti.field(ti.f32, 8, needs_grad=True)\n{definitions}\n\
         @ti.kernel\ndef k():\n    {}\n{call}",
        body.replace('\n', "\n    ")
    );
    let run = move || {
        let run = interpret(&source);
        run.result.map(|()| run.output).map_err(|error| error.message().into())
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap()
}

#[track_caller]
fn refused(outcome: Result<String, String>, named: &str) {
    let refusal = outcome.unwrap_err();
    assert!(refusal.contains(named), "{refusal}");
}

#[test]
fn steps() {
    let loads = "for _ in ti.static(range(3000)):\n    len([wide[0]])";
    refused(outcome("wide = ti.Vector.field(4000, ti.f32, 1)", loads, "k()"), "8000000 staged steps");
}

#[test]
fn operations() {
    let powers = "v = ti.f64(x[0])\nfor _ in ti.static(range(100000)):\n    v = v ** v\nx[1] = v";
    refused(outcome("", powers, "k()"), "4000000 primitive operations");
}

#[test]
fn variables_times_exits() {
    let exits = "    if x[1] > 0: break\n".repeat(16_000);
    let body = format!("v = ti.Vector.zero(ti.f32, 4000)\nwhile x[0] > 0:\n    v += 1\n{exits}");
    refused(outcome("", &body, "k()"), "250000000 units of work");
}

#[test]
fn operands() {
    let print = |count| outcome("", &format!("print(ti.Vector.zero(ti.i32, {count}))"), "k()");
    assert!(print(4095).is_ok());
    refused(print(4096), "4096 operands");
}

#[test]
fn sparse_loops() {
    let field = "s = ti.field(ti.f32)\nti.root.pointer(ti.ijkl, 8).dense(ti.ijkl, 2).place(s)";
    let loops = |count| {
        let body = format!("for _ in ti.static(range({count})):\n    for cell in ti.grouped(s):\n        s[cell] = 1");
        outcome(field, &body, "k()")
    };
    assert!(loops(255).is_ok());
    refused(loops(256), "16777216 bytes");
}

#[test]
fn axes_of_an_ndrange() {
    let axes = |count| outcome("", &format!("for i in ti.grouped(ti.ndrange(*[1] * {count})):\n    x[0] = 1"), "k()");
    assert!(axes(64).is_ok());
    refused(axes(65), "64 axes");
}

/// Unrolled, these would have more operations than the limit.
#[test]
fn short_loops_stay_loops_when_there_are_many() {
    let body = "v = ti.Vector([x[0], 1.0])\nfor _ in ti.static(range(1000)):\n    \
                for i, j in ti.ndrange(32, 16):\n        v[(i + j) % 2] += 1\nprint(v.sum())";
    let body = format!("if x[0] == 0:\n    {}", body.replace('\n', "\n    "));
    assert_eq!(outcome("", &body, "k()"), Ok("512001.000000\n".into()));
}

#[test]
fn a_gradient_nests_deeper_than_the_stack() {
    let branches = String::from_iter((1..=100).map(|depth| format!("{}if a > 0:\n", " ".repeat(depth))));
    let nest = format!(
        "@ti.func\ndef f(a: ti.template(), n: ti.template()):\n{branches}{}if ti.static(n > 0): f(a, n - 1)",
        " ".repeat(101)
    );
    assert_eq!(outcome(&nest, "a = x[0]\nf(a, 100)", "k.grad()"), Ok(String::new()));
}
