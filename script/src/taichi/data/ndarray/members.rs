//! The members of an array of structs, each as an array, and the copies that go member by member.

use std::sync::Arc;

use fajin_vm::storage::View;

use super::field_cells::shape_of;
use super::transfer::{Inactive, copy_with, to_numpy};
use super::{ArrayKind, Names, Ndarray, Record};
use crate::python::value::{Args, Dict, Key, Value};
use crate::source::Name;
use crate::taichi::data::{Field, StructType, Type};
use crate::{ErrorKind, Interp, Result, bail, error};

impl Ndarray {
    /// An array of structs over another's memory. The last axis of `bytes` covers one struct, and `offsets` has the
    /// first byte of each scalar and matrix, with those of inner structs in their places.
    pub fn of_structs(bytes: &View, layout: &Arc<StructType>, offsets: &[usize]) -> Result<Self> {
        let rank = bytes.shape().len() - 1;
        let how_to_align = "make a NumPy type with `np.dtype([...], align=True)`";
        let record = Record::new(layout, offsets, bytes.shape()[rank] * bytes.ty().size(), how_to_align)?;
        let Some(words) = bytes.reinterpreted(record.word).filter(|words| words.is_packed_from(rank)) else {
            bail!(ValueError, "the structs are not aligned to {} bytes", record.word.size());
        };
        Ok(Self::of_words(words, &record))
    }

    /// The last axis of `words` must be the record's words.
    pub fn of_words(words: View, record: &Arc<Record>) -> Self {
        let kind = kind_over(&words, record);
        Self::plain(Arc::new(words), kind)
    }

    /// Makes it what [`Self::of_words`] would give, and allocates nothing if its view is not shared.
    pub fn set_words(&mut self, words: View, record: &Arc<Record>) {
        self.kind = kind_over(&words, record);
        *Arc::make_mut(&mut self.view) = words;
    }

    /// Whether an element, another array or a kernel refers to its view.
    pub fn is_view_shared(&self) -> bool {
        Arc::strong_count(&self.view) > 1 || Arc::weak_count(&self.view) > 0
    }

    /// A view of one member of each struct. None if there is no such member, or it has no cells.
    pub(crate) fn member(&self, name: &str) -> Option<Self> {
        let record = self.kind.record.as_ref()?;
        let (_, ty, leaves) = record.layout.member(name).filter(|(.., leaves)| !leaves.is_empty())?;
        let names = self.kind.names.clone();
        let mut member = if let Type::Struct(layout) = ty {
            let (inner, narrowed) = record.inner(layout, leaves);
            self.with_view(narrowed, ArrayKind::of_records(inner, names))
        } else {
            let kind = ArrayKind::new(ty, names).ok()?;
            let extents = kind.element_extents();
            self.with_view(|view| record.cells_from(view, leaves.start, leaves.len()).split_last(&extents), kind)
        };
        if !ty.is_real() {
            member.derivatives = [None, None];
        }
        Some(member)
    }

    /// For an array of structs, a view of each leaf.
    pub(crate) fn struct_leaf_views(&self) -> Option<Vec<View>> {
        self.kind.record.as_ref().map(|record| record.leaf_views(&self.view))
    }

    /// For an array of structs, its memory, with a last axis that covers one struct.
    pub fn struct_words(&self) -> Option<&View> {
        self.structs().map(|(words, _)| words)
    }

    pub(crate) fn structs(&self) -> Option<(&View, &Record)> {
        self.kind.record.as_deref().map(|record| (&*self.view, record))
    }
}

fn kind_over(words: &View, record: &Arc<Record>) -> ArrayKind {
    let rank = words.shape().len() - 1;
    assert!(words.ty() == record.word && words.shape()[rank] == record.words && words.is_packed_from(rank));
    ArrayKind::of_records(record.clone(), Names::unnamed(rank))
}

/// For a field or an ndarray of structs, each member as a field or an ndarray.
pub(crate) fn members_of(value: &Value) -> Option<Vec<(Name, Value)>> {
    if let Some(field) = value.downcast::<Field>() {
        return matches!(field.ty, Type::Struct(_)).then(|| field.members.clone());
    }
    let array = value.downcast::<Ndarray>()?;
    let member = |(name, _): &(Name, _)| Some((name.clone(), Value::object(array.member(name)?)));
    Some(array.kind.record.as_ref()?.layout.members.iter().filter_map(member).collect())
}

/// A dict with what `to_numpy` gives for each.
pub(super) fn members_to_numpy(interp: &mut Interp, members: &[(Name, Value)], options: Args) -> Result<Value> {
    let ([], [dtype]) = options.bind([], ["dtype"])?;
    let keywords = Vec::from_iter(dtype.map(|dtype| ("dtype".into(), dtype.clone())));
    let mut arrays = Dict::default();
    for (name, member) in members {
        let args = Args { positional: std::slice::from_ref(member), keywords: &keywords, ..options };
        arrays.insert(Key::from(&**name), interp.deeper(|interp| to_numpy(interp, args))?);
    }
    Ok(arrays.into())
}

/// From structs, or from anything that gives an array for a member's name, as a dict or an array of records does.
pub(super) fn copy_members(
    interp: &mut Interp,
    target: &Value,
    members: &[(Name, Value)],
    source: &Value,
    inactive: Inactive,
) -> Result<()> {
    let given = members_of(source);
    let mut part = |name: &str| match &given {
        Some(given) => Ok(given.iter().find(|(own, _)| **own == *name).map(|(_, part)| part.clone())),
        None if !matches!(source, Value::Dict(_) | Value::Instance(_)) && !source.is_foreign() => {
            Err(source.expected("a field or an ndarray of structs, or a dict with an array for each member"))
        }
        None => match interp.item(source, &name.into()) {
            Err(error) if error.kind() == ErrorKind::KeyError => Ok(None),
            found => found.map(Some),
        },
    };
    let whole = target.downcast::<Field>().map_or("the array".into(), |field| format!("`{}`", field.name));
    let parts = members.iter().map(|(name, member)| {
        let missing = || error!(ValueError, "the source has nothing for the member `{name}` of {whole}");
        Ok((member, part(name)?.ok_or_else(missing)?))
    });
    let parts = parts.collect::<Result<Vec<_>>>()?;
    parts.iter().try_for_each(|(member, part)| interp.deeper(|interp| copy_with(interp, member, part, inactive)))
}

/// The element's type, the shape and the names of data that holds structs.
pub(super) fn outline_of_structs(interp: &mut Interp, data: &Value) -> Result<Option<(Type, Vec<usize>, Names)>> {
    if let Some(field) = data.downcast::<Field>().filter(|field| matches!(field.ty, Type::Struct(_))) {
        return Ok(Some((field.ty.clone(), shape_of(interp, field)?.to_vec(), field.names()?)));
    }
    let data = if data.memory().is_some() { &interp.adopted(data)? } else { data };
    let array = data.downcast::<Ndarray>().filter(|array| array.kind.record.is_some());
    Ok(array.map(|array| (array.kind.element_type(), array.shape().to_vec(), array.kind.names.clone())))
}
