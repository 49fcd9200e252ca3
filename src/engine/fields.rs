//! Finding fields, and reaching their memory.

use fajin_script::session::{Data, Path, Reliance};
use fajin_script::taichi::data::{self, Ndarray, array_error};
use fajin_script::{Interp, bail, error};
use fajin_vm::storage::{Pin, ScalarField, StorageError, View};
use smallvec::SmallVec;

use super::enter;
use super::names::Handle;
use crate::bound::Binder;
use crate::{Buffer, Element, Engine, Error, Result, ScalarType, Type};

/// A field, an ndarray or a NumPy array of the program, by name. It stays valid across [`Engine::load`], and when the
/// program destroys the field and gives its name to a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field(pub(super) Handle);

/// What [`Engine::fields`] says of a field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldInfo {
    /// As [`Engine::field`] takes it.
    pub name: String,
    /// The type of each element.
    pub element: Type,
    /// Without the element's axes.
    pub shape: Vec<usize>,
    /// The first element's index.
    pub offset: Vec<i32>,
    /// Whether cells can be inactive.
    pub is_sparse: bool,
}

impl FieldInfo {
    fn of(name: String, data: &Data) -> Self {
        Self {
            name,
            element: Type::of(&data.ty),
            shape: data.shape(),
            offset: data.origin(),
            is_sparse: data.is_sparse(),
        }
    }
}

/// A box of active cells, from [`Engine::for_each_block`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Block<'a, E> {
    /// The index of its first element.
    pub origin: &'a [i32],
    /// Without the element's axes.
    pub shape: &'a [usize],
    /// With the last index fastest.
    pub cells: &'a [E],
}

/// A dense field's memory, which stays where it is for as long as this lives, even if the field or the engine does not.
///
/// It is no longer the field's once that is destroyed, or once a reload changes the other fields of its tree.
pub struct Pinned {
    pin: Pin,
    scalar: ScalarType,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Pinned {
    /// The first number. It must not be used while the engine runs, or while the field is borrowed as a slice.
    pub fn as_ptr(&self) -> *mut u8 {
        self.pin.address()
    }

    /// The type of the numbers.
    pub fn scalar_type(&self) -> ScalarType {
        self.scalar
    }

    /// With the element's axes last.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// In bytes, for each axis of the shape.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }
}

impl Engine {
    /// The fields and arrays that have a name and memory, with the members of structs and the gradients.
    pub fn fields(&mut self) -> Result<Vec<FieldInfo>> {
        Ok(self
            .interp
            .change(Interp::named_data)
            .map_err(Error)?
            .into_iter()
            .map(|(name, data)| FieldInfo::of(name, &data))
            .collect())
    }

    /// Looks up a field or an array by a name such as `x`, `x.grad`, `cloth.x`, `levels[0]` or `particles.mass`.
    pub fn field(&mut self, name: &str) -> Result<Field> {
        let path = Path::parse(name).map_err(Error)?;
        // Its view is made now, so that borrowing it allocates nothing.
        self.interp.change(|interp| interp.use_data(&path)).map_err(Error)?.view();
        Ok(Field(self.names.add(path)))
    }

    /// What it is now.
    pub fn field_info(&self, field: Field) -> Result<FieldInfo> {
        self.with_data(field, |name, data| Ok(FieldInfo::of(name.into(), &data)))
    }

    fn with_data<T>(&self, field: Field, work: impl FnOnce(&str, Data) -> fajin_script::Result<T>) -> Result<T> {
        self.names.path(field.0).and_then(|path| work(path.as_str(), self.interp.data(path)?)).map_err(Error)
    }

    /// Borrows a field that is one packed array, the last index fastest, as those with a `shape` are by default.
    ///
    /// `E` is its number type, or an array of those with its element's size. `u1` is read as `u8`, and `f16` as `u16`.
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options};
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.load("wind.py", "import taichi as ti\nwind = ti.Vector.field(2, ti.f32, shape=(4, 8))")?;
    /// let wind = engine.field("wind")?;
    /// engine.slice_mut::<[f32; 2]>(wind)?[8] = [3.0, 4.0];
    /// assert_eq!(engine.slice::<f32>(wind)?[16..18], [3.0, 4.0]);
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn slice<E: Element>(&self, field: Field) -> Result<&[E]> {
        self.refuse_if_bound(field, false)?;
        // SAFETY: the cells are aligned and any bits are an `E`. The program's globals own them, and nothing can run
        // or change those while the engine is borrowed, but for bound calls, none of which writes them.
        self.packed(field, false).map(|cells| unsafe { &*cells })
    }

    /// As [`Engine::slice`], for writing.
    pub fn slice_mut<E: Element>(&mut self, field: Field) -> Result<&mut [E]> {
        self.refuse_if_bound(field, true)?;
        // SAFETY: as in `slice`, and there can be no other borrow. Any bits are a valid cell.
        self.packed(field, true).map(|cells| unsafe { &mut *cells })
    }

    /// As [`Engine::slice_mut`], for a field that bound calls use. They wait until `work` returns.
    pub fn with_slice<E: Element, T>(&mut self, field: Field, work: impl FnOnce(&mut [E]) -> T) -> Result<T> {
        let (cells, _held) = (self.packed(field, true)?, self.interp.binder.as_ref().map(Binder::hold));
        // SAFETY: as in `slice_mut`, and no bound call runs.
        Ok(work(unsafe { &mut *cells }))
    }

    /// A slice has no guard, so nothing would tell a bound call when it may go on.
    fn refuse_if_bound(&self, field: Field, is_written: bool) -> Result<()> {
        self.with_data(field, |name, data| match data.view().and_then(|view| self.interp.bound_use_of(view.tree())) {
            Some(is_written_by_call) if is_written || is_written_by_call => {
                let verb = if is_written_by_call { "write" } else { "read" };
                Err(error!(
                    RuntimeError,
                    "`{name}` cannot be borrowed, since a bound call may {verb} its tree at any time"
                )
                .with_help("use `with_slice`, or copy it"))
            }
            _ => Ok(()),
        })
    }

    fn packed<E: Element>(&self, field: Field, is_written: bool) -> Result<*mut [E]> {
        self.with_data(field, |name, data| {
            let (view, numbers) = (strided(name, &data, is_written)?, check_element::<E>(name, &data)?);
            if !view.is_packed_from(0) && !view.is_empty() {
                bail!(
                    TypeError,
                    "`{name}` is not packed with its last index fastest, so it can only be copied or pinned"
                );
            }
            self.names.note_use(field.0, Reliance::Strided);
            let first = if view.is_empty() { std::ptr::dangling_mut() } else { Pin::of(view)?.address().cast() };
            Ok(std::ptr::slice_from_raw_parts_mut(first, view.len() / numbers))
        })
    }

    /// Gives the address and the strides of a dense field, for code that is not Rust.
    pub fn pin(&self, field: Field) -> Result<Pinned> {
        self.with_data(field, |name, data| {
            let view = strided(name, &data, true)?;
            self.names.note_use(field.0, Reliance::Strided);
            let strides = view.strides().iter().map(|&stride| stride as isize).collect();
            Ok(Pinned { pin: Pin::of(view)?, scalar: ScalarType::of(view.ty()), shape: view.shape().to_vec(), strides })
        })
    }

    /// Copies a field of any layout into a buffer, and casts its numbers. An inactive cell gives zero.
    ///
    /// The buffer has the field's shape and then its element's, or is packed and has fewer axes.
    pub fn copy_from_field<'a>(&mut self, field: Field, target: impl Into<Buffer<'a>>) -> Result<()> {
        self.copy(field, &target.into(), Interp::copy_out_of_data, Interp::copy_structs_out_of_data)
    }

    /// The reverse of [`Engine::copy_from_field`]. In a sparse field, all but zeros activate their cells.
    pub fn copy_to_field<'a>(&mut self, field: Field, source: impl Into<Buffer<'a>>) -> Result<()> {
        self.copy(field, &source.into(), Interp::copy_into_data, Interp::copy_structs_into_data)
    }

    fn copy(
        &mut self,
        field: Field,
        buffer: &Buffer<'_>,
        copy: fn(&mut Interp, &Data, View) -> fajin_script::Result<()>,
        copy_structs: fn(&mut Interp, &Data, Ndarray) -> fajin_script::Result<()>,
    ) -> Result<()> {
        enter(&mut self.interp, |interp| {
            let path = self.names.path(field.0)?;
            let (name, data) = (path.as_str(), interp.use_data(path)?);
            let record = buffer.record()?;
            let element = match (record, &data.ty) {
                (None, _) => element_of(name, &data)?.1,
                (Some(record), data::Type::Struct(_)) => vec![record.words],
                (Some(_), ty) => bail!(TypeError, "`{name}` holds {}, not structs", Type::of(ty)),
            };
            let wanted = [data.shape(), element].concat();
            self.lender.lend(|lease| {
                let given = lease.view(buffer)?;
                let is_flat = given.shape().len() < wanted.len() || wanted.is_empty();
                match if given.shape() == wanted {
                    Some(given.clone())
                } else {
                    given.reshaped(&wanted).filter(|_| is_flat)
                } {
                    Some(view) if let Some(record) = record => {
                        copy_structs(interp, &data, Ndarray::of_words(view, record))
                    }
                    Some(view) => copy(interp, &data, view),
                    None => {
                        let [wanted, given] =
                            [&wanted, given.shape()].map(|shape| &shape[..shape.len() - record.iter().len()]);
                        bail!(ValueError, "`{name}` has the shape {wanted:?}, but the buffer has {given:?}")
                    }
                }
            })
        })
    }

    /// Visits the active part of a field, in boxes: each is what lies under one cell of its innermost sparse node, or
    /// a stretch of a list. A dense field is one box. `E` is as for [`Engine::slice`].
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options};
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.load("world.py", "
    /// import taichi as ti
    /// rock = ti.field(ti.u8)
    /// ti.root.pointer(ti.ij, 128).dense(ti.ij, 8).place(rock)
    /// rock[17, 2] = 9
    /// ")?;
    /// let rock = engine.field("rock")?;
    /// let mut blocks = Vec::new();
    /// engine.for_each_block::<u8>(rock, |block| blocks.push((block.origin.to_vec(), block.cells[8 + 2])))?;
    /// assert_eq!(blocks, [(vec![16, 0], 9)]);
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn for_each_block<E: Element>(&self, field: Field, mut visit: impl FnMut(Block<'_, E>)) -> Result<()> {
        self.with_data(field, |name, data| {
            let (numbers, leaves) = (check_element::<E>(name, &data)?, in_blocks(name, &data)?);
            self.names.note_use(field.0, Reliance::Typed);
            let _held = self.interp.hold_for_reading(leaves.iter().map(ScalarField::tree));
            Ok(ScalarField::each_block(leaves, &mut |block| {
                let count = block.shape.iter().product::<usize>() * leaves.len() / numbers;
                // SAFETY: the block has this many aligned cells, which nothing can change while the engine is borrowed.
                let cells = unsafe { std::slice::from_raw_parts(block.cells.cast(), count) };
                visit(Block { origin: block.origin, shape: block.shape, cells })
            })?)
        })
    }

    /// Activates one block and sets its cells. `origin` and `cells` are as [`Engine::for_each_block`] gives them.
    ///
    /// Of a list, a block may be cut short. The list grows to the block's end, and never shrinks.
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options};
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.load("world.py", "
    /// import taichi as ti
    /// rock = ti.field(ti.u8)
    /// ti.root.pointer(ti.ij, 128).dense(ti.ij, 8).place(rock)
    /// ")?;
    /// let rock = engine.field("rock")?;
    /// engine.write_block(rock, &[16, 0], &[9u8; 64])?;
    /// engine.for_each_block::<u8>(rock, |block| assert_eq!((block.origin, block.cells[10]), (&[16, 0][..], 9)))?;
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn write_block<E: Element>(&mut self, field: Field, origin: &[i32], cells: &[E]) -> Result<()> {
        // SAFETY: an element is a number or an array of numbers, so it has no padding.
        let bytes = unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), size_of_val(cells)) };
        self.write_bytes_of_block(field, origin, bytes, check_element::<E>)
    }

    fn write_bytes_of_block(
        &mut self,
        field: Field,
        origin: &[i32],
        cells: &[u8],
        check: fn(&str, &Data) -> fajin_script::Result<usize>,
    ) -> Result<()> {
        self.interp.enter_for_cells(|interp| {
            let path = self.names.path(field.0)?;
            let (name, data) = (path.as_str(), interp.use_data(path)?);
            self.names.note_use(field.0, Reliance::Typed);
            check(name, &data).and_then(|_| write_block(name, in_blocks(name, &data)?, origin, cells))
        })
    }

    /// Frees the tree that holds a field, with all its other fields. Any later use of those is an error.
    pub fn destroy(&mut self, field: Field) -> Result<()> {
        self.with_data(field, |_, data| Ok(data)).map(|data| self.interp.change(|interp| interp.destroy_data(&data)))
    }
}

/// The scalars of a field's element.
fn in_blocks<'a>(name: &str, data: &'a Data) -> fajin_script::Result<&'a [ScalarField]> {
    let leaves = data.leaves();
    if leaves.iter().any(|leaf| leaf.packing().is_some()) {
        bail!(TypeError, "`{name}` is quantised, so its blocks hold only packed bits: copy it instead");
    } else if leaves.is_empty() || !leaves[1..].iter().all(|leaf| leaf.is_laid_out_like(&leaves[0])) {
        bail!(TypeError, "`{name}` has no blocks: it is an array, or its components lie in different nodes");
    }
    Ok(leaves)
}

fn write_block(name: &str, leaves: &[ScalarField], origin: &[i32], cells: &[u8]) -> fajin_script::Result<()> {
    let (first, index) = (&leaves[0], SmallVec::<[i64; 6]>::from_iter(origin.iter().map(|&index| index.into())));
    let Some((mut shape, list_axis)) = first.block_at(&index) else {
        let (shape, offset) = (first.shape(), first.origin());
        let block = first.block_at(&Vec::from_iter(offset.iter().map(|&index| index.into()))).unwrap_or_default().0;
        bail!(
            ValueError,
            "no block of `{name}` starts at {origin:?}: it has the shape {shape:?} at the offset {offset:?}, in blocks of {block:?}"
        )
    };
    let numbers = |shape: &[u32]| shape.iter().fold(leaves.len(), |count, &extent| count * extent as usize);
    let (whole, given) = (shape.clone(), cells.len() / first.ty().size());
    if let Some(axis) = list_axis {
        shape[axis] = (given / (numbers(&whole) / whole[axis] as usize)).clamp(1, whole[axis] as usize) as u32;
    }
    if given != numbers(&shape) {
        bail!(
            ValueError,
            "a block of `{name}` has the shape {whole:?}, which takes {} numbers, not {given}",
            numbers(&whole)
        );
    }
    ScalarField::write_block(leaves, &index, &shape, cells)
        .map_err(|error| error!(TaichiRuntimeError, "cannot write a block of `{name}`: {error}"))
}

fn element_of(name: &str, data: &Data) -> fajin_script::Result<(fajin_vm::ScalarType, Vec<usize>)> {
    match &data.ty {
        data::Type::Scalar(scalar) => Ok((*scalar, Vec::new())),
        data::Type::Matrix(shape, scalar) => Ok((*scalar, shape.extents().to_vec())),
        data::Type::Struct(layout) => Err(holds_structs(name, layout)),
    }
}

fn holds_structs(name: &str, layout: &data::StructType) -> fajin_script::Error {
    error!(TypeError, "`{name}` holds structs: take its members one by one, as in `{name}.{}`", layout.members[0].0)
}

/// Gives the count of numbers in an `E`.
fn check_element<E: Element>(name: &str, data: &Data) -> fajin_script::Result<usize> {
    let (scalar, count) = match &data.ty {
        data::Type::Scalar(scalar) => (*scalar, 1),
        data::Type::Matrix(shape, scalar) => (*scalar, shape.count()),
        data::Type::Struct(layout) => return Err(holds_structs(name, layout)),
    };
    let stored_as = match ScalarType::of(scalar) {
        ScalarType::U1 => ScalarType::U8,
        ScalarType::F16 => ScalarType::U16,
        other => other,
    };
    let numbers = size_of::<E>() / E::SCALAR.size();
    if E::SCALAR != stored_as || (numbers != 1 && numbers != count) {
        bail!(TypeError, "`{name}` holds {}, not `{}`", Type::of(&data.ty), std::any::type_name::<E>());
    }
    Ok(numbers)
}

fn strided<'a>(name: &str, data: &'a Data, is_written: bool) -> fajin_script::Result<&'a View> {
    match (data.view(), &data.ty) {
        (Some(view), _) if is_written && view.is_read_only() => Err(array_error(StorageError::ReadOnly)),
        (Some(view), _) => Ok(view),
        (None, data::Type::Struct(layout)) => Err(holds_structs(name, layout)),
        (None, _) => {
            bail!(TypeError, "`{name}` is sparse, blocked or quantised, so strides cannot describe it: copy it instead")
        }
    }
}
