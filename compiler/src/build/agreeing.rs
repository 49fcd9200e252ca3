//! Builds a walk with a stack so that the lanes keep together.
//!
//! Each trip is made only by the lanes whose stacks are highest, while the others wait for them to come back. Neighbours
//! mostly take the same path, so those have the same entry on top, and what they load for it is one scalar.

use fajin_vm::bytecode::{Op, Ty};

use super::{Flow, Walk};
use crate::ir::{Id, Kind, Shape};
use crate::staged::{Label, Local, Value};

impl Walk<'_, '_> {
    /// The greatest that any lane has of a value, and whether this lane has it.
    fn greatest(&mut self, value: Id) -> (Id, Id) {
        let greatest = self.graph.pin(Kind::Greatest, Ty::I32, &[value]);
        (greatest, self.graph.compute(Op::EqI32, &[value, greatest]))
    }

    /// Builds the body of a loop that assigns `locals`.
    pub(super) fn highest_first(&mut self, height: Local, locals: &[Local]) -> Flow {
        let own = self.current(height);
        let (greatest, is_highest) = self.greatest(own);
        let trip = |walk: &mut Self| {
            walk.locals[height.0 as usize] = Some(greatest);
            walk.region()
        };
        self.choose(is_highest, locals, trip, |_| Flow::Continues)
    }

    /// Builds the rest of a region of the construct `around`, for the lanes with one value of `top` after another.
    pub(super) fn for_each_top(&mut self, top: Value, around: Label) -> Flow {
        self.release_stores();
        let (locals, turns) = (self.assigned(around), self.graph.open(Shape::Loop, self.site));
        let (greatest, is_its_turn) = self.greatest(self.value(top));
        let rest = |walk: &mut Self| {
            walk.define(top, &[greatest]);
            if walk.steps() == Flow::Continues {
                walk.release_stores();
                walk.exit_with(turns, locals);
            }
            Flow::Left
        };
        self.choose(is_its_turn, &[], rest, |_| Flow::Continues);
        self.graph.repeat(turns, &[]);
        self.close(turns, &[], locals)
    }
}
