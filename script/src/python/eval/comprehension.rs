//! Comprehensions, which run to their end at once, and generator expressions, which run on demand.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::Frame;
use super::generator::GENERATOR;
use crate::python::value::{BuiltinType, Graph, Holder, Iter, Steps, Value};
use crate::syntax::{Code, Comprehension};
use crate::{Error, Interp, Result, limits};

/// The position of a comprehension: one iterator for each clause that it has entered.
struct Cursor(SmallVec<[Iter; 2]>);

impl Holder for Cursor {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(&self.0);
    }
}

impl Cursor {
    fn start(interp: &mut Interp, frame: &mut Frame, comprehension: &Comprehension) -> Result<Self> {
        Ok(Self(smallvec![interp.eval_iter(frame, &comprehension.clauses[0].iterable)?]))
    }

    /// False at the end.
    fn next_to(
        &mut self,
        interp: &mut Interp,
        frame: &mut Frame,
        comprehension: &Comprehension,
        out: &mut Value,
    ) -> Result<bool> {
        'items: while let Some(innermost) = self.0.len().checked_sub(1) {
            let clause = &comprehension.clauses[innermost];
            if !interp.assign_next(frame, &clause.target, &mut self.0[innermost])? {
                self.0.truncate(innermost);
                continue;
            }
            for condition in &clause.conditions {
                if !interp.test(frame, condition)? {
                    continue 'items;
                }
            }
            match comprehension.clauses.get(self.0.len()) {
                Some(inner) => self.0.push(interp.eval_iter(frame, &inner.iterable)?),
                None => return interp.eval_to(frame, &comprehension.element, out).map(|()| true),
            }
        }
        Ok(false)
    }
}

/// A generator expression.
struct Running {
    cursor: Cursor,
    frame: Frame,
    comprehension: Arc<Comprehension>,
}

impl Holder for Running {
    fn show_parts(&self, graph: &mut Graph) {
        self.cursor.show_parts(graph);
        self.frame.show_parts(graph);
    }
}

impl Steps for Running {
    fn step(&mut self, interp: &mut Interp, out: &mut Value) -> Result<bool> {
        self.cursor.next_to(interp, &mut self.frame, &self.comprehension, out).map_err(Error::leaving_frame)
    }
}

impl Interp {
    pub(super) fn eval_comprehension(
        &mut self,
        frame: &mut Frame,
        comprehension: &Comprehension,
    ) -> Result<Vec<Value>> {
        let mut cursor = Cursor::start(self, frame, comprehension)?;
        // Closures keep the variables of an earlier run.
        comprehension.slots.iter().for_each(|&slot| frame.forget(slot));
        let mut items = Vec::with_capacity(4);
        loop {
            items.resize_with(items.len() + 1, Value::default);
            let last = limits::check_length(items.len() - 1)?;
            if !cursor.next_to(self, frame, comprehension, &mut items[last])? {
                items.truncate(last);
                return Ok(items);
            }
        }
    }

    pub(super) fn make_generator(
        &mut self,
        outer: &mut Frame,
        code: &Arc<Code>,
        comprehension: &Arc<Comprehension>,
    ) -> Result<Value> {
        let cursor = Cursor::start(self, outer, comprehension)?;
        let frame = Frame::new(code, outer.module, &self.capture_cells(outer, code));
        let items = Iter::of_steps(Running { cursor, frame, comprehension: comprehension.clone() });
        static TYPE: BuiltinType = BuiltinType::new("generator", "A generator expression.")
            .with_protocols(BuiltinType::ITERATOR)
            .deriving(&GENERATOR);
        Ok(items.into_value(&TYPE))
    }
}
