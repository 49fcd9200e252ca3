//! The variables of one call.

use std::sync::Arc;

use parking_lot::Mutex;

use super::ModuleId;
use super::generator::Pause;
use crate::python::value::{Cell, Graph, Holder, Scratch, Value};
use crate::source::Span;
use crate::syntax::Code;
use crate::{Error, Result};

pub struct Frame {
    pub code: Arc<Code>,
    pub module: ModuleId,
    /// Whether the code is a kernel's or a func's, where names follow the kernel language's rules.
    pub is_kernel: bool,
    /// Whether a class statement changes the class that has its name, if there is one like it.
    pub(crate) redefines: bool,
    /// Where a generator stopped, innermost first. It is empty while statements run.
    pub(super) pauses: Vec<Pause>,
    /// What a `return` or a `yield` gives, until the caller takes it.
    pub(super) outcome: Scratch,
    slots: Vec<Binding>,
}

/// The memory of a frame that has ended, with every variable unassigned.
#[derive(Default)]
pub(super) struct Slots(Vec<Binding>);

/// A variable moves into a cell when a closure first captures it.
enum Binding {
    Own(Option<Value>),
    Shared(Cell),
}

impl Holder for Frame {
    fn show_parts(&self, graph: &mut Graph) {
        for binding in &self.slots {
            match binding {
                Binding::Own(value) => graph.show(value),
                Binding::Shared(cell) => graph.show([cell]),
            }
        }
        graph.show(&self.pauses);
    }
}

impl Frame {
    pub fn new(code: &Arc<Code>, module: ModuleId, cells: &[Cell]) -> Self {
        Self::reusing(Slots::default(), code, module, cells)
    }

    #[inline(always)]
    pub(super) fn reusing(Slots(mut slots): Slots, code: &Arc<Code>, module: ModuleId, cells: &[Cell]) -> Self {
        if slots.len() < code.slot_count as usize {
            slots.resize_with(code.slot_count as usize, || Binding::Own(None));
        }
        for (capture, cell) in code.captures.iter().zip(cells) {
            let unassigned = &mut slots[capture.inner as usize];
            std::mem::forget(std::mem::replace(unassigned, Binding::Shared(cell.clone())));
        }
        Self {
            code: code.clone(),
            module,
            is_kernel: false,
            redefines: false,
            pauses: Vec::new(),
            outcome: Scratch::default(),
            slots,
        }
    }

    /// Ends its variables, and gives their memory.
    #[inline(always)]
    pub(super) fn end(&mut self) -> Slots {
        for binding in &mut self.slots[..self.code.slot_count as usize] {
            match binding {
                Binding::Own(None) => {}
                Binding::Own(Some(value)) => {
                    value.release();
                    std::mem::forget(std::mem::replace(binding, Binding::Own(None)));
                }
                Binding::Shared(_) => *binding = Binding::Own(None),
            }
        }
        Slots(std::mem::take(&mut self.slots))
    }

    #[inline(always)]
    pub(super) fn with_slot<T>(&self, slot: u32, read: impl FnOnce(&Value) -> T) -> Option<T> {
        match &self.slots[slot as usize] {
            Binding::Own(value) => value.as_ref().map(read),
            Binding::Shared(cell) => cell.lock().as_ref().map(read),
        }
    }

    /// None for a variable that is in a cell.
    #[inline(always)]
    pub(super) fn unshared_mut(&mut self, slot: u32) -> Option<&mut Option<Value>> {
        if let Binding::Own(value) = &mut self.slots[slot as usize] { Some(value) } else { None }
    }

    /// The place of a parameter of a new frame.
    #[inline(always)]
    pub(super) fn parameter(&mut self, position: usize) -> &mut Value {
        let binding = &mut self.slots[position];
        std::mem::forget(std::mem::replace(binding, Binding::Own(Some(Value::None))));
        let Binding::Own(Some(value)) = binding else { unreachable!("it has just been set") };
        value
    }

    #[inline]
    pub fn get(&self, slot: u32) -> Option<Value> {
        match &self.slots[slot as usize] {
            Binding::Own(value) => value.clone(),
            Binding::Shared(cell) => cell.lock().clone(),
        }
    }

    /// None also for a variable that is in a cell.
    #[inline]
    pub fn unshared(&self, slot: u32) -> Option<&Value> {
        if let Some(Binding::Own(Some(value))) = self.slots.get(slot as usize) { Some(value) } else { None }
    }

    /// None for a variable that no closure shares.
    pub fn cell(&self, slot: u32) -> Option<&Cell> {
        if let Binding::Shared(cell) = &self.slots[slot as usize] { Some(cell) } else { None }
    }

    /// Returns what the variable held before.
    #[inline]
    pub fn replace(&mut self, slot: u32, value: Option<Value>) -> Option<Value> {
        match &mut self.slots[slot as usize] {
            Binding::Own(own) => std::mem::replace(own, value),
            Binding::Shared(cell) => std::mem::replace(&mut cell.lock(), value),
        }
    }

    /// Makes the slot a new, unassigned variable. Closures keep the old one.
    pub fn forget(&mut self, slot: u32) {
        self.slots[slot as usize] = Binding::Own(None);
    }

    /// The cells that a closure over `inner` shares with this frame.
    pub fn capture(&mut self, inner: &Code) -> Vec<Cell> {
        let share = |binding: &mut Binding| match binding {
            Binding::Shared(cell) => cell.clone(),
            Binding::Own(value) => {
                let cell = Arc::new(Mutex::new(value.take()));
                *binding = Binding::Shared(cell.clone());
                cell
            }
        };
        inner.captures.iter().map(|capture| share(&mut self.slots[capture.outer as usize])).collect()
    }

    /// Says where in this frame an error happened, unless something inside the span already has.
    #[inline(always)]
    pub fn locate<T>(&self, span: Span, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.located(span, error))
    }

    #[cold]
    fn located(&self, span: Span, error: Error) -> Error {
        error.at(|| self.code.locate(span))
    }
}
