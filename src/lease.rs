//! Lends the host's buffers to a program for one call.
//!
//! All of them are views of one foreign tree. If anything still refers to a view when the call ends, the tree is
//! destroyed, so that a later use is an error. Otherwise the tree and the arrays are used again by the next call.

use std::sync::Arc;

use fajin_script::Result;
use fajin_script::python::value::Value;
use fajin_stdlib::numpy::NumpyArray;
use fajin_vm::storage::{Tree, View};

use crate::Buffer;

pub(crate) struct Lender {
    tree: Arc<Tree>,
    /// Between calls their views dangle, but nothing can reach them.
    arrays: Vec<Arc<NumpyArray>>,
    arguments: Vec<Value>,
}

impl Default for Lender {
    fn default() -> Self {
        Self { tree: Tree::foreign(), arrays: Vec::new(), arguments: Vec::new() }
    }
}

impl Lender {
    /// The lease ends before this returns or unwinds, and so before any borrow of `'b` does.
    #[inline]
    pub fn lend<'b, T>(&mut self, work: impl FnOnce(&mut Lease<'_, 'b>) -> T) -> T {
        work(&mut Lease { lender: self, lent: 0, buffers: std::marker::PhantomData })
    }
}

/// The arguments of one call, whose buffers last for `'b`.
pub(crate) struct Lease<'l, 'b> {
    lender: &'l mut Lender,
    lent: usize,
    buffers: std::marker::PhantomData<&'b mut &'b ()>,
}

impl<'b> Lease<'_, 'b> {
    #[inline]
    pub fn view(&self, buffer: &'b Buffer<'_>) -> Result<View> {
        // SAFETY: the tree is foreign, and dropping the lease destroys it if any view of it can still be reached.
        unsafe { buffer.view(&self.lender.tree) }
    }

    #[inline]
    pub fn push(&mut self, argument: Value) {
        self.lender.arguments.push(argument);
    }

    #[inline]
    pub fn push_buffer(&mut self, buffer: &'b Buffer<'_>) -> Result<()> {
        let (array, arrays) = (NumpyArray::from(self.view(buffer)?), &mut self.lender.arrays);
        match arrays.get_mut(self.lent).and_then(Arc::get_mut) {
            Some(spare) => *spare = array,
            None => {
                arrays.truncate(self.lent);
                arrays.push(Arc::new(array));
            }
        }
        self.lender.arguments.push(Value::Object(arrays[self.lent].clone()));
        self.lent += 1;
        Ok(())
    }

    #[inline]
    pub fn arguments(&self) -> &[Value] {
        &self.lender.arguments
    }
}

impl Drop for Lease<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        let Lender { tree, arrays, arguments } = self.lender;
        arguments.clear();
        let is_shared = |array: &Arc<NumpyArray>| Arc::strong_count(array) > 1 || Arc::weak_count(array) > 0;
        if Arc::strong_count(tree) != 1 + arrays.len() || arrays[..self.lent].iter().any(is_shared) {
            _ = std::mem::replace(tree, Tree::foreign()).destroy();
            arrays.clear();
        }
    }
}
