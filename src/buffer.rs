//! The host's memory, as a kernel's argument.

use std::marker::PhantomData;
use std::sync::Arc;

use fajin_script::error;
use fajin_script::taichi::data::Record;
use fajin_vm::Lent;
use fajin_vm::storage::{Tree, View};
use smallvec::SmallVec;

use crate::sealed::Sealed;
use crate::structs::Cells;
use crate::{Item, ScalarType, Struct, StructLayout};

/// The extent of each axis, and its stride in bytes.
type Axes = SmallVec<[(usize, isize); 6]>;

/// A primitive number, or an array of elements, such as `[f32; 3]` for a vector.
pub trait Element: Copy + Sealed + 'static {
    /// The type of its numbers.
    const SCALAR: ScalarType;

    #[doc(hidden)]
    fn add_axes(_add: &mut impl FnMut(usize, isize)) {}
}

macro_rules! elements {
    ($($number:ty => $scalar:ident),*) => {$(
        impl Element for $number {
            const SCALAR: ScalarType = ScalarType::$scalar;
        }
    )*};
}

elements!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64, f32 => F32, f64 => F64);

impl<E: Element, const N: usize> Element for [E; N] {
    const SCALAR: ScalarType = E::SCALAR;

    #[inline]
    fn add_axes(add: &mut impl FnMut(usize, isize)) {
        add(N, size_of::<E>() as isize);
        E::add_axes(add);
    }
}

/// An array in the host's memory, which is lent to one call and never copied.
///
/// It converts from a reference to a slice, a `Vec` or an array of [`Element`]s or [`Struct`]s, and with the `ndarray` feature from
/// that crate's views. A shared reference gives a buffer that no kernel may write. The axes of an element come last, so
/// `&[[f32; 3]]` has the shape `(n, 3)`, which a kernel can take as `n` vectors.
///
/// A buffer that cannot be made as asked is an error of the call that it is passed to.
#[derive(Debug)]
pub struct Buffer<'a> {
    address: *mut u8,
    pub(crate) cells: Cells<'a>,
    pub(crate) axes: Axes,
    is_writable: bool,
    flaw: Option<&'static str>,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Buffer<'a> {
    /// One member of each struct in a slice, for a kernel to read.
    pub fn member<T, E: Item>(items: &'a [T], member: impl Fn(&T) -> &E) -> Self {
        let offsets =
            items.iter().map(|item| (&raw const *member(item)).addr().wrapping_sub((&raw const *item).addr()));
        Self::of_members::<T, E>(items.as_ptr().cast_mut(), items.len(), common_offset(offsets), false)
    }

    /// One member of each struct in a slice, for a kernel to read and write.
    ///
    /// ```
    /// # use fajin::{Buffer, Console, Engine, Options};
    /// struct Vertex {
    ///     position: [f32; 3],
    ///     name: String,
    /// }
    /// let mut vertices = [Vertex { position: [0.0; 3], name: "tip".into() }];
    ///
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.load("lift.py", "
    /// import taichi as ti
    /// @ti.kernel
    /// def lift(positions: ti.types.ndarray(ti.math.vec3)):
    ///     for i in positions:
    ///         positions[i].y += 1
    /// ")?;
    /// let lift = engine.kernel("lift")?;
    /// engine.call(lift, (Buffer::member_mut(&mut vertices, |vertex| &mut vertex.position),))?;
    /// assert_eq!(vertices[0].position, [0.0, 1.0, 0.0]);
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn member_mut<T, E: Item>(items: &'a mut [T], member: impl Fn(&mut T) -> &mut E) -> Self {
        let offset = common_offset(items.iter_mut().map(|item| {
            let start = (&raw const *item).addr();
            (&raw const *member(item)).addr().wrapping_sub(start)
        }));
        Self::of_members::<T, E>(items.as_mut_ptr(), items.len(), offset, true)
    }

    fn of_members<T, E: Item>(first: *mut T, count: usize, offset: Option<usize>, is_writable: bool) -> Self {
        let offset = offset.filter(|offset| count == 0 || offset.saturating_add(size_of::<E>()) <= size_of::<T>());
        let address = first.cast::<u8>().wrapping_add(offset.unwrap_or(0));
        let buffer = Self::of::<E>(address, [(count, size_of::<T>() as isize)], is_writable);
        Self { flaw: offset.is_none().then_some("the member must lie in the same place inside each struct"), ..buffer }
    }

    #[inline]
    fn of<E: Item>(address: *mut u8, outer: impl IntoIterator<Item = (usize, isize)>, is_writable: bool) -> Self {
        let mut axes = Axes::new();
        outer.into_iter().for_each(|axis| axes.push(axis));
        Self {
            address,
            cells: E::cells(&mut |extent, stride| axes.push((extent, stride))),
            axes,
            is_writable,
            flaw: None,
            borrow: PhantomData,
        }
    }

    /// Any strided memory. `strides` are in bytes, and may be negative. A stride of zero makes it read-only.
    ///
    /// # Safety
    /// For `'a`, each index within `shape` must lead from `address` to an initialised number, all within one
    /// allocation. Nothing else may write those numbers during a call that has the buffer, nor read them if it is
    /// writable. Several buffers of one call may overlap, and may point into a [`Pinned`](crate::Pinned) field.
    pub unsafe fn from_raw_parts(
        address: *mut u8,
        scalar: ScalarType,
        shape: &[usize],
        strides: &[isize],
        is_writable: bool,
    ) -> Self {
        Self::strided(address, Cells::Numbers(scalar), shape, strides, is_writable)
    }

    /// The same, for structs that have no Rust type.
    ///
    /// # Safety
    /// As for [`Self::from_raw_parts`], with each index leading to a struct. Any bits must be valid in its members.
    pub unsafe fn from_raw_structs(
        address: *mut u8,
        layout: &'a StructLayout,
        shape: &[usize],
        strides: &[isize],
        is_writable: bool,
    ) -> Self {
        Self::strided(address, Cells::Structs(layout), shape, strides, is_writable)
    }

    fn strided(address: *mut u8, cells: Cells<'a>, shape: &[usize], strides: &[isize], is_writable: bool) -> Self {
        let axes = shape.iter().copied().zip(strides.iter().copied()).collect();
        let flaw = (shape.len() != strides.len()).then_some("it needs one stride for each axis");
        Self { address, cells, axes, is_writable, flaw, borrow: PhantomData }
    }

    /// Splits the first axis into several, the last fastest, as for the rows and columns of an image.
    pub fn with_shape(mut self, shape: &[usize]) -> Self {
        let count = shape.iter().try_fold(1usize, |count, &extent| count.checked_mul(extent));
        if self.axes.first().is_none_or(|&(extent, _)| Some(extent) != count) {
            return Self { flaw: Some("the shape must have as many elements as the buffer"), ..self };
        }
        let (_, mut stride) = self.axes.remove(0);
        for &extent in shape.iter().rev() {
            self.axes.insert(0, (extent, stride));
            stride = stride.wrapping_mul(extent as isize);
        }
        self
    }

    /// For structs, where their members lie.
    #[inline]
    pub(crate) fn record(&self) -> fajin_script::Result<Option<&'a Arc<Record>>> {
        if let Cells::Structs(layout) = self.cells { layout.record().map(Some) } else { Ok(None) }
    }

    /// `None` if it has a flaw.
    #[inline]
    pub(crate) fn lent(&self) -> Option<Lent<'_>> {
        self.flaw.is_none().then_some(Lent { first: self.address, axes: &self.axes, is_writable: self.is_writable })
    }

    /// Makes `view` one of this buffer. For structs its last axis covers their words.
    ///
    /// # Safety
    /// The view's tree must be foreign. The view, and all that are made from it, must be out of use when the buffer's
    /// borrow ends.
    #[inline]
    pub(crate) unsafe fn lend_to(&self, view: &mut View) -> fajin_script::Result<()> {
        // SAFETY: each constructor has borrowed the cells for `'a`, or been promised them, and the caller vouches for the time.
        unsafe { self.describe(view, self.address) }
    }

    /// A view that is laid out as this buffer is, at an address of no memory. Those of two `number`s do not overlap.
    pub(crate) fn stand_in(&self, number: usize) -> fajin_script::Result<View> {
        let tree = Tree::foreign();
        _ = tree.destroy();
        let mut view = View::lent(&tree);
        // SAFETY: the tree has been destroyed, so nothing can reach the address.
        unsafe { self.describe(&mut view, std::ptr::without_provenance_mut((1 << 62) + (number % 4096) * (1 << 48))) }?;
        Ok(view)
    }

    /// # Safety
    /// As for [`View::point_at`].
    #[inline]
    unsafe fn describe(&self, view: &mut View, address: *mut u8) -> fajin_script::Result<()> {
        let refuse = |flaw: &dyn std::fmt::Display| error!(ValueError, "cannot use the buffer: {flaw}");
        if let Some(flaw) = self.flaw {
            return Err(refuse(&flaw));
        }
        let (ty, words) = match self.cells {
            Cells::Numbers(scalar) => (scalar.inner(), None),
            Cells::Structs(layout) => {
                let record = layout.record()?;
                (record.word, Some((record.words, record.word.size() as isize)))
            }
        };
        // SAFETY: the caller's promise is the same.
        unsafe { view.point_at(address, ty, self.axes.iter().copied().chain(words), self.is_writable) }
            .map_err(|error| refuse(&error))
    }
}

impl<'a, S: Struct> From<&'a S> for Buffer<'a> {
    #[inline]
    fn from(one: &'a S) -> Self {
        Self::of::<S>(std::ptr::from_ref(one).cast_mut().cast(), [], false)
    }
}

/// Asking every item is what makes a member safe to lend, whatever the closure does. For a plain member the
/// optimiser removes the loop.
#[inline]
fn common_offset(mut offsets: impl Iterator<Item = usize>) -> Option<usize> {
    let first = offsets.next().unwrap_or(0);
    offsets.all(|offset| offset == first).then_some(first)
}

macro_rules! buffers_from {
    ($([$($generics:tt)*] $container:ty),*) => {$(
        impl<'a, E: Item, $($generics)*> From<&'a $container> for Buffer<'a> {
            #[inline]
            fn from(items: &'a $container) -> Self {
                Self::of::<E>(items.as_ptr().cast_mut().cast(), [(items.len(), size_of::<E>() as isize)], false)
            }
        }

        impl<'a, E: Item, $($generics)*> From<&'a mut $container> for Buffer<'a> {
            #[inline]
            fn from(items: &'a mut $container) -> Self {
                Self::of::<E>(items.as_mut_ptr().cast(), [(items.len(), size_of::<E>() as isize)], true)
            }
        }
    )*};
}

buffers_from!([] [E], [] Vec<E>, [const N: usize] [E; N]);

#[cfg(feature = "ndarray")]
mod ndarray_views {
    use ndarray::{ArrayView, ArrayViewMut, Dimension};

    use super::{Buffer, Item};

    fn axes<'a, E>(shape: &'a [usize], strides: &'a [isize]) -> impl Iterator<Item = (usize, isize)> + 'a {
        shape.iter().zip(strides).map(|(&extent, stride)| (extent, stride.wrapping_mul(size_of::<E>() as isize)))
    }

    impl<'a, E: Item, D: Dimension> From<ArrayView<'a, E, D>> for Buffer<'a> {
        fn from(view: ArrayView<'a, E, D>) -> Self {
            Self::of::<E>(view.as_ptr().cast_mut().cast(), axes::<E>(view.shape(), view.strides()), false)
        }
    }

    impl<'a, E: Item, D: Dimension> From<ArrayViewMut<'a, E, D>> for Buffer<'a> {
        fn from(mut view: ArrayViewMut<'a, E, D>) -> Self {
            Self::of::<E>(view.as_mut_ptr().cast(), axes::<E>(view.shape(), view.strides()), true)
        }
    }
}
