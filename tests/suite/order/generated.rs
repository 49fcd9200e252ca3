//! Generated loops with carried variables and colliding cells. Module scope runs the same lines, in order.

use fajin::Tier;
use fastrand::Rng;

use crate::harness::{on_each_isa, options, run, stressed};

const PROGRAMS: u64 = 64;
const LOOPS: usize = 4;

/// Every index lies in the fields, and every value stays small, so that Python's integers give the same.
const PRELUDE: &str = "
import taichi as ti
ti.init()
def make():
    return [ti.field(int, 256, offset=-96), ti.field(int, 256, offset=-96), ti.field(int, (24, 64), offset=(-8, -24))]
kept, expected, table = make(), make(), ti.field(int, 16)
@ti.kernel
def fill(x: ti.template()):
    for cell in ti.grouped(x):
        x[cell] = (cell.sum() * 37 + cell[0] * cell[0]) % 16
fill(table)
def check(kernel, plain):
    for p, q in (0, 1), (1, 1), (3, 0):
        for x in kept + expected:
            fill(x)
        assert kernel(*kept, p, q) == plain(*expected, p, q), (kernel, p, q)
        for x, y in zip(kept, expected):
            assert (x.to_numpy() == y.to_numpy()).all(), (kernel, p, q)
";

struct Generator {
    rng: Rng,
    /// The one cell, up to an offset, that most accesses to each field have.
    habits: [String; 3],
    assigns_variables: bool,
}

impl Generator {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].into()
    }

    fn flat_index(&mut self) -> String {
        self.pick(&[
            "n",
            "n",
            "2 * n",
            "3 * n - 40",
            "n // 2",
            "n % 16",
            "60 - n",
            "n + 48 * p - 48",
            "i * (q + 11) + j",
            "p",
            "0",
            "min(n + 1, 47)",
            "table[n % 16]",
            "n ^ 1",
            "n // (p + 2) * 2 * (p + 2) + n % (p + 2)",
            "n // (q - 3) * (q - 3) + 60",
            "abs(n - 20)",
            "(n + 1) % 48",
        ])
    }

    fn grid_index(&mut self) -> String {
        let row = self.pick(&["i", "i", "i", "p", "q", "p + 1", "(p + 1) % 2", "max(i - 1, 0)", "2 * i"]);
        format!(
            "{row}, {}",
            self.pick(&["j", "j", "j", "2 * j + (i + p) % 2", "11 - j", "(j + 1) % 12", "table[j]", "i"])
        )
    }

    fn cell(&mut self) -> String {
        let field = self.rng.usize(..3);
        let index = match self.rng.u8(..5) {
            0 if field < 2 => self.flat_index(),
            0 => self.grid_index(),
            1 => format!("{} + {}", self.habits[field].clone(), self.pick(&["1", "-1", "2", "q"])),
            _ => self.habits[field].clone(),
        };
        format!("{}[{index}]", ["a", "b", "grid"][field])
    }

    fn value(&mut self) -> String {
        let other = if self.rng.u8(..3) == 0 { self.cell() } else { self.pick(&["n", "3", "p", "s", "j", "i"]) };
        format!("({} * 3 + {other}) % 101", self.cell())
    }

    fn statement(&mut self, indent: usize, lines: &mut String) {
        let margin = "    ".repeat(indent);
        let line = match self.rng.u8(..if self.assigns_variables { 15 } else { 9 }) {
            0..4 => format!("{} = {}", self.cell(), self.value()),
            4 => format!("{} += {}", self.cell(), self.value()),
            5 => format!("{} = {}", self.cell(), self.pick(&["1", "p", "n"])),
            6..9 if indent < 4 => {
                let heads = [
                    "if (i + j) % 2 == q:",
                    "if (n + p) & 1:",
                    "if n < 24:",
                    "if i == 0 and j > p:",
                    "if i != q or j < 3:",
                    "if table[j] > 7:",
                    &format!("for _{indent} in range(2):"),
                ];
                *lines += &format!("{margin}{}\n", self.pick(&heads));
                self.statement(indent + 1, lines);
                if !lines.contains("range(2)") && self.rng.u8(..4) == 0 {
                    *lines += &format!("{margin}    continue\n");
                }
                return;
            }
            9 => format!("m = m + {}", self.value()),
            10 => format!("m = max(m, {})", self.value()),
            11 => format!("if {0} > m: m = {0}", self.cell()),
            12 => format!("s = {}", self.value()),
            13 => format!("m = {}", self.pick(&["7", "n", "(m * 3 + n) % 101"])),
            _ => format!("{0} = min({0}, {1})", self.cell(), self.value()),
        };
        *lines += &format!("{margin}{line}\n");
    }

    fn pair_of_functions(&mut self) -> String {
        self.habits = [self.flat_index(), self.flat_index(), self.grid_index()];
        self.assigns_variables = self.rng.bool();
        let mut body = self.pick(&[
            "    for n in range(48):\n        i, j = n // 12, n % 12\n",
            "    for i, j in ti.ndrange(4, 12):\n        n = i * 12 + j\n",
            "    for n in range(p, 46 + q):\n        i, j = n // 12, n % 12\n",
            "    ti.loop_config(serialize=True)\n    for n in range(p, 46 + q):\n        i, j = n // 12, n % 12\n",
            "    if p != 1:\n      for n in range(48):\n        i, j = n // 12, n % 12\n",
            "    for i in range(4):\n      for j in range(12):\n        n = i * 12 + j\n",
        ]);
        (0..self.rng.usize(1..4)).for_each(|_| self.statement(2, &mut body));
        let body = format!("    s, m = 5, 2\n{body}    return {}\n", self.pick(&["m", "m + 1000 * s"]));
        let plain = body.replace("    ti.loop_config(serialize=True)\n", "");
        let fields = "a: ti.template(), b: ti.template(), grid: ti.template()";
        format!("@ti.kernel\ndef kernel({fields}, p: int, q: int) -> int:\n{body}def plain(a, b, grid, p, q):\n{plain}")
    }
}

#[test]
fn on_one_thread_each_tier_agrees_with_running_in_order() {
    let mut tiny_chunks = stressed(Tier::Auto);
    tiny_chunks.threads = 1.try_into().ok();
    let mut ways = vec![options(Tier::Interpreter, 1), tiny_chunks];
    ways.extend((0..4).map(|first| {
        let mut one_form = options(if first % 2 == 0 { Tier::Interpreter } else { Tier::Auto }, 1);
        one_form.tuning.rotating_forms = Some(first / 2);
        one_form
    }));
    ways.extend(on_each_isa(options(Tier::Jit, 1)));
    let factor = std::env::var("FAJIN_SEED_FACTOR").map_or(1, |factor| factor.parse().unwrap());
    let (mut loops, mut with_lanes) = (0, 0);
    for seed in 0..PROGRAMS * factor {
        let mut generator =
            Generator { rng: Rng::with_seed(seed), habits: Default::default(), assigns_variables: false };
        let checks: String = (0..LOOPS).map(|_| generator.pair_of_functions() + "check(kernel, plain)\n").collect();
        let source = format!("{PRELUDE}{checks}");
        let run = run(ways[seed as usize % ways.len()].clone(), &source);
        run.result.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{source}"));
        for kernel in run.engine.loaded_kernels().filter(|kernel| kernel.name() == "kernel") {
            loops += 1;
            with_lanes += usize::from(kernel.bytecode().to_string().contains("= lanes"));
        }
    }
    assert!(with_lanes * 5 > loops && with_lanes * 5 < loops * 4, "{with_lanes} of {loops} loops had lanes");
}
