//! Runs a program's module scope only to define things: kernels are compiled and not launched, main loops are passed
//! over, and a statement that fails does not end it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::overview::is_decorated;
use super::{Finding, Overview, tidy};
use crate::python::eval::{Flow, Frame, ModuleId};
use crate::source::Name;
use crate::syntax::{Expr, ExprKind, Piece, Stmt};
use crate::taichi::kernel::DryRun;
use crate::{Error, ErrorKind, Interp, Result};

/// A loop that calls one of these, or a kernel, is a main loop.
const WAITING: [&str; 3] = ["show", "sleep", "input"];

/// After so many calls of kernels, any loop that makes another ends. Its text may not show that it does.
const MOST_CALLS: usize = 1000;

#[derive(Default)]
pub struct Survey {
    findings: Vec<Finding>,
    /// Whether a statement has failed or a loop has been passed over, so that values may be missing.
    has_gaps: bool,
    /// Whether each body, by its address, is a main loop's.
    loops: FxHashMap<usize, bool>,
}

impl Interp {
    /// `run` runs a file, in a version of its own that is then dropped.
    pub fn check_file(&mut self, run: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<Vec<Finding>> {
        let check = |_: &mut Self, trial: &mut Self| {
            (trial.session.survey, trial.taichi.kernels.dry_run) = (Some(Box::default()), Some(DryRun::default()));
            let (ran, warnings) = trial.holding_warnings(&mut *run);
            ran.or_else(|error| trial.note_failure(error))?;
            let mut findings = trial.session.survey.take().unwrap_or_default().findings;
            let overview = Overview::of(trial);
            // These follow from a statement that has failed, or has not run.
            findings.retain(|it| {
                it.error.kind() != ErrorKind::NameError
                    || it.place().is_none_or(|at| !overview.bound.contains(at.text()) || it.is_error)
            });
            findings.extend(warnings.into_iter().map(Finding::of_warning));
            findings.extend(trial.check_with(&overview)?);
            for module in trial.own_modules() {
                for code in trial.globals(module).codes.clone() {
                    findings.extend(overview.read_module(trial, module, &code)?);
                }
            }
            Ok(tidy(findings))
        };
        self.lending_to(&mut self.blank_version(), check).0
    }

    fn survey(&mut self) -> &mut Survey {
        self.session.survey.get_or_insert_default()
    }

    fn dry_run(&mut self) -> &mut DryRun {
        self.taichi.kernels.dry_run.get_or_insert_default()
    }

    pub(in crate::session) fn survey_file(&mut self, module: ModuleId, path: &str, text: String) -> Result<()> {
        let statements = self.parse_file(module, path, text)?;
        self.module(module).codes.extend(statements.iter().map(|statement| statement.code.clone()));
        for statement in &statements {
            let outcome = self.run_top_level(module, statement);
            for error in std::mem::take(&mut self.dry_run().errors) {
                let is_error = !self.survey().has_gaps || error.kind() == ErrorKind::TaichiSyntaxError;
                self.survey().findings.push(Finding { error, is_error });
            }
            outcome.map(drop).or_else(|error| self.note_failure(error))?;
        }
        Ok(())
    }

    fn note_failure(&mut self, error: Error) -> Result<()> {
        use ErrorKind::*;
        self.poll_stop()?;
        let (kind, has_called) = (error.kind(), self.dry_run().calls > 0);
        let survey = self.survey();
        let is_sure = kind.is_a(SyntaxError) || kind.is_a(ImportError);
        // The host may have no files for it, and a kernel's results have been zeros.
        let is_error = is_sure || !survey.has_gaps && !kind.is_a(OSError) && (!has_called || kind.is_a(NameError));
        survey.findings.extend((kind != SystemExit).then_some(Finding { error, is_error }));
        survey.has_gaps = true;
        Ok(())
    }

    pub(in crate::session) fn survey_iteration(&mut self, frame: &mut Frame, body: &[Stmt]) -> Result<Flow> {
        if frame.code.source.is_library || self.is_staging() {
            return self.run_block(frame, body);
        }
        let known = self.survey().loops.get(&body.as_ptr().addr()).copied();
        let is_main = known.unwrap_or_else(|| !called_names(body).is_disjoint(&self.launchers()));
        self.survey().loops.insert(body.as_ptr().addr(), is_main);
        let calls = self.dry_run().calls;
        if !is_main {
            let flow = self.run_block(frame, body)?;
            if self.dry_run().calls <= calls.max(MOST_CALLS) || !matches!(flow, Flow::Next | Flow::Continue) {
                return Ok(flow);
            }
        }
        self.survey().has_gaps = true;
        Ok(Flow::Break)
    }

    /// The names of the kernels, of what waits, and of the functions that call any of those.
    fn launchers(&self) -> FxHashSet<Name> {
        let (mut launchers, mut functions) = (FxHashSet::from_iter(WAITING.map(Name::from)), Vec::new());
        for code in self.own_modules().into_iter().flat_map(|module| &self.globals(module).codes) {
            Piece::walk(&code.body, (), &mut |piece, ()| {
                if let Some((function, name)) = piece.code().and_then(|it| Some((it, it.name.clone()?))) {
                    launchers.extend(is_decorated(piece, code, "kernel").then(|| name.clone()));
                    functions.push((name, called_names(&function.body)));
                }
                Some(())
            });
        }
        while let Some(caller) = functions.iter().position(|(_, called)| !called.is_disjoint(&launchers)) {
            launchers.insert(functions.swap_remove(caller).0);
        }
        launchers
    }
}

fn called_names(block: &[Stmt]) -> FxHashSet<Name> {
    let mut names = FxHashSet::default();
    Piece::walk(block, (), &mut |piece, ()| {
        if let Piece::Expr(Expr { kind: ExprKind::Call(call), .. }) = piece {
            match &call.callee.kind {
                ExprKind::Variable(variable) => _ = names.insert(variable.name.clone()),
                ExprKind::Attribute(_, name) => _ = names.insert(name.clone()),
                _ => {}
            }
        }
        Some(())
    });
    names
}
