//! The IR: structured SSA in the bytecode's types and ops, with operand lists in an arena.
//!
//! Nodes with effects are *pinned* to a region. Pure nodes *float*: equal ones are one node, and they are placed
//! only when bytecode is emitted, which gives value numbering, hoisting and dead-code removal at once (Click,
//! "Global Code Motion / Global Value Numbering", 1995).
//!
//! Invariant: numbering is program order. A node comes after its operands, and a construct's node comes after
//! everything inside it, so sorting a region's nodes by number schedules it.

mod check;
mod division;
mod extremes;
mod interval;
mod roots;
mod simplify;
mod sum;
mod text;

use std::ops::{Index, IndexMut};

use bumpalo::Bump;
use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Access, AtomicOp, Cause, Form, Listing, Op, Order, Slot, Ty};
pub(crate) use interval::Interval;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub(crate) use sum::Sum;

macro_rules! ids {
    ($($id:ident: $table:ident of $item:ty;)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<'a> Index<$id> for Graph<'a> {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl<'a> IndexMut<$id> for Graph<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }
    )*};
}

ids! {
    Id: nodes of Node<'a>;
    RegionId: regions of Region;
    ConstructId: constructs of Construct;
}

pub(crate) type Ids = SmallVec<[Id; 4]>;

pub(crate) const ROOT: RegionId = RegionId(0);

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub kind: Kind,
    /// Meaningless for a node that is not a value.
    pub ty: Ty,
    pub operands: &'a [Id],
    /// A pinned node's region, or the outermost one in which a floating node's operands exist.
    pub home: RegionId,
    pub pinned: bool,
    /// What an `i32` can be in a lane that is active.
    pub interval: Interval,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Constant(u64),
    /// A frame word that is set before the kernel starts.
    Argument(u32),
    /// A value that nothing will read, which an exit from a block need not hand over.
    Undefined,
    /// Of the dimension with this number.
    Extent(u32),
    Compute(Op),
    /// Its operand, from outside a parallel loop, as a value of that loop's own.
    Import,
    /// One of the values that its operand, a load, an atomic, a call or a chunk, makes.
    Part(u32),
    /// A loop's carried value, or the index of `Lanes`.
    Carried(ConstructId, u32),
    /// What the exits of a construct, or the reductions of a parallel loop, give.
    Result(ConstructId, u32),

    Chunk,
    /// These name one of the graph's accesses. Operands: the indices, then the values.
    Load(u32),
    Store(u32),
    Atomic(AtomicOp, u32),
    /// Operands: the digits, then the link. Its value is the link to the active block.
    Activate {
        slot: u32,
        block: u32,
        site: u32,
    },
    Deactivate {
        node: u32,
        access: u32,
    },
    /// Operands: the value, and perhaps the iteration's number in its run.
    Reduce(u32),
    /// Into the result of `Lanes` with this number.
    Fold(ConstructId, u32),
    /// Ends `Lanes` at the first lane in which its operand holds, with that one's index as the result.
    Find(ConstructId),
    /// Of the active lanes in which the operand holds: how many there are, and how many come before this one.
    Count,
    Rank,
    /// Of its operand, among the active lanes.
    Greatest,
    /// Operands: the position on the tape, and the value.
    Keep {
        site: u32,
    },
    /// Operand: the position on the tape.
    Recall,
    Call {
        function: u32,
        site: u32,
    },
    /// Operands: the order, then the values.
    Print {
        site: u32,
    },
    /// Operands: the condition, then the values.
    Fail {
        cause: Cause,
        site: u32,
    },

    Construct(ConstructId),
    /// Ends a region by leaving a construct, with its results. Falling off the end of a block or an arm is one too.
    Exit(ConstructId),
    /// Ends a loop's body, with the next carried values.
    Repeat(ConstructId),
}

impl Kind {
    /// Whether such a node may be an operand of any but a `Part`.
    fn is_value(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Constant(_)
                | Argument(_)
                | Extent(_)
                | Undefined
                | Import
                | Count
                | Rank
                | Greatest
                | Compute(_)
                | Part(_)
                | Carried(..)
                | Result(..)
                | Recall
                | Activate { .. }
        )
    }

    fn has_parts(self) -> bool {
        matches!(self, Self::Chunk | Self::Load(_) | Self::Atomic(..) | Self::Call { .. })
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Region {
    pub parent: RegionId,
    /// Meaningless for the root.
    pub construct: ConstructId,
    pub depth: u32,
    pub loop_depth: u32,
    /// The innermost body of a loop or of `Lanes` that it is or is in, or else the root.
    pub repeated: RegionId,
    pub in_lanes: bool,
    pub has_pinned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Block,
    /// Operand: the condition.
    If,
    /// Operands: the first carried values.
    Loop,
    /// Operands: start, end, and what each result is if there are no iterations.
    Lanes,
    /// Its body runs once for each chunk. Operands: the count of iterations, each reduction's first value,
    /// and whatever else its [`Schedule`] or its imports name.
    Parallel,
}

pub(crate) struct Construct {
    pub shape: Shape,
    pub site: u32,
    pub regions: SmallVec<[RegionId; 2]>,
    /// `None` while it is open, and for ever if it was turned into selects.
    pub node: Option<Id>,
    pub carried: Ids,
    /// `None` where every exit gives one value from outside.
    pub results: SmallVec<[Option<Id>; 4]>,
    pub exits: Ids,
    pub repeat: Option<Id>,
    pub reductions: Vec<(AtomicOp, ScalarType)>,
    pub schedule: Schedule,
}

/// Of a parallel loop.
#[derive(Default)]
pub(crate) struct Schedule {
    pub listing: Option<Listing>,
    pub order: Order,
    pub condition: Option<Id>,
    pub form: Form,
    pub all_forms: SmallVec<[Form; 4]>,
    /// The `i64` length of a row, if a form has tiles.
    pub row: Option<Id>,
}

pub(crate) struct Graph<'a> {
    arena: &'a Bump,
    pub nodes: Vec<Node<'a>>,
    pub regions: Vec<Region>,
    pub constructs: Vec<Construct>,
    pub accesses: Vec<Access>,
    /// Where pinned nodes are added.
    pub region: RegionId,
    /// The site that new nodes are credited to. It has no effect on the code.
    pub origin: Option<u32>,
    /// By node, if the graph is built for a listing. A shared node keeps its first.
    origins: Option<Vec<Option<u32>>>,
    numbering: FxHashMap<(Kind, Ty, [Id; 3]), Id>,
    /// For each `x % d`: `x`, `x // d` and `d`.
    remainders: FxHashMap<Id, (Id, Id, i32)>,
}

/// A whole kernel.
pub(crate) struct Module<'a> {
    pub main: Function<'a>,
    pub functions: Vec<Function<'a>>,
    pub slots: Vec<Slot>,
}

pub(crate) struct Function<'a> {
    pub graph: Graph<'a>,
    pub parameters: Vec<ScalarType>,
    pub results: Vec<(ScalarType, Id)>,
    pub strict: bool,
}

impl<'a> Graph<'a> {
    pub fn new(arena: &'a Bump, expected_nodes: usize, keeps_origins: bool) -> Self {
        Self {
            arena,
            nodes: Vec::with_capacity(expected_nodes),
            regions: vec![Region::default()],
            constructs: Vec::new(),
            accesses: Vec::new(),
            region: ROOT,
            origin: None,
            origins: keeps_origins.then(Vec::new),
            numbering: FxHashMap::with_capacity_and_hasher(expected_nodes, Default::default()),
            remainders: FxHashMap::default(),
        }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    /// The loops and the `Lanes` that a region is in, from the inside out.
    pub fn loops_around(&self, region: RegionId) -> impl Iterator<Item = ConstructId> {
        let bodies = std::iter::successors(Some(self[region].repeated), |&body| Some(self[self[body].parent].repeated));
        bodies.take_while(|&body| body != ROOT).map(|body| self[body].construct)
    }

    /// A test of whether the first region is the second or holds it. Regions are numbered as they are opened, so those
    /// inside one follow it with no gap.
    pub fn enclosing(&self) -> impl Fn(RegionId, RegionId) -> bool + use<> {
        let mut last_inside: Vec<_> = (0..self.regions.len() as u32).map(RegionId).collect();
        for (inner, region) in self.regions.iter().enumerate().rev() {
            last_inside[region.parent.index()] = last_inside[region.parent.index()].max(last_inside[inner]);
        }
        move |outer, inner| (outer..=last_inside[outer.index()]).contains(&inner)
    }

    pub fn keeps_origins(&self) -> bool {
        self.origins.is_some()
    }

    pub fn origin_of(&self, id: Id) -> Option<u32> {
        let made_at = self.origins.as_ref()?[id.index()];
        match self[id].kind {
            // A store may be held back past other statements, and a load moved out of its loop.
            Kind::Load(access) | Kind::Store(access) => Some(self.accesses[access as usize].site),
            _ => made_at,
        }
    }

    pub fn constant(&mut self, ty: Ty, word: u64) -> Id {
        self.numbered(Kind::Constant(word), ty, &[])
    }

    pub fn int(&mut self, value: i32) -> Id {
        self.constant(Ty::I32, u64::from(value as u32))
    }

    pub fn as_constant(&self, id: Id) -> Option<u64> {
        if let Kind::Constant(word) = self[id].kind { Some(word) } else { None }
    }

    /// The floating node of this kind with these operands, of which there are at most three.
    pub fn numbered(&mut self, kind: Kind, ty: Ty, operands: &[Id]) -> Id {
        let mut key = (kind, ty, [Id::default(); 3]);
        key.2[..operands.len()].copy_from_slice(operands);
        let next = Id(self.nodes.len() as u32);
        let id = *self.numbering.entry(key).or_insert(next);
        if id == next {
            self.float(kind, ty, operands, ROOT);
        }
        id
    }

    /// A new floating node that may not be hoisted out of `outermost`.
    pub fn float(&mut self, kind: Kind, ty: Ty, operands: &[Id], outermost: RegionId) -> Id {
        let homes = operands.iter().map(|&operand| self[operand].home);
        let home = homes.fold(outermost, |a, b| if self[b].depth > self[a].depth { b } else { a });
        self.add(kind, ty, operands, home, false)
    }

    pub fn pin(&mut self, kind: Kind, ty: Ty, operands: &[Id]) -> Id {
        self.regions[self.region.index()].has_pinned = true;
        self.add(kind, ty, operands, self.region, true)
    }

    /// Pins a node that is not a value.
    pub fn effect(&mut self, kind: Kind, operands: &[Id]) -> Id {
        self.pin(kind, Ty::Bool, operands)
    }

    fn add(&mut self, kind: Kind, ty: Ty, operands: &[Id], home: RegionId, pinned: bool) -> Id {
        let interval = if ty == Ty::I32 { self.infer_interval(kind, operands) } else { Interval::ALL };
        self.nodes.push(Node { kind, ty, operands: self.arena.alloc_slice_copy(operands), home, pinned, interval });
        if let Some(origins) = &mut self.origins {
            origins.push(self.origin);
        }
        Id(self.nodes.len() as u32 - 1)
    }

    /// Starts a construct and enters its first region.
    pub fn open(&mut self, shape: Shape, site: u32) -> ConstructId {
        let (regions, carried, results, exits, reductions) = Default::default();
        self.constructs.push(Construct {
            shape,
            site,
            regions,
            node: None,
            carried,
            results,
            exits,
            repeat: None,
            reductions,
            schedule: Schedule::default(),
        });
        let construct = ConstructId(self.constructs.len() as u32 - 1);
        self.enter_next_region(construct, self.region);
        construct
    }

    pub fn enter_next_region(&mut self, construct: ConstructId, parent: RegionId) {
        let (outer, shape) = (self[parent], self[construct].shape);
        let (region, repeats) = (RegionId(self.regions.len() as u32), matches!(shape, Shape::Loop | Shape::Lanes));
        self.regions.push(Region {
            parent,
            construct,
            depth: outer.depth + 1,
            loop_depth: outer.loop_depth + u32::from(repeats),
            repeated: if repeats { region } else { outer.repeated },
            in_lanes: outer.in_lanes || shape == Shape::Lanes,
            has_pinned: false,
        });
        self[construct].regions.push(region);
        self.region = region;
    }

    pub fn carry(&mut self, construct: ConstructId, ty: Ty) -> Id {
        let id = self.pin(Kind::Carried(construct, self[construct].carried.len() as u32), ty, &[]);
        self[construct].carried.push(id);
        id
    }

    pub fn exit(&mut self, construct: ConstructId, results: &[Id]) {
        let exit = self.effect(Kind::Exit(construct), results);
        self[construct].exits.push(exit);
    }

    pub fn repeat(&mut self, construct: ConstructId, carried: &[Id]) {
        self[construct].repeat = Some(self.effect(Kind::Repeat(construct), carried));
    }

    /// Ends `Lanes`, and gives a result for each of `firsts`.
    pub fn close_lanes(&mut self, construct: ConstructId, bounds: [Id; 2], firsts: &[Id]) -> Ids {
        self.close(construct, &[&bounds, firsts].concat());
        let result = |(number, &first): (u32, &Id)| self.pin(Kind::Result(construct, number), self[first].ty, &[]);
        let results: Ids = (0..).zip(firsts).map(result).collect();
        self[construct].results = results.iter().copied().map(Some).collect();
        results
    }

    /// Ends a construct, and gives its results, or `None` if nothing exits it.
    pub fn close(&mut self, construct: ConstructId, operands: &[Id]) -> Option<Ids> {
        self.region = self[self[construct].regions[0]].parent;
        self[construct].node = Some(self.effect(Kind::Construct(construct), operands));
        let exits: SmallVec<[&[Id]; 4]> = self[construct].exits.iter().map(|&exit| self[exit].operands).collect();
        let results = (0..).zip(*exits.first()?).map(|(number, &first)| {
            let given = || exits.iter().map(|exit| exit[number as usize]);
            let is_from_outside = self[self[first].home].depth <= self[self.region].depth;
            let result = (!is_from_outside || given().any(|other| other != first)).then(|| {
                let result = self.pin(Kind::Result(construct, number), self[first].ty, &[]);
                self[result].interval =
                    given().fold(self[first].interval, |all, other| all.union(self[other].interval));
                result
            });
            self[construct].results.push(result);
            result.unwrap_or(first)
        });
        Some(results.collect())
    }
}

impl crate::math::Emit for Graph<'_> {
    type Value = Id;

    fn constant(&mut self, ty: Ty, word: u64) -> Id {
        Graph::constant(self, ty, word)
    }

    fn compute(&mut self, op: Op, operands: &[Id]) -> Id {
        Graph::compute(self, op, operands)
    }
}
