//! Generates statements, and the control flow round them.

use fastrand::Rng;

use super::expressions::Readable;

/// What a statement can read and do.
#[derive(Clone, Default)]
pub struct Scope {
    pub readable: Readable,
    /// Patterns of the statements that change a variable or a cell, or jump.
    pub changes: Vec<String>,
    pub jumps: Vec<&'static str>,
    /// Whether a `for` here, even in a function, would be a parallel loop.
    pub is_top_level: bool,
    pub indent: usize,
    /// How much deeper control flow may nest.
    pub room: u32,
}

impl Scope {
    pub fn nested(&self) -> Self {
        Self { is_top_level: false, indent: self.indent + 1, room: self.room.saturating_sub(1), ..self.clone() }
    }

    pub fn allow(&mut self, name: &str, patterns: &[&str]) {
        self.changes.extend(patterns.iter().map(|pattern| pattern.replace('#', name)));
    }

    pub fn add_real(&mut self, name: &str) {
        self.readable.reals.extend([name.to_owned(), name.to_owned()]);
        self.allow(name, &["# = $r", "# = 0.5 * (# + $r)", "# *= $r", "# = ti.sin(2.0 * # + $r)"]);
    }
}

const RANGES: &[&str] = &[
    "range(3)",
    "range($i % 4)",
    "range($i % 2, 1 + $i % 4)",
    "range(int(1.7 * $r + 1.813))",
    "range(1 + $i % 5, 0, -2)",
];

pub struct Writer {
    pub rng: Rng,
    pub text: String,
    names: u32,
}

impl Writer {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), text: String::new(), names: 0 }
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, scope: &Scope, pattern: &str) {
        let calls = if scope.is_top_level { Vec::new() } else { scope.readable.calls.clone() };
        let depth = self.rng.u32(1..=2);
        let line = Readable { calls, ..scope.readable.clone() }.expand(&mut self.rng, pattern, depth);
        self.text += &format!("{}{line}\n", "    ".repeat(scope.indent));
    }

    /// Declares a variable, and gives a real that depends on all of it.
    pub fn declare(&mut self, scope: &mut Scope) -> String {
        let (kind, name) = (self.rng.u8(..10), self.name("a"));
        match kind {
            0..5 => {
                self.line(scope, &format!("{name} = 1.0 * $r"));
                scope.add_real(&name);
                name
            }
            5 | 6 => {
                self.line(scope, &format!("{name} = $v"));
                scope.readable.vectors.push(name.clone());
                scope.readable.reals.push(format!("{name}[$i % 3]"));
                scope.allow(&name, &["# = $v", "#[$i % 3] = $r", "#[$i % 3] *= $r", "#.y = $r"]);
                format!("{name}.dot(ti.Vector([0.2, -0.3, 0.5]))")
            }
            7 => {
                self.line(scope, &format!("{name} = $m"));
                scope.readable.matrices.push(name.clone());
                scope.readable.reals.push(format!("{name}[$i % 2, $i % 2]"));
                scope.allow(&name, &["# = $m", "#[$i % 2, $i % 2] = $r", "#[$i % 2, 1] *= $r"]);
                format!("(0.25 * {name}.sum())")
            }
            // A sum has no bound, so it is read through a function that has one.
            _ => {
                self.line(scope, &format!("{name} = 1.0 * $r"));
                scope.readable.reals.push(format!("ti.sin({name})"));
                scope.allow(&name, &["# += $r", "# -= $r * $r", "ti.atomic_max(#, $r)", "ti.atomic_min(#, $r)"]);
                format!("ti.sin({name})")
            }
        }
    }

    /// Writes at least one statement.
    pub fn statements(&mut self, scope: &mut Scope) {
        for _ in 0..self.rng.u32(1..=2 + scope.room / 2) {
            self.statement(scope);
        }
    }

    fn statement(&mut self, scope: &mut Scope) {
        match self.rng.u8(..if scope.room == 0 { 9 } else { 18 }) {
            0 => _ = self.declare(scope),
            1 | 2 if !scope.jumps.is_empty() => {
                self.line(scope, "if $t:");
                let (inner, jump) = (scope.nested(), *self.rng.choice(&scope.jumps).unwrap());
                if self.rng.bool() {
                    self.change(&inner);
                }
                self.line(&inner, jump);
            }
            9..13 => self.branch(scope),
            13..16 if !scope.is_top_level => self.for_loop(scope),
            16 | 17 => self.while_loop(scope),
            _ => self.change(scope),
        }
    }

    fn change(&mut self, scope: &Scope) {
        let pattern = self.rng.choice(&scope.changes).unwrap();
        self.line(scope, pattern);
    }

    fn branch(&mut self, scope: &Scope) {
        let heads: [&[&str]; 4] =
            [&["if $t:"], &["if $t:", "else:"], &["if $t:", "elif $t:"], &["if $t:", "elif $t:", "else:"]];
        for head in self.rng.choice(heads).unwrap() {
            self.line(scope, head);
            self.statements(&mut scope.nested());
        }
    }

    fn loop_body(scope: &Scope, counter: &str) -> Scope {
        let mut inner = scope.nested();
        inner.readable.integers.push(counter.to_owned());
        inner.jumps.extend(["break", "continue"]);
        inner
    }

    fn for_loop(&mut self, scope: &Scope) {
        let counter = self.name("k");
        let mut inner = Self::loop_body(scope, &counter);
        if self.rng.u8(..8) == 0 {
            let second = self.name("k");
            self.line(scope, &format!("for {counter}, {second} in ti.ndrange(2, $i % 3):"));
            inner.readable.integers.push(second);
        } else {
            let range = self.rng.choice(RANGES).unwrap();
            self.line(scope, &format!("for {counter} in {range}:"));
        }
        self.statements(&mut inner);
    }

    fn while_loop(&mut self, scope: &Scope) {
        let counter = self.name("n");
        let mut inner = Self::loop_body(scope, &counter);
        self.line(scope, &format!("{counter} = 0"));
        let test = self.rng.choice(["True", "# < $i % 5", "# < 4 and (# < 1 or $t)"]).unwrap();
        self.line(scope, &format!("while {}:", test.replace('#', &counter)));
        self.line(&inner, &format!("{counter} += 1"));
        if test == "True" {
            self.change(&inner);
            self.line(&inner, &format!("if {counter} > 3 or $t:"));
            self.line(&inner.nested(), "break");
        }
        self.statements(&mut inner);
    }
}
