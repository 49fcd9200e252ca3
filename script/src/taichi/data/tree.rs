//! A tree from its first node to its end, and the engine's register of the trees that are alive.

use std::sync::{Arc, OnceLock, Weak};

use fajin_vm::storage::{LeafId, NodeId, NodeKind, ScalarField, StorageError, Tree, TreePlan, Usage, Word};
use indexmap::IndexSet;
use parking_lot::{Mutex, MutexGuard};

use super::derivative::ShapedFields;
use super::made::Made;
use super::node::{Node, Root};
use super::{Component, Derivative};
use crate::python::value::{BuiltinType, Native, Object, Value};
use crate::source::Name;
use crate::taichi::garbage::push_sweeping;
use crate::{Error, ErrorKind, Interp, Result, bail, error};

/// What a program has said about a tree, and the tree itself once it is finalised.
pub(super) struct Layout {
    draft: Mutex<Draft>,
    tree: OnceLock<Arc<Tree>>,
    /// Whether its first use finalises it, as for `ti.root`.
    pub is_implicit: bool,
    /// The count of restarts before it was begun.
    epoch: u64,
}

pub(super) struct Draft {
    pub plan: TreePlan,
    /// Each node after its parent.
    pub edges: Vec<(NodeId, NodeId)>,
    /// For each of those, what the program asked for.
    pub requests: Vec<Request>,
    pub leaves: Vec<Placed>,
    pub fields: IndexSet<Name>,
}

#[derive(Clone)]
pub(super) struct Request {
    pub kind: NodeKind,
    pub axes: Vec<(usize, i64)>,
    /// Of the word of a `quant_array`.
    pub bits: Option<i64>,
}

/// One scalar of a field in a tree.
#[derive(Clone)]
pub(super) struct Placed {
    pub node: NodeId,
    pub id: LeafId,
    /// Weak, since it holds the layout.
    pub component: Weak<Component>,
    pub kind: Option<Derivative>,
    pub origin: Box<[i32]>,
    /// If it is in `BitpackedFields`: their word, and which member of that it is.
    pub packed: Option<(Arc<Word>, usize)>,
}

impl Layout {
    pub fn new(interp: &Interp, is_implicit: bool) -> Result<Arc<Self>> {
        if !interp.taichi.settings.is_initialised {
            bail!(TaichiRuntimeError, "call `ti.init()` before laying out fields");
        }
        let plan = TreePlan::new(interp.budget.clone());
        let (edges, requests, leaves, fields) = Default::default();
        let draft = Mutex::new(Draft { plan, edges, requests, leaves, fields });
        Ok(Arc::new(Self { draft, tree: OnceLock::new(), is_implicit, epoch: interp.taichi.trees.epoch }))
    }

    pub fn draft(&self) -> MutexGuard<'_, Draft> {
        self.draft.lock()
    }

    /// The draft, if it can still change.
    pub fn edit(&self, interp: &Interp) -> Result<MutexGuard<'_, Draft>> {
        interp.require_host("change a layout")?;
        match (self.tree.get(), self.is_implicit) {
            (None, _) => Ok(self.draft()),
            (_, false) => bail!(TaichiRuntimeError, "this tree has already been finalised"),
            (_, true) => Err(error!(TaichiRuntimeError, "this node's tree was finalised when it was first used")
                .with_help("start again from `ti.root`, which begins a new tree")),
        }
    }

    /// The names of its fields, for a message.
    pub fn name(&self) -> Name {
        const SHOWN: usize = 8;
        let fields = &self.draft().fields;
        let names = fields.iter().take(SHOWN).map(|name| &**name).chain((fields.len() > SHOWN).then_some("..."));
        Vec::from_iter(names).join(", ").into()
    }

    pub fn finalize_if_implicit(&self, interp: &mut Interp) -> Result<()> {
        if self.is_implicit && self.tree.get().is_none() { self.finalize(interp).map(drop) } else { Ok(()) }
    }

    /// The tree, which may have been destroyed.
    pub fn allocated(&self) -> Result<&Arc<Tree>> {
        self.tree.get().ok_or_else(|| {
            let help = match self.is_implicit {
                true => "its first use will do that, as will looking the field up",
                false => "call `finalize()` on its `FieldsBuilder` first",
            };
            error!(TaichiRuntimeError, "the tree of `{}` has not been finalised", self.name()).with_help(help)
        })
    }

    pub fn finalize(&self, interp: &mut Interp) -> Result<Arc<Tree>> {
        if self.epoch != interp.taichi.trees.epoch {
            return Err(storage_error(&self.name(), StorageError::Destroyed));
        }
        // Even if this tree does not fit, the next one of `ti.root` may.
        interp.taichi.trees.pending.take_if(|root| std::ptr::eq(&*root.layout, self));
        let allocated = interp.allocate(|_| self.draft().plan.allocate());
        let tree = allocated.map_err(|error| storage_error(&self.name(), error))?;
        interp.taichi.trees.register(&tree, &self.draft());
        Ok(self.tree.get_or_init(|| tree).clone())
    }
}

/// Words a failure to use or allocate the fields of this name.
#[cold]
pub(crate) fn storage_error(name: &str, error: StorageError) -> Error {
    match error {
        StorageError::Destroyed => error!(TaichiRuntimeError, "cannot use `{name}`: {error}")
            .with_help("a field ends with its tree's `destroy()`, or with the next `ti.init()` or `ti.reset()`"),
        _ => error!(TaichiRuntimeError, "cannot allocate `{name}`: {error}"),
    }
}

impl From<StorageError> for Error {
    fn from(error: StorageError) -> Self {
        Self::new(ErrorKind::TaichiRuntimeError, error.to_string())
    }
}

/// What `finalize()` returns.
pub(crate) struct TreeHandle(pub Arc<Tree>);

pub static SNODE_TREE: BuiltinType =
    BuiltinType::new("SNodeTree", "A finalized layout, with its memory.").with_methods(METHODS);

impl Object for TreeHandle {
    fn builtin_type(&self) -> &'static BuiltinType {
        &SNODE_TREE
    }
}

const METHODS: &[Native] = &[Native::new("destroy", |interp, args| {
    let (TreeHandle(tree), rest) = args.receiver()?;
    let [] = rest.exactly()?;
    interp.require_host("destroy a tree")?;
    tree.destroy().map_err(|_| error!(TaichiRuntimeError, "this tree has already been destroyed"))?;
    interp.doubt_instances();
    Ok(Value::None)
})
.with_doc("destroy() -> None\nFrees its memory. Any later use of its fields is an error.")];

/// An engine's trees. It keeps none alive, so one that nothing can reach gives its memory back.
pub struct Trees {
    /// `ti.root`
    pub root: Value,
    /// The root node that `ti.root` stands for, until its tree is used.
    pub(super) pending: Option<Arc<Node>>,
    pub(super) shaped: ShapedFields,
    pub(crate) made: Made,
    registered: Vec<Registered>,
    epoch: u64,
}

struct Registered {
    tree: Weak<Tree>,
    fields: Box<[Name]>,
    derivatives: Box<[(Derivative, LeafId)]>,
}

impl Default for Trees {
    fn default() -> Self {
        Self {
            root: Value::object(Root),
            pending: None,
            shaped: ShapedFields::default(),
            made: Made::default(),
            registered: Vec::new(),
            epoch: 0,
        }
    }
}

impl Trees {
    fn register(&mut self, tree: &Arc<Tree>, draft: &Draft) {
        self.made.count += 1;
        let entry = Registered {
            tree: Arc::downgrade(tree),
            fields: draft.fields.iter().cloned().collect(),
            derivatives: draft.leaves.iter().filter_map(|leaf| Some((leaf.kind?, leaf.id))).collect(),
        };
        push_sweeping(&mut self.registered, entry, |it| it.tree.upgrade().is_some_and(|tree| !tree.is_destroyed()));
    }

    /// Gives some trees to a new version of the program, so that they outlive this one.
    pub(super) fn hand_over(&mut self, heir: &mut Self, is_given: &dyn Fn(*const Tree) -> bool) {
        heir.registered.extend(self.registered.extract_if(.., |entry| is_given(entry.tree.as_ptr())));
        self.shaped.hand_over(&mut heir.shaped, is_given);
    }

    /// Whether the program has called `ti.init` or `ti.reset`.
    pub fn have_restarted(&self) -> bool {
        self.epoch > 0
    }

    /// The fields and the size of each tree that is alive, oldest first.
    pub fn usage(&self) -> impl Iterator<Item = (&[Name], Usage)> {
        self.registered.iter().filter_map(|entry| Some((&*entry.fields, entry.tree.upgrade()?.usage()?)))
    }

    /// Passes over the trees that have been destroyed, which is the only way for `work` to fail.
    fn for_each(&self, work: impl Fn(&Arc<Tree>) -> Result<(), StorageError>) {
        self.registered.iter().filter_map(|entry| entry.tree.upgrade()).for_each(|tree| _ = work(&tree));
    }

    /// The scalars of every field's `grad`, or of its `dual`, in the trees that are alive.
    pub(crate) fn derivatives(&self, kind: Derivative) -> Vec<ScalarField> {
        let mut fields = Vec::new();
        for entry in self.registered.iter().filter(|entry| !entry.derivatives.is_empty()) {
            let Some(tree) = entry.tree.upgrade().filter(|tree| !tree.is_destroyed()) else { continue };
            fields.extend(entry.derivatives.iter().filter(|(of, _)| *of == kind).map(|&(_, leaf)| tree.field(leaf)));
        }
        fields
    }

    pub(super) fn deactivate_all(&self) {
        self.for_each(|tree| tree.node(NodeId::ROOT).deactivate_all());
    }

    /// Also ends the trees that have not been finalised.
    pub fn destroy_all(&mut self) {
        self.for_each(|tree| tree.destroy());
        (self.registered, self.pending) = (Vec::new(), None);
        self.shaped = ShapedFields::default();
        self.epoch += 1;
    }
}
