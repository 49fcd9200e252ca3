//! The host's own structs, which kernels take where they lie.

use std::sync::Arc;

use fajin_script::taichi::data::{self, Record, Shape, StructType};

use crate::{Element, Error, Result, ScalarType};

/// What a buffer or a [`Struct`] may hold: an [`Element`] or a [`Struct`].
///
/// # Safety
/// Only `#[derive(Struct)]` and this crate implement it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read or write a `{Self}`",
    note = "use numbers, arrays of them, or a struct that derives `fajin::Struct`. A flag is a `u8`",
    note = "mark a member `#[fajin(skip)]` to hide it, or `#[fajin(as = [f32; 3])]` if it is a `bytemuck::Pod`"
)]
pub unsafe trait Item: Sized + 'static {
    #[doc(hidden)]
    fn cells(add_axis: &mut impl FnMut(usize, isize)) -> Cells<'static>;
}

// SAFETY: any bits are a number.
unsafe impl<E: Element> Item for E {
    #[inline]
    fn cells(add_axis: &mut impl FnMut(usize, isize)) -> Cells<'static> {
        E::add_axes(add_axis);
        Cells::Numbers(E::SCALAR)
    }
}

/// What each index of a buffer leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum Cells<'a> {
    Numbers(ScalarType),
    Structs(&'a StructLayout),
}

/// A struct of the host's. A slice of them is an ndarray of structs, and a reference to one is a struct.
///
/// A kernel finds the members that its own struct type has by name, and their types must agree. It touches no others.
///
/// ```
/// # use fajin::{Console, Engine, Options};
/// #[derive(fajin::Struct)]
/// #[repr(C)]
/// struct Spark {
///     position: [f32; 3],
///     bounces: u8,
///     #[fajin(skip)]
///     label: String,
/// }
///
/// let mut engine = Engine::new(Options::default(), Console);
/// engine.load("sparks.py", "
/// import taichi as ti
/// Spark = ti.types.struct(bounces=ti.u8, position=ti.math.vec3)
/// @ti.kernel
/// def bounce(sparks: ti.types.ndarray(Spark)):
///     for i in sparks:
///         if sparks[i].position.y < 0:
///             sparks[i].position.y *= -1
///             sparks[i].bounces += ti.u8(1)
/// ")?;
/// let bounce = engine.kernel("bounce")?;
/// let mut sparks = [Spark { position: [0.0, -2.0, 0.0], bounces: 0, label: "first".into() }];
/// engine.call(bounce, (&mut sparks,))?;
/// assert_eq!((sparks[0].position[1], sparks[0].bounces, &*sparks[0].label), (2.0, 1, "first"));
/// # Ok::<(), fajin::Error>(())
/// ```
///
/// | On a member | |
/// |---|---|
/// | `#[fajin(skip)]` | Hides it from kernels, so it may have any type |
/// | `#[fajin(as = [f32; 3])]` | Gives kernels a `bytemuck::Pod`, such as a maths library's vector, as an [`Element`] of the same size |
///
/// A member in which some bits would be invalid is refused:
///
/// ```compile_fail,E0277
/// #[derive(fajin::Struct)]
/// struct Enemy {
///     is_alive: bool,
/// }
/// ```
///
/// # Safety
/// The layout must have the type's size, and each member that it describes must be initialised and take any bits.
pub unsafe trait Struct: Item {
    /// Where its members lie.
    fn layout() -> &'static StructLayout;
}

/// A member of a [`StructLayout`].
#[derive(Clone, Debug)]
pub struct Member<'a> {
    name: &'a str,
    offset: usize,
    cells: Cells<'a>,
    extents: Vec<usize>,
}

impl<'a> Member<'a> {
    /// One that has a Rust type, and starts at the byte `offset`.
    pub fn of<T: Item>(name: &'a str, offset: usize) -> Self {
        let mut extents = Vec::new();
        Self { name, offset, cells: T::cells(&mut |extent, _| extents.push(extent)), extents }
    }

    /// A number if `extents` is empty, and otherwise a packed vector or matrix.
    pub fn numbers(name: &'a str, offset: usize, scalar: ScalarType, extents: &[usize]) -> Self {
        Self { name, offset, cells: Cells::Numbers(scalar), extents: extents.into() }
    }

    /// A struct within the struct.
    pub fn structure(name: &'a str, offset: usize, layout: &'a StructLayout) -> Self {
        Self { name, offset, cells: Cells::Structs(layout), extents: Vec::new() }
    }
}

#[doc(hidden)]
pub fn seen_as<T: bytemuck::Pod, E: Element>(name: &str, offset: usize) -> Member<'_> {
    const { assert!(size_of::<T>() == size_of::<E>(), "the member and the type after `as` differ in size") };
    Member::of::<E>(name, offset)
}

/// The size of a struct, and the names, types and places of the members that kernels may use.
#[derive(Clone)]
pub struct StructLayout {
    size: usize,
    /// With the first byte of each number, vector and matrix, those of inner structs included.
    described: fajin_script::Result<(Arc<Record>, Vec<usize>)>,
}

impl StructLayout {
    /// Members must be aligned, and must neither overlap nor share a name. Otherwise [`Self::check`] gives an error, and
    /// so does each call that is passed such structs.
    pub fn new(size: usize, members: &[Member<'_>]) -> Self {
        Self { size, described: describe(size, members) }
    }

    /// Says why no kernel can take such structs.
    pub fn check(&self) -> Result<()> {
        self.record().map(drop).map_err(Error)
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub(crate) fn record(&self) -> fajin_script::Result<&Arc<Record>> {
        self.described.as_ref().map(|(record, _)| record).map_err(Clone::clone)
    }
}

fn describe(size: usize, members: &[Member<'_>]) -> fajin_script::Result<(Arc<Record>, Vec<usize>)> {
    let (mut typed, mut offsets) = (Vec::<(fajin_script::Name, _)>::new(), Vec::new());
    for &Member { name, offset, cells, ref extents } in members {
        if typed.iter().any(|(earlier, _)| **earlier == *name) {
            fajin_script::bail!(ValueError, "the struct has two members called `{name}`");
        }
        let ty = match cells {
            Cells::Numbers(scalar) => {
                offsets.push(offset);
                data::Type::shaped(Shape::with_extents(extents)?, scalar.inner())
            }
            Cells::Structs(inner) => {
                let (record, inner_offsets) = inner.described.as_ref().map_err(Clone::clone)?;
                offsets.extend(inner_offsets.iter().map(|inner| offset.saturating_add(*inner)));
                data::Type::Struct(record.layout.clone())
            }
        };
        typed.push((name.into(), ty));
    }
    Ok((Record::new(&StructType::new(typed, None)?, &offsets, size, "do not pack the struct")?, offsets))
}

impl PartialEq for StructLayout {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.described, &other.described) {
            (Ok((own, _)), Ok((other, _))) => Arc::ptr_eq(own, other) || own == other,
            _ => false,
        }
    }
}

impl std::fmt::Debug for StructLayout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.record() {
            Ok(record) => write!(f, "{} in {} bytes", data::Type::Struct(record.layout.clone()), self.size),
            Err(error) => f.write_str(error.message()),
        }
    }
}
