//! Resolves names to slots by Python's rules.
//!
//! A function has one frame. Comprehensions and class bodies are blocks in it, with slots of their own.
//! A name of an enclosing function gets a slot in every function on the way down, each capturing the last.

use indexmap::IndexMap;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Capture, Role, Slot};
use crate::limits::with_stack;
use crate::source::Name;

/// The hidden variable through which a method finds its class.
pub const CLASS_VARIABLE: &str = "__class__";

pub struct Scopes<'a> {
    /// Outermost first. The first is the module's.
    functions: Vec<FunctionScope>,
    global_slot: &'a mut dyn FnMut(&Name) -> u32,
    /// The name of the innermost class.
    pub class: Option<Name>,
}

#[derive(Default)]
pub struct FunctionScope {
    blocks: Vec<Block>,
    pub slot_count: u32,
    pub is_generator: bool,
    pub cleans_up: bool,
    pub role: Role,
    pub is_kernel_code: bool,
    pub captures: Vec<Capture>,
    /// The slot of each capture, by its slot in the enclosing function.
    captured: FxHashMap<u32, u32>,
    open_loops: u32,
}

struct Block {
    /// None for a name that is declared `global`.
    names: IndexMap<Name, Option<u32>, FxBuildHasher>,
    is_class: bool,
}

impl FunctionScope {
    pub fn new_slot(&mut self) -> u32 {
        self.slot_count += 1;
        self.slot_count - 1
    }
}

impl<'a> Scopes<'a> {
    pub fn new(global_slot: &'a mut dyn FnMut(&Name) -> u32) -> Self {
        Self { functions: vec![FunctionScope::default()], global_slot, class: None }
    }

    pub fn function(&mut self) -> &mut FunctionScope {
        self.functions.last_mut().expect("the module's scope closes last")
    }

    /// False at module scope and in a class body.
    pub fn in_function_body(&mut self) -> bool {
        self.functions.len() > 1 && self.function().blocks.len() == 1
    }

    pub fn is_in_kernel_code(&self) -> bool {
        self.functions.iter().any(|function| function.is_kernel_code)
    }

    pub fn in_class_body(&mut self) -> bool {
        self.function().blocks.last().is_some_and(|block| block.is_class)
    }

    pub fn open_loops(&mut self) -> &mut u32 {
        &mut self.function().open_loops
    }

    pub fn enter_function(&mut self) {
        self.functions.push(FunctionScope::default());
        self.enter_block(false);
    }

    pub fn leave_function(&mut self) -> FunctionScope {
        self.functions.pop().unwrap_or_default()
    }

    pub fn enter_block(&mut self, is_class: bool) {
        self.function().blocks.push(Block { names: IndexMap::default(), is_class });
    }

    /// Returns the block's variables.
    pub fn leave_block(&mut self) -> Vec<(Name, u32)> {
        let names = self.function().blocks.pop().into_iter().flat_map(|block| block.names);
        names.filter_map(|(name, slot)| Some((name, slot?))).collect()
    }

    /// Gives the name a slot in the innermost block.
    pub fn declare(&mut self, name: Name) -> u32 {
        let slot = self.function().new_slot();
        self.insert(name, Some(slot));
        slot
    }

    fn insert(&mut self, name: Name, slot: Option<u32>) {
        let name = self.private_form(&name).map_or(name, Name::from);
        self.function().blocks.last_mut().expect("a block is open").names.insert(name, slot);
    }

    pub fn is_declared(&mut self, name: &str) -> bool {
        let private = self.private_form(name);
        self.function().blocks.last().is_some_and(|block| block.names.contains_key(private.as_deref().unwrap_or(name)))
    }

    /// In a class `C`, `__x` means `_C__x`.
    pub fn private_form(&self, name: &str) -> Option<String> {
        let class = self.class.as_ref()?.trim_start_matches('_');
        (name.starts_with("__") && !name.ends_with("__") && !class.is_empty()).then(|| format!("_{class}{name}"))
    }

    /// Declares every name that a body or a target binds.
    pub fn declare_all(&mut self, bindings: Bindings) {
        for name in bindings.globals {
            self.insert(name.into(), None);
        }
        for name in bindings.assigned {
            if !self.is_declared(name) && !bindings.nonlocals.contains(&name) {
                self.declare(name.into());
            }
        }
    }

    pub fn resolve(&mut self, name: &Name) -> Slot {
        self.find(name).unwrap_or_else(|| Slot::Global((self.global_slot)(name)))
    }

    pub fn find(&mut self, name: &Name) -> Option<Slot> {
        let blocks = self.functions.iter().enumerate().flat_map(|(depth, f)| f.blocks.iter().map(move |b| (depth, b)));
        let current = self.functions.len() - 1;
        // Code inside a class body does not see the class's members.
        let mut visible = blocks.rev().enumerate().filter(|(distance, (_, block))| *distance == 0 || !block.is_class);
        let (depth, is_class, slot) =
            visible.find_map(|(_, (depth, block))| Some((depth, block.is_class, *block.names.get(name)?)))?;
        let mut slot = slot?;
        for function in &mut self.functions[depth + 1..=current] {
            slot = match function.captured.get(&slot) {
                Some(&inner) => inner,
                None => {
                    let inner = function.new_slot();
                    function.captures.push(Capture { name: name.clone(), outer: slot, inner });
                    function.captured.insert(slot, inner);
                    inner
                }
            };
        }
        Some(if is_class { Slot::Member(slot) } else { Slot::Local(slot) })
    }
}

/// The names that some code binds in its own scope.
#[derive(Default)]
pub struct Bindings<'t> {
    assigned: Vec<&'t str>,
    globals: Vec<&'t str>,
    nonlocals: FxHashSet<&'t str>,
}

impl<'t> Bindings<'t> {
    pub fn of_body(body: &'t [ast::Stmt]) -> Self {
        let mut bindings = Self::default();
        bindings.visit_body(body);
        bindings
    }

    pub fn of_expr(expr: &'t ast::Expr) -> Self {
        let mut bindings = Self::default();
        bindings.visit_expr(expr);
        bindings
    }
}

impl<'t> Visitor<'t> for Bindings<'t> {
    fn visit_stmt(&mut self, stmt: &'t ast::Stmt) {
        match stmt {
            ast::Stmt::FunctionDef(def) => self.assigned.push(&def.name),
            ast::Stmt::ClassDef(def) => self.assigned.push(&def.name),
            ast::Stmt::Global(global) => self.globals.extend(global.names.iter().map(|name| name.as_str())),
            ast::Stmt::Nonlocal(nonlocal) => self.nonlocals.extend(nonlocal.names.iter().map(|name| name.as_str())),
            _ => with_stack(|| visitor::walk_stmt(self, stmt)),
        }
    }

    fn visit_expr(&mut self, expr: &'t ast::Expr) {
        match expr {
            ast::Expr::Name(name) if !name.ctx.is_load() => self.assigned.push(&name.id),
            ast::Expr::Lambda(_) => {}
            _ => with_stack(|| visitor::walk_expr(self, expr)),
        }
    }

    fn visit_comprehension(&mut self, clause: &'t ast::Comprehension) {
        clause.ifs.iter().for_each(|condition| self.visit_expr(condition));
    }

    fn visit_pattern(&mut self, pattern: &'t ast::Pattern) {
        match pattern {
            ast::Pattern::MatchAs(ast::PatternMatchAs { name, .. })
            | ast::Pattern::MatchStar(ast::PatternMatchStar { name, .. })
            | ast::Pattern::MatchMapping(ast::PatternMatchMapping { rest: name, .. }) => {
                self.assigned.extend(name.as_deref())
            }
            _ => {}
        }
        with_stack(|| visitor::walk_pattern(self, pattern));
    }

    fn visit_alias(&mut self, alias: &'t ast::Alias) {
        self.assigned.push(bound_name(alias));
    }

    fn visit_except_handler(&mut self, handler: &'t ast::ExceptHandler) {
        let ast::ExceptHandler::ExceptHandler(clause) = handler;
        self.assigned.extend(clause.name.as_deref());
        self.visit_body(&clause.body);
    }
}

/// The variable that an import assigns.
pub fn bound_name(alias: &ast::Alias) -> &str {
    alias.asname.as_deref().unwrap_or_else(|| alias.name.split('.').next().unwrap_or_default())
}
