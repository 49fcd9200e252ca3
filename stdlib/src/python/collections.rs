//! `collections`: the ring of a `deque`. The rest is in `collections.py`.
//!
//! The ring's slots are an ordinary list that changes only through the evaluator. So the collector of cycles, and the
//! rules for what a kernel may change, treat a deque as they do a list.

use fajin_script::python::value::{Args, Graph, Iter, Native, Object, Slice, Value};
use fajin_script::{Interp, Library, Result, bail};
use parking_lot::Mutex;

use super::forward::Methods;
use fajin_script::python::builtins::ITERATOR;
use fajin_script::python::value::BuiltinType;

pub const LIBRARY: Library = Library {
    name: "collections",
    define: |_, module| {
        module.add(const { &[Native::new("_Ring", Ring::create)] });
        module.set("_native", Value::object(Methods { member: "_ring", table: METHODS }));
    },
    source: Some(include_str!("collections.py")),
};

const LEAST_GROWTH: usize = 8;

struct Ring {
    slots: Value,
    max_length: usize,
    used: Mutex<Used>,
}

/// Which slots hold items. The others hold `None`.
#[derive(Clone, Copy, Default)]
struct Used {
    first: usize,
    length: usize,
    capacity: usize,
    /// Lets an iterator notice a change.
    changes: u64,
}

impl Used {
    fn slot(self, position: usize) -> usize {
        let slot = self.first + position;
        if slot >= self.capacity { slot - self.capacity } else { slot }
    }
}

#[derive(Clone, Copy)]
enum End {
    Left,
    Right,
}

const METHODS: &[Native] = &[
    Native::new("append", |interp, args| append(interp, args, End::Right)),
    Native::new("appendleft", |interp, args| append(interp, args, End::Left)),
    Native::new("pop", |interp, args| pop(interp, args, End::Right)),
    Native::new("popleft", |interp, args| pop(interp, args, End::Left)),
    Native::new("length", |_, args| args.receiver::<Ring>().map(|(ring, _)| ring.used.lock().length.into())),
    Native::new("get", |interp, args| {
        let (ring, args) = args.receiver::<Ring>()?;
        interp.item(&ring.slots, &ring.slot_of(&args.exactly::<1>()?[0])?)
    }),
    Native::new("set", |interp, args| {
        let (ring, args) = args.receiver::<Ring>()?;
        let [index, item] = args.exactly()?;
        interp.set_item(&ring.slots, &ring.slot_of(index)?, item.clone()).map(Value::from)
    }),
    Native::new("iterate", iterate),
];

impl Ring {
    /// Takes an empty list and `maxlen`.
    fn create(_: &mut Interp, args: Args) -> Result<Value> {
        let ([slots], [max_length]) = args.bind(["slots"], ["maxlen"])?;
        let max_length = max_length.map_or(Ok(usize::MAX), Value::as_size)?;
        Ok(Value::object(Self { slots: slots.clone(), max_length, used: Mutex::default() }))
    }

    fn slot_of(&self, index: &Value) -> Result<Value> {
        let Ok(index) = index.as_int() else {
            bail!(TypeError, "sequence index must be integer, not '{}'", index.type_name())
        };
        let used = *self.used.lock();
        match usize::try_from(if index < 0 { index + used.length as i64 } else { index }) {
            Ok(position) if position < used.length => Ok(used.slot(position).into()),
            _ => bail!(IndexError, "deque index out of range"),
        }
    }

    /// Doubles a full ring. The new slots go before the first item, which is also after the last.
    fn grow(&self, interp: &mut Interp, used: Used) -> Result<Used> {
        let added = used.capacity.max(LEAST_GROWTH);
        let capacity = interp.reserve::<Value>(used.capacity + added)?;
        let gap = Value::object(Slice([used.first.into(), used.first.into(), Value::None]));
        interp.set_item(&self.slots, &gap, Value::list(std::iter::repeat_n(Value::None, added)))?;
        let grown = Used { first: (used.first + added) % capacity, capacity, ..used };
        *self.used.lock() = grown;
        Ok(grown)
    }

    fn take(&self, interp: &mut Interp, end: End) -> Result<Value> {
        let used = *self.used.lock();
        let Some(length) = used.length.checked_sub(1) else { bail!(IndexError, "pop from an empty deque") };
        let (slot, first) = match end {
            End::Left => (used.first, used.slot(1)),
            End::Right => (used.slot(length), used.first),
        };
        let item = interp.item(&self.slots, &slot.into())?;
        interp.set_item(&self.slots, &slot.into(), Value::None)?;
        *self.used.lock() = Used { first, length, changes: used.changes + 1, ..used };
        Ok(item)
    }
}

impl Object for Ring {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("deque", "The items of a deque.");
        &TYPE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.slots]);
    }
}

fn append(interp: &mut Interp, args: Args, end: End) -> Result<Value> {
    let (ring, args) = args.receiver::<Ring>()?;
    let [item] = args.exactly()?;
    let mut used = *ring.used.lock();
    if used.length == used.capacity {
        used = ring.grow(interp, used)?;
    }
    let (slot, first, other_end) = match end {
        End::Left => (used.slot(used.capacity - 1), used.slot(used.capacity - 1), End::Right),
        End::Right => (used.slot(used.length), used.first, End::Left),
    };
    interp.set_item(&ring.slots, &slot.into(), item.clone())?;
    *ring.used.lock() = Used { first, length: used.length + 1, changes: used.changes + 1, ..used };
    if used.length >= ring.max_length {
        ring.take(interp, other_end)?;
    }
    Ok(Value::None)
}

fn pop(interp: &mut Interp, args: Args, end: End) -> Result<Value> {
    let (ring, args) = args.receiver::<Ring>()?;
    args.exactly().and_then(|[]| ring.take(interp, end))
}

fn iterate(_: &mut Interp, args: Args) -> Result<Value> {
    let at_start = *args.receiver::<Ring>()?.0.used.lock();
    let mut positions = 0..at_start.length;
    let items = Iter::holding(args.first()?.0.clone(), move |interp, ring: &mut Value| {
        let Some(ring) = ring.downcast::<Ring>() else { return Ok(None) };
        if ring.used.lock().changes != at_start.changes {
            bail!(RuntimeError, "deque mutated during iteration");
        }
        positions.next().map(|position| interp.item(&ring.slots, &at_start.slot(position).into())).transpose()
    });
    Ok(items.into_value(&ITERATOR))
}
