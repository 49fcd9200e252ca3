//! Subscripts, lengths, membership and iteration.

use std::sync::Arc;

use super::call::is_iterator;
use crate::python::builtins::{Part, TUPLE};
use crate::python::seam::{Changes, Staging};
use crate::python::value::{FrozenSet, Iter, Range, SharedIter, Slice, Value, quick_hash, wrap_index};
use crate::{ErrorKind, Interp, Result, bail, error, limits};

impl Interp {
    pub fn item(&mut self, owner: &Value, index: &Value) -> Result<Value> {
        Ok(match (owner, index.downcast::<Slice>()) {
            (Value::Tuple(_) | Value::List(_), _) if self.is_run_time(index) => {
                self.item_in_kernel(&owner.as_sequence().unwrap_or_default(), index)?
            }
            (Value::Tuple(items), None) => items[wrap_index(index, items.len(), "tuple")?].clone(),
            (Value::Tuple(items), Some(slice)) => Value::tuple(sliced(items, slice)?),
            (Value::List(items), None) => {
                let items = items.lock();
                items[wrap_index(index, items.len(), "list")?].clone()
            }
            (Value::List(items), Some(slice)) => Value::list(sliced(&items.lock(), slice)?),
            (Value::Str(text), None) => {
                let position = wrap_index(index, text.characters(), "string")?;
                text.part(position..position + 1).into()
            }
            (Value::Str(text), Some(slice)) => match slice.select(text.characters())? {
                Range { start, stop, step: 1 } => text.part(start as usize..stop as usize).into(),
                range => range.positions().map(|position| text.part(position..position + 1)).collect::<String>().into(),
            },
            (Value::Dict(dict), _) => {
                let key = self.key(index)?;
                let found = dict.lock().get(&key).cloned();
                found.ok_or_else(|| self.key_error(index))?
            }
            _ if let Some(object) = owner.as_object() => object.item(self, index)?,
            // `tuple[ti.i32, ti.f32]` annotates a kernel that returns both.
            (Value::Builtin(ty), _) if **ty == TUPLE => {
                Value::Tuple(index.as_sequence().unwrap_or_else(|| [index.clone()].into()))
            }
            (Value::Builtin(_), _) => owner.clone(),
            _ => (self.call_special(owner, "__getitem__", std::slice::from_ref(index))?)
                .ok_or_else(|| error!(TypeError, "'{}' object is not subscriptable", owner.type_name()))?,
        })
    }

    pub fn set_item(&mut self, owner: &Value, index: &Value, value: Value) -> Result<()> {
        if self.is_staging() && is_python_container(owner) {
            self.check_change(owner)?;
        }
        match (owner, index.downcast::<Slice>()) {
            (Value::List(items), None) => {
                self.cycles().link(owner, &value);
                let mut items = items.lock();
                let position = wrap_index(index, items.len(), "list")?;
                items[position] = value;
            }
            (Value::List(items), Some(slice)) => {
                let new = self.collect(&value)?;
                limits::check_length(items.lock().len() + new.len())?;
                self.cycles().suspect(owner);
                assign_slice(&mut items.lock(), slice, new)?;
            }
            (Value::Dict(dict), _) => {
                [index, &value].into_iter().for_each(|part| self.cycles().link(owner, part));
                self.key(index).map(|key| dict.lock().insert(key, value))?;
            }
            _ if let Some(object) = owner.as_object() => object.set_item(self, index, value)?,
            _ if self.call_special(owner, "__setitem__", &[index.clone(), value])?.is_some() => {}
            _ => bail!(TypeError, "'{}' object does not support item assignment", owner.type_name()),
        }
        Ok(())
    }

    pub(super) fn delete_item(&mut self, owner: &Value, index: &Value) -> Result<()> {
        if is_python_container(owner) {
            self.check_change(owner)?;
        }
        match owner {
            Value::List(items) => {
                let mut items = items.lock();
                let Some(slice) = index.downcast::<Slice>() else {
                    let position = wrap_index(index, items.len(), "list")?;
                    items.remove(position);
                    return Ok(());
                };
                let mut kept = vec![true; items.len()];
                slice.select(items.len())?.positions().for_each(|position| kept[position] = false);
                let mut kept = kept.into_iter();
                items.retain(|_| kept.next() == Some(true));
            }
            Value::Dict(dict) => {
                let removed = self.key(index).map(|key| dict.lock().remove(&key))?;
                removed.ok_or_else(|| self.key_error(index))?;
            }
            _ if self.call_special(owner, "__delitem__", std::slice::from_ref(index))?.is_some() => {}
            _ => bail!(TypeError, "'{}' object does not support item deletion", owner.type_name()),
        }
        Ok(())
    }

    pub(crate) fn key_error(&mut self, key: &Value) -> crate::Error {
        self.raise_builtin(ErrorKind::KeyError, std::slice::from_ref(key))
    }

    /// None for a value that has no length.
    #[inline]
    pub fn length(&mut self, value: &Value) -> Result<Option<usize>> {
        Ok(match value {
            Value::Str(text) => Some(text.characters()),
            Value::Tuple(items) => Some(items.len()),
            Value::List(items) => Some(items.lock().len()),
            Value::Dict(dict) => Some(dict.lock().len()),
            Value::Set(set) => Some(set.lock().len()),
            _ if let Some(object) = value.as_object() => object.length(),
            _ => self.call_special(value, "__len__", &[])?.map(|length| length.as_size()).transpose()?,
        })
    }

    pub fn contains(&mut self, container: &Value, item: &Value) -> Result<bool> {
        match container {
            Value::Str(text) => Ok(text.contains(item.as_str()?)),
            Value::Dict(dict) if let Some(hash) = quick_hash(item) => Ok(dict.lock().find(hash, item).is_some()),
            Value::Set(set) if let Some(hash) = quick_hash(item) => Ok(set.lock().has(hash, item)),
            Value::Dict(dict) => self.key(item).map(|key| dict.lock().contains_key(&key)),
            Value::Set(set) => self.key(item).map(|key| set.lock().contains(&key)),
            _ if let Some(FrozenSet(set)) = container.downcast() => self.key(item).map(|key| set.contains(&key)),
            _ if let Some(answer) = self.call_special(container, "__contains__", std::slice::from_ref(item))? => {
                self.truth(&answer)
            }
            _ => Ok(self.position(container, item)?.is_some()),
        }
    }

    /// The first position at which an iterable has an item equal to `wanted`.
    pub(crate) fn position(&mut self, iterable: &Value, wanted: &Value) -> Result<Option<usize>> {
        let (mut items, mut position) = (self.iterate(iterable)?, 0);
        while let Some(item) = items.next(self)? {
            if self.equals(&item, wanted)? {
                return Ok(Some(position));
            }
            position += 1;
        }
        Ok(None)
    }

    pub fn iterate(&mut self, value: &Value) -> Result<Iter> {
        Ok(match value {
            Value::Tuple(_) | Value::List(_) => Iter::of_sequence(value.clone()),
            Value::Str(text) => {
                let (text, mut offset) = (text.clone(), 0);
                let next = move || text[offset..].chars().next().inspect(|c| offset += c.len_utf8());
                Iter::over(std::iter::from_fn(next).map(|c| (&*c.encode_utf8(&mut [0; 4])).into()))
            }
            Value::Dict(dict) => Part::Keys.iterate(dict),
            Value::Set(set) => {
                let (mut position, length) = (0, set.lock().len());
                Iter::holding(set.clone(), move |_, set| match &*set.lock() {
                    set if set.len() != length => bail!(RuntimeError, "Set changed size during iteration"),
                    set => Ok(set.next_from(&mut position).map(|key| key.value().clone())),
                })
            }
            Value::Object(object) if self.is_staging() && is_iterator(value) => {
                self.check_change(value).and_then(|()| object.iterate(self))?
            }
            _ if let Some(object) = value.as_object() => object.iterate(self)?,
            Value::Class(_) if let Some(items) = self.call_special(value, "__iter__", &[])? => {
                self.deeper(|interp| interp.iterate(&items))?
            }
            Value::Instance(instance) if instance.class.lookup("__iter__").is_some() => {
                match self.call_method(value, "__iter__", &[])? {
                    iterator @ Value::Instance(_) => {
                        until(ErrorKind::StopIteration, iterator, |interp, iterator, _| {
                            interp.call_method(iterator, "__next__", &[])
                        })
                    }
                    iterator => self.iterate(&iterator)?,
                }
            }
            Value::Instance(instance) if instance.class.lookup("__getitem__").is_some() => {
                until(ErrorKind::IndexError, value.clone(), |interp, sequence, at| interp.item(sequence, &at.into()))
            }
            _ => bail!(TypeError, "'{}' object is not iterable", value.type_name()),
        })
    }

    /// As [`Self::iterate`], for a value that is then dropped or exhausted. An iterator that nothing else refers to is
    /// taken over, which saves its lock.
    #[inline]
    pub(crate) fn consume(&mut self, value: &Value) -> Result<Iter> {
        match value {
            Value::Object(object)
                if Arc::strong_count(object) == 1
                    && !self.is_staging()
                    && let Some(items) = value.downcast().and_then(SharedIter::take) =>
            {
                Ok(items)
            }
            _ => self.iterate(value),
        }
    }

    /// `list += more`
    pub(crate) fn extend_list(&mut self, list: &Value, more: &Value) -> Result<()> {
        let Value::List(items) = list else { return Err(list.expected("a list")) };
        self.check_change(list)?;
        if !matches!(more, Value::List(_) | Value::Tuple(_)) {
            // What gives the items may look at the list, or fail half way.
            let mut more = self.iterate(more)?;
            while let Some(item) = more.next(self)? {
                self.cycles().link(list, &item);
                let mut items = items.lock();
                limits::check_length(items.len()).map(|_| items.push(item))?;
            }
            return Ok(());
        }
        let more = self.collect(more)?;
        limits::check_length(items.lock().len() + more.len())?;
        more.iter().for_each(|item| self.cycles().link(list, item));
        items.lock().extend(more);
        Ok(())
    }

    pub fn collect(&mut self, iterable: &Value) -> Result<Vec<Value>> {
        self.poll()?;
        match iterable {
            Value::Tuple(items) => Ok(items.to_vec()),
            Value::List(items) => Ok(items.lock().clone()),
            _ => self.consume(iterable)?.collect(self),
        }
    }
}

/// Whether its items change as the kernel is compiled, unlike those of a field.
fn is_python_container(owner: &Value) -> bool {
    matches!(owner, Value::List(_) | Value::Dict(_)) || owner.is_foreign()
}

/// Yields the `item` of `source` at 0, at 1 and so on, until it raises `end`.
fn until(end: ErrorKind, source: Value, item: fn(&mut Interp, &Value, usize) -> Result<Value>) -> Iter {
    let mut count = 0;
    Iter::holding(source, move |interp, source| {
        count += 1;
        match item(interp, source, count - 1) {
            Err(error) if error.kind().is_a(end) => Ok(None),
            item => item.map(Some),
        }
    })
}

fn sliced<T: Clone>(items: &[T], slice: &Slice) -> Result<impl Iterator<Item = T>> {
    Ok(slice.select(items.len())?.positions().map(|position| items[position].clone()))
}

fn assign_slice(items: &mut Vec<Value>, slice: &Slice, new: Vec<Value>) -> Result<()> {
    let range = slice.select(items.len())?;
    if range.step == 1 {
        items.splice(range.start as usize..range.stop.max(range.start) as usize, new);
    } else if range.count() == new.len() {
        range.positions().zip(new).for_each(|(position, item)| items[position] = item);
    } else {
        bail!(ValueError, "cannot assign {} items to an extended slice of {}", new.len(), range.count());
    }
    Ok(())
}
