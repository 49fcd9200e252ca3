//! Generates a whole program: functions, a chain of kernels, and the code that measures the derivative.
//!
//! A kernel has one or two *stages*, each a top-level loop with the statements before it. A stage writes fields of its
//! own, which only later code reads, so no cell is overwritten after it has been read.

use super::statements::{Scope, Writer};

const HEAD: &str = "\
import math
import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu, default_fp=ti.f64)
written = []

def output(field):
    written.append(field)
    return field

x = ti.field(ti.f64, N, **BOTH)
loss = output(ti.field(ti.f64, (), **BOTH))
";

const MEASURE: &str = "
direction = [math.cos(2.3 * i + PHASE) for i in range(N)]

def start(distance):
    for field in written:
        field.fill(0)
    for i in range(N):
        x[i] = 0.97 * math.sin(1.7 * i + 3 * PHASE) + distance * direction[i]

start(0)
with ti.ad.Tape(loss):
    run()
terms = [x.grad[i] * direction[i] for i in range(N)]
print(sum(terms), sum(abs(term) for term in terms), loss[None])

start(0)
with ti.ad.FwdMode(loss=loss, param=x, seed=direction):
    run()
print(loss.dual[None], loss[None])

for steps in range(-2, 3):
    start(steps * STEP)
    run()
    print(loss[None])
";

const REDUCTIONS: [&str; 5] = ["# += $r", "# += $r", "# -= $r", "ti.atomic_max(#, $r)", "ti.atomic_min(#, $r)"];

struct Program {
    writer: Writer,
    /// What every kernel from here on can read.
    global: Scope,
    fields: String,
    /// What iteration `i` of the last kernel adds to the loss.
    terms: Vec<String>,
}

pub fn generate(seed: u64, step: f64) -> String {
    let mut global = Scope { indent: 1, room: 3, ..Scope::default() };
    global.readable.reals.push("x[$i % N]".into());
    let mut program = Program { writer: Writer::new(seed), global, fields: String::new(), terms: Vec::new() };
    (0..program.writer.rng.u8(..3)).for_each(|_| program.function());
    let calls: String = (0..program.writer.rng.choice([1, 1, 2, 3]).unwrap()).map(|_| program.kernel()).collect();

    let Program { writer: Writer { mut rng, text, .. }, fields, terms, .. } = program;
    let (cells, phase) = (rng.choice([2, 3, 8, 19, 37, 70]).unwrap(), rng.f64());
    let terms = terms.join(" + ");
    format!(
        "N, PHASE, STEP = {cells}, {phase:.4}, {step:e}\nBOTH = dict(needs_grad=True, needs_dual=True)\n\
         {HEAD}{fields}{text}\n@ti.kernel\ndef total():\n    for i in range(N):\n        \
         loss[None] += ti.cos(0.9 * i) * ({terms})\n\ndef run():\n{calls}    total()\n{MEASURE}"
    )
}

impl Program {
    fn function(&mut self) {
        let (name, mut scope) = (self.writer.name("f"), Scope { room: 2, ..self.global.clone() });
        self.writer.text += &format!("\n@ti.func\ndef {name}(p: ti.f64, q: ti.f64, j: ti.i32) -> ti.f64:\n");
        ["p", "q"].into_iter().for_each(|parameter| scope.add_real(parameter));
        scope.readable.integers.push("j".into());
        scope.jumps.extend(["return $r"; 2]);
        self.writer.statements(&mut scope);
        self.writer.line(&scope, "return 0.5 * (p + q * $r)");
        self.global.readable.calls.push(format!("{name}($r, $r, $i)"));
    }

    /// Gives the line that calls it.
    fn kernel(&mut self) -> String {
        let (name, mut scope) = (self.writer.name("kernel"), Scope { is_top_level: true, ..self.global.clone() });
        self.writer.text += &format!("\n@ti.kernel\ndef {name}(given: ti.f64, count: ti.i32):\n");
        scope.readable.reals.push("given".into());
        scope.readable.integers.push("count".into());
        let result = self.field("ti.field(ti.f64, ()");
        let has_serial_code = self.writer.rng.u8(..3) > 0;
        let mut variables = Vec::new();
        for _ in 0..self.writer.rng.choice([1, 1, 2]).unwrap() {
            if has_serial_code {
                variables.push(self.writer.declare(&mut scope));
                self.writer.statements(&mut Scope { room: 2, ..scope.clone() });
            }
            variables.extend(self.stage(&mut scope, &result, has_serial_code));
        }
        if has_serial_code {
            self.writer.statements(&mut Scope { room: 2, ..scope.clone() });
            self.writer.line(&scope, &format!("{result}[None] += $r * ({})", variables.join(" - ")));
        }
        self.global.readable.reals.push(format!("ti.sin(0.2 * {result}[None])"));
        self.terms.push(format!("0.1 * {result}[None]"));
        format!("    {name}({:.3}, {})\n", self.writer.rng.f64(), self.writer.rng.u8(..6))
    }

    fn field(&mut self, unfinished_call: &str) -> String {
        let name = self.writer.name("y");
        self.fields += &format!("{name} = output({unfinished_call}, **BOTH))\n");
        name
    }

    /// Gives a real that depends on the loop's reduction into a local, if it has one.
    fn stage(&mut self, outer: &mut Scope, result: &str, may_reduce: bool) -> Option<String> {
        let [own, scattered] = [0; 2].map(|_| self.field("ti.field(ti.f64, N"));
        let vectors = self.field("ti.Vector.field(3, ti.f64, N");
        let sum = may_reduce.then(|| self.writer.name("sum"));
        sum.iter().for_each(|sum| self.writer.line(outer, &format!("{sum} = 1.0 * $r")));

        let mut scope = Scope { room: 3, ..outer.nested() };
        scope.readable.integers.extend(["i".into(), "i".into()]);
        scope.readable.reals.push("x[i]".into());
        scope.jumps.push("continue");
        if self.writer.rng.u8(..4) == 0 {
            self.writer.line(outer, "ti.loop_config(serialize=True)");
            self.writer.line(outer, "for i in range(1, N):");
            scope.readable.reals.extend(vec![format!("ti.sin({own}[i - 1])"); 2]);
        } else {
            let head = self.writer.rng.choice(["for i in range(N):", "for i in x:", "for i in range(count % 2, N):"]);
            self.writer.line(outer, head.unwrap());
            scope.changes.clear();
        }
        let variables: Vec<_> = (0..self.writer.rng.u8(1..4)).map(|_| self.writer.declare(&mut scope)).collect();
        scope.allow(&own, &["#[i] = $r", "#[i] += $r", "#[i] *= $c"]);
        let [into_cells, into_local] = [0; 2].map(|_| self.writer.rng.choice(REDUCTIONS).unwrap());
        let scatter = into_cells.replace('#', &format!("{scattered}[$i % N]"));
        scope.changes.push(scatter.clone());
        scope
            .allow(&vectors, &[self.writer.rng.choice(["#[i] = $v", "#[i][$i % 3] = $r", "#[$i % N] += $v"]).unwrap()]);
        scope.allow(result, &["#[None] += $r"]);
        sum.iter().for_each(|sum| scope.allow(sum, &[into_local]));
        self.writer.statements(&mut scope);

        let operator = self.writer.rng.choice(["=", "+=", "+="]).unwrap();
        self.writer.line(&scope, &format!("{own}[i] {operator} $r + {}", variables.join(" - ")));
        sum.iter().for_each(|sum| self.writer.line(&scope, &into_local.replace('#', sum).replace("$r", &variables[0])));
        if self.writer.rng.u8(..4) == 0 {
            self.writer.line(&scope, &scatter.replace("$r", &format!("$r * {own}[i]")));
        }

        for readable in [&mut outer.readable, &mut self.global.readable] {
            readable.reals.extend([&own, &scattered].map(|field| format!("ti.sin({field}[$i % N])")));
            readable.vectors.push(format!("ti.sin({vectors}[$i % N])"));
        }
        self.terms.push(format!("{own}[i] - {scattered}[i] + {vectors}[i].dot(ti.Vector([0.5, -0.7, 0.9]))"));
        let total = sum.map(|sum| format!("ti.sin(0.2 * {sum})"));
        outer.readable.reals.extend(total.clone());
        total
    }
}
