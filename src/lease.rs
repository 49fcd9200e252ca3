//! Lends the host's buffers to a program for one call.
//!
//! All of them are views of one foreign tree. If anything still refers to a view when the call ends, the tree is
//! destroyed, so that a later use is an error. Otherwise the tree and the arrays are used again by the next call.

use std::sync::Arc;

use fajin_script::Result;
use fajin_script::python::value::{Object, Value};
use fajin_script::taichi::data::Ndarray;
use fajin_stdlib::numpy::NumpyArray;
use fajin_vm::storage::{Tree, View};

use crate::Buffer;

pub(crate) struct Lender {
    tree: Arc<Tree>,
    /// Between calls their views dangle, but nothing can reach them.
    arrays: Vec<Arc<NumpyArray>>,
    struct_arrays: Vec<Arc<Ndarray>>,
    arguments: Vec<Value>,
}

impl Default for Lender {
    fn default() -> Self {
        Self { tree: Tree::foreign(), arrays: Vec::new(), struct_arrays: Vec::new(), arguments: Vec::new() }
    }
}

impl Lender {
    /// The lease ends before this returns or unwinds, and so before any borrow of `'b` does.
    #[inline]
    pub fn lend<'b, T>(&mut self, work: impl FnOnce(&mut Lease<'_, 'b>) -> T) -> T {
        work(&mut Lease { lender: self, lent: 0, structs_lent: 0, buffers: std::marker::PhantomData })
    }
}

/// The arguments of one call, whose buffers last for `'b`.
pub(crate) struct Lease<'l, 'b> {
    lender: &'l mut Lender,
    lent: usize,
    structs_lent: usize,
    buffers: std::marker::PhantomData<&'b mut &'b ()>,
}

impl<'b> Lease<'_, 'b> {
    #[inline]
    pub fn view(&self, buffer: &'b Buffer<'_>) -> Result<View> {
        let mut view = View::lent(&self.lender.tree);
        // SAFETY: the tree is foreign, and dropping the lease destroys it if any view of it can still be reached.
        unsafe { buffer.lend_to(&mut view) }.map(|()| view)
    }

    #[inline]
    pub fn push(&mut self, argument: Value) {
        self.lender.arguments.push(argument);
    }

    #[inline]
    pub fn push_buffer(&mut self, buffer: &'b Buffer<'_>) -> Result<()> {
        let (view, Lender { arrays, struct_arrays, arguments, .. }) = (self.view(buffer)?, &mut *self.lender);
        arguments.push(Value::Object(match buffer.record()? {
            None => next(arrays, &mut self.lent, view, NumpyArray::from, |spare, view| *spare = view.into()),
            Some(record) => next(
                struct_arrays,
                &mut self.structs_lent,
                view,
                |words| Ndarray::of_words(words, record),
                |spare, words| spare.set_words(words, record),
            ),
        }));
        Ok(())
    }

    #[inline]
    pub fn arguments(&self) -> &[Value] {
        &self.lender.arguments
    }
}

/// The next of the spare arrays, set to a view.
#[inline]
fn next<A: Object>(
    arrays: &mut Vec<Arc<A>>,
    lent: &mut usize,
    view: View,
    make: impl FnOnce(View) -> A,
    set: impl FnOnce(&mut A, View),
) -> Arc<dyn Object> {
    match arrays.get_mut(*lent).and_then(Arc::get_mut) {
        Some(spare) => set(spare, view),
        None => {
            arrays.truncate(*lent);
            arrays.push(Arc::new(make(view)));
        }
    }
    *lent += 1;
    arrays[*lent - 1].clone()
}

#[inline]
fn is_shared<A>(array: &Arc<A>) -> bool {
    Arc::strong_count(array) > 1 || Arc::weak_count(array) > 0
}

impl Drop for Lease<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        let Lender { tree, arrays, struct_arrays, arguments } = self.lender;
        arguments.clear();
        if Arc::strong_count(tree) != 1 + arrays.len() + struct_arrays.len()
            || arrays[..self.lent].iter().any(is_shared)
            || struct_arrays[..self.structs_lent].iter().any(|array| is_shared(array) || array.is_view_shared())
        {
            _ = std::mem::replace(tree, Tree::foreign()).destroy();
            arrays.clear();
            struct_arrays.clear();
        }
    }
}
