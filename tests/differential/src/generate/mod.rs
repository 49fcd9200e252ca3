//! Stages a random kernel, and writes it out as source for a reader.
//!
//! Every kernel has one right answer. To that end each parallel loop gives each buffer and each outer variable a
//! [`Role`]. Iterations that race run on one thread unless the kernel is deterministic, and only then may the order of
//! their atomics show.

mod accesses;
mod buffers;
mod chains;
mod compaction;
mod expressions;
mod functions;
mod loops;
mod numbers;
mod packing;
mod statements;

use buffers::Buffer;
use fajin_compiler::{Aliasing, Builder, Label, Local, Options, Staged, Value};
use fajin_vm::ScalarType::{self, *};
use fajin_vm::bytecode::AtomicOp;
use functions::Callee;
use numbers::{Flavour, literal};

use crate::choices::Choices;
use crate::world::World;

pub struct Case {
    pub staged: Staged,
    pub world: World,
    pub source: String,
    /// The types of what each site prints.
    pub printed: Vec<Vec<ScalarType>>,
    /// How many of the last results are rounded sums, which depend on the size of a chunk.
    pub rounded_sums: usize,
    /// Whether its answer depends on the order of colliding writes, which is ascending on one thread.
    pub needs_one_thread: bool,
}

/// A value with its source.
#[derive(Clone)]
struct Term {
    value: Value,
    text: String,
}

/// What the code in hand may do with a buffer or a variable.
#[derive(Clone, PartialEq)]
enum Role {
    /// Anything: no other iteration can see it.
    Free,
    /// Anything, in a loop that must then run in order.
    Raced,
    /// The same, but for atomics, whose order is free unless the kernel is deterministic. They have this op, if any.
    Ordered(Option<AtomicOp>),
    Read,
    /// Anything, at cells that no other iteration has. Each of the loop's indices has an axis, a factor and an offset.
    Own(Vec<(usize, i32, i32)>),
    /// Updates whose order cannot show.
    Combine(AtomicOp),
    /// One colliding write, outside any inner loop.
    Once,
    Unused,
}

impl Role {
    fn reads(&self) -> bool {
        matches!(self, Self::Free | Self::Raced | Self::Ordered(_) | Self::Read | Self::Own(_))
    }

    /// The one op that its atomics may have, if the old values must not be used either.
    fn only_op(&self) -> Option<AtomicOp> {
        if let Self::Combine(op) | Self::Ordered(Some(op)) = self { Some(*op) } else { None }
    }
}

#[derive(Clone)]
struct Variable {
    name: String,
    local: Local,
    ty: ScalarType,
    role: Role,
    /// See [`Buffer::is_tally`].
    is_tally: bool,
}

/// What the code in hand can name.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    parameters: Vec<Term>,
    /// Those of the enclosing parallel loop come first.
    indices: Vec<Term>,
    /// How many indices the enclosing parallel loop has.
    parallel_rank: usize,
    /// Where `break` and `continue` may go, with their source.
    exits: Vec<(Label, String)>,
    in_inner_loop: bool,
    depth: usize,
    /// The top of the tape.
    tape: Option<Local>,
    /// Variables are added to this as their block ends. Without it they are printed.
    digest: Option<Local>,
    rounded_sums: Vec<Variable>,
}

struct Generator<'a> {
    choices: &'a mut Choices,
    builder: Builder,
    options: Options,
    world: World,
    buffers: Vec<Buffer>,
    /// For each buffer.
    roles: Vec<Role>,
    functions: Vec<Callee>,
    scope: Scope,
    /// The types that this kernel mostly uses, so that its values meet.
    palette: Vec<ScalarType>,
    /// The shape that its buffers and loops mostly have.
    shape: Vec<i32>,
    statements_left: usize,
    names: usize,
    lines: Vec<String>,
    indent: usize,
    printed: Vec<Vec<ScalarType>>,
    needs_one_thread: bool,
}

pub fn generate(choices: &mut Choices) -> Case {
    let options = Options {
        fast_math: choices.one_in(2),
        strict: choices.one_in(30),
        aliasing: if choices.one_in(4) { choices.pick(&[Aliasing::Partial, Aliasing::Exact]) } else { Aliasing::None },
        deterministic: choices.one_in(3),
        is_eager: !choices.one_in(3),
    };
    let palette =
        vec![choices.pick(&[I32, F32, F32, F64]), choices.pick(&ScalarType::ALL), choices.pick(&ScalarType::ALL)];
    let generator = Generator {
        choices,
        builder: Builder::new(options),
        options,
        world: World::default(),
        buffers: Vec::new(),
        roles: Vec::new(),
        functions: Vec::new(),
        scope: Scope::default(),
        palette,
        shape: Vec::new(),
        statements_left: 0,
        names: 0,
        lines: vec![format!("# {options:?}")],
        indent: 0,
        printed: Vec::new(),
        needs_one_thread: false,
    };
    generator.kernel()
}

impl Generator<'_> {
    fn kernel(mut self) -> Case {
        self.shape = self.any_shape();
        self.buffer();
        self.repeat(4, 4, Self::buffer);
        self.roles = vec![Role::Free; self.buffers.len()];
        self.repeat(2, 0, Self::function);

        self.line("@ti.kernel".into());
        self.line("def kernel():".into());
        self.indent += 1;
        self.repeat(3, 3, |this| {
            let (ty, flavour) = (this.any_type(), this.choices.pick(&Flavour::ALL));
            let argument = flavour.draw(ty, &mut this.choices.rng());
            let parameter = this.parameter(argument);
            this.scope.parameters.push(parameter);
        });
        let digest = self.hidden_variable("digest", U32);
        self.scope.digest = Some(digest.local);
        self.scope.tape = Some(self.zeroed_local(I32));
        self.repeat(2, 0, |this| {
            let (ty, name) = (this.choices.pick(&[F32, F64]), this.name("sum"));
            let sum = this.hidden_variable(&name, ty);
            this.scope.rounded_sums.push(sum);
        });
        self.repeat(4, 3, Self::declare);
        self.repeat(2, 1, Self::stretch);
        self.span(Self::stretch);

        let returned = [&self.scope.variables[..], &[digest], &self.scope.rounded_sums].concat();
        let results: Vec<_> = returned.iter().map(|variable| self.read(variable)).collect();
        self.line(format!("return {}", listed(&results)));
        Case {
            staged: self.builder.finish(&values(&results)).expect("no value escapes"),
            world: self.world,
            source: self.lines.join("\n"),
            printed: self.printed,
            rounded_sums: self.scope.rounded_sums.len(),
            needs_one_thread: self.needs_one_thread,
        }
    }

    /// A piece of the kernel's top level.
    fn stretch(&mut self) {
        self.statements_left = 12;
        match self.choices.below(12) {
            0..6 => self.parallel_loop(),
            6 | 7 => self.chain(),
            8 => self.compaction(),
            _ => self.repeat(5, 8, Self::statement),
        }
    }

    /// Marks the choices that `part` makes as belonging together.
    fn span<T>(&mut self, part: impl FnOnce(&mut Self) -> T) -> T {
        let (number, start) = (self.choices.spans.len(), self.choices.made.len());
        self.choices.spans.push(start..start);
        let made = part(self);
        self.choices.spans[number].end = self.choices.made.len();
        made
    }

    /// Makes up to `most` parts. The odds of each further one are `eagerness + 1` to 3.
    fn repeat(&mut self, most: usize, eagerness: usize, mut part: impl FnMut(&mut Self)) {
        for _ in 0..most {
            if self.span(|this| (this.choices.below(eagerness + 4) >= 3).then(|| part(this))).is_none() {
                break;
            }
        }
    }

    fn any_type(&mut self) -> ScalarType {
        if self.choices.one_in(6) { self.choices.pick(&ScalarType::ALL) } else { self.choices.pick(&self.palette) }
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, text: String) {
        self.lines.push("    ".repeat(self.indent) + &text);
    }

    fn parameter(&mut self, argument: fajin_vm::Scalar) -> Term {
        let text = self.name("p");
        self.line(format!("{text} = {}  # an argument", literal(argument)));
        self.world.scalars.push(argument);
        Term { value: self.builder.parameter(argument.ty()), text }
    }

    fn zeroed_local(&mut self, ty: ScalarType) -> Local {
        let zero = self.builder.int(ty, 0);
        self.builder.local(zero)
    }

    /// One that random statements do not see.
    fn hidden_variable(&mut self, name: &str, ty: ScalarType) -> Variable {
        self.line(format!("{name} = ti.{ty}(0)"));
        Variable { name: name.into(), local: self.zeroed_local(ty), ty, role: Role::Free, is_tally: false }
    }
}

fn values(terms: &[Term]) -> Vec<Value> {
    terms.iter().map(|term| term.value).collect()
}

fn listed(terms: &[Term]) -> String {
    terms.iter().map(|term| &*term.text).collect::<Vec<_>>().join(", ")
}
