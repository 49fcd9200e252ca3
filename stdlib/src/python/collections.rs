//! `collections.deque`. Its rarer methods, and the rest of the module, are in `collections.py`.

use std::collections::VecDeque;
use std::sync::Arc;

use fajin_script::python::Changes;
use fajin_script::python::value::{Args, BuiltinType, Graph, Holder, Iter, Native, Object, Value, wrap_index};
use fajin_script::{Interp, Library, Operator, Result, bail, limits};
use parking_lot::{Mutex, MutexGuard};

pub const LIBRARY: Library = Library {
    name: "collections",
    define: |_, module| module.add_types(&[&DEQUE]),
    source: Some(source!("python/collections.py")),
};

static DEQUE: BuiltinType = BuiltinType::new("deque", "A sequence that grows and shrinks quickly at both ends.")
    .with_protocols(BuiltinType::MUTABLE)
    .made_by(create)
    .with_methods(METHODS)
    .with_attributes("maxlen")
    .extended_by(|interp| interp.module_member(LIBRARY.name, "_DequeMembers"));

#[derive(Clone)]
struct Deque {
    items: Arc<Mutex<Items>>,
    max_length: Option<usize>,
}

#[derive(Default)]
struct Items {
    values: VecDeque<Value>,
    /// Lets an iterator notice a change.
    changes: u64,
    is_being_printed: bool,
}

impl Holder for Items {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(&self.values);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Left,
    Right,
}

const METHODS: &[Native] = &[
    Native::new("append", |interp, args| append(interp, args, End::Right)),
    Native::new("appendleft", |interp, args| append(interp, args, End::Left)),
    Native::new("pop", |interp, args| pop(interp, args, End::Right)),
    Native::new("popleft", |interp, args| pop(interp, args, End::Left)),
    Native::new("extend", |interp, args| extend(interp, args, End::Right)),
    Native::new("extendleft", |interp, args| extend(interp, args, End::Left)),
    Native::new("clear", |interp, args| {
        let _dropped = std::mem::take(&mut to_change(interp, &args.exactly::<1>()?[0])?.values);
        Ok(Value::None)
    }),
    Native::new("rotate", |interp, args| {
        let ([deque], steps) = args.with_default()?;
        let (steps, values) = (steps.map_or(Ok(1), Value::as_int)?, &mut to_change(interp, deque)?.values);
        values.rotate_right(steps.rem_euclid(values.len().max(1) as i64) as usize);
        Ok(Value::None)
    }),
    Native::new("__delitem__", |interp, args| {
        let [deque, index] = args.exactly()?;
        let mut items = to_change(interp, deque)?;
        wrap_index(index, items.values.len(), "deque").map(|position| items.values.remove(position).unwrap_or_default())
    }),
    Native::new("__plain__", |_, _| bail!(TypeError, "unhashable type: 'collections.deque'")),
    Native::new("__eq__", |interp, args| match args.exactly()?.each_ref().map(Value::downcast::<Deque>) {
        [Some(a), Some(b)] => interp.equals(&a.to_list(), &b.to_list()).map(Value::from),
        _ => Ok(Value::not_implemented()),
    }),
];

fn create(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([], [items, max_length]) = args.bind([], ["iterable", "maxlen"])?;
    let mut deque = Deque { items: Arc::default(), max_length: max_length.map(Value::as_size).transpose()? };
    match items {
        // Nothing can refer to it yet, so it is in no cycle.
        Some(items) if max_length.is_none() => {
            deque.items = Arc::new(Items { values: interp.collect(items)?.into(), ..Items::default() }.into())
        }
        Some(items) => deque.extend(interp, items, End::Right)?,
        None => {}
    }
    Ok(Value::object(deque))
}

#[inline(always)]
fn to_change<'v>(interp: &Interp, deque: &'v Value) -> Result<MutexGuard<'v, Items>> {
    interp.check_change(deque)?;
    let mut items = deque.downcast::<Deque>().ok_or_else(|| deque.expected("a deque"))?.items.lock();
    items.changes += 1;
    Ok(items)
}

fn append(interp: &mut Interp, args: Args, end: End) -> Result<Value> {
    let ((deque, _), [owner, item]) = (args.receiver::<Deque>()?, args.exactly()?);
    interp.check_change(owner).and_then(|()| deque.push(interp, item.clone(), end)).map(Value::from)
}

fn extend(interp: &mut Interp, args: Args, end: End) -> Result<Value> {
    let ((deque, _), [owner, items]) = (args.receiver::<Deque>()?, args.exactly()?);
    interp.check_change(owner).and_then(|()| deque.extend(interp, items, end)).map(Value::from)
}

#[inline(always)]
fn pop(interp: &mut Interp, args: Args, end: End) -> Result<Value> {
    let values = &mut to_change(interp, &args.exactly::<1>()?[0])?.values;
    match if end == End::Left { values.pop_front() } else { values.pop_back() } {
        Some(item) => Ok(item),
        None => bail!(IndexError, "pop from an empty deque"),
    }
}

impl Deque {
    fn to_list(&self) -> Value {
        Value::list(self.items.lock().values.iter().cloned())
    }

    #[inline]
    fn push(&self, interp: &mut Interp, item: Value, end: End) -> Result<()> {
        interp.note_part_of(&self.items, &item);
        let Items { values, changes, .. } = &mut *self.items.lock();
        let is_full = Some(limits::check_length(values.len())?) == self.max_length;
        *changes += 1;
        if end == End::Left {
            values.push_front(item)
        } else {
            values.push_back(item)
        }
        if is_full {
            _ = if end == End::Left { values.pop_back() } else { values.pop_front() };
        }
        Ok(())
    }

    fn extend(&self, interp: &mut Interp, items: &Value, end: End) -> Result<()> {
        let copy = items.downcast::<Self>().map(Self::to_list);
        let mut items = interp.iterate(copy.as_ref().unwrap_or(items))?;
        while let Some(item) = items.next(interp)? {
            self.push(interp, item, end)?;
        }
        Ok(())
    }
}

impl Object for Deque {
    fn builtin_type(&self) -> &'static BuiltinType {
        &DEQUE
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        let bound = self.max_length.map(|length| format!(", maxlen={length}")).unwrap_or_default();
        if std::mem::replace(&mut self.items.lock().is_being_printed, true) {
            return Ok("[...]".into());
        }
        let items = interp.repr(&self.to_list());
        self.items.lock().is_being_printed = false;
        Ok(format!("deque({}{bound})", items?))
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.items]);
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok((name == "maxlen").then(|| self.max_length.map(Value::from).unwrap_or_default()))
    }

    fn item(&self, _: &mut Interp, index: &Value) -> Result<Value> {
        let values = &self.items.lock().values;
        Ok(values[wrap_index(index, values.len(), "deque")?].clone())
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        interp.require_host("assign to an item of a deque")?;
        interp.note_part_of(&self.items, &value);
        let values = &mut self.items.lock().values;
        wrap_index(index, values.len(), "deque").map(|position| values[position] = value)
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        let (changes, mut positions) = (self.items.lock().changes, 0..);
        Ok(Iter::holding(self.items.clone(), move |_, items| match &*items.lock() {
            items if items.changes != changes => bail!(RuntimeError, "deque mutated during iteration"),
            items => Ok(positions.next().and_then(|position| items.values.get(position).cloned())),
        }))
    }

    fn length(&self) -> Option<usize> {
        Some(self.items.lock().values.len())
    }

    fn truth(&self) -> Option<bool> {
        Some(!self.items.lock().values.is_empty())
    }

    fn update(&self, interp: &mut Interp, op: Operator, other: &Value) -> Result<bool> {
        if op == Operator::Add {
            interp.require_host("use `+=` on a deque")?;
            self.extend(interp, other, End::Right)?;
        }
        Ok(op == Operator::Add)
    }

    fn carried(&self, _: &Value) -> Option<Value> {
        Some(Value::object(Self { items: Arc::default(), max_length: self.max_length }))
    }

    fn parts(&self) -> Vec<Value> {
        self.items.lock().values.iter().cloned().collect()
    }

    fn set_parts(&self, parts: Vec<Value>) {
        self.items.lock().values = parts.into();
    }
}
