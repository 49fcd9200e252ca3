//! Loads a version of a program beside the one that is running, and replaces that only if all goes well.
//!
//! 1. The new version runs its module scope, on memory of its own, and a `census` takes a `picture` of what that leaves.
//! 2. `twins` pairs its values with those that the old module scope made, and `merge` brings in what the program has
//!    changed since, through `translation`.
//! 3. It must serve the host's `interface`, pass a `rehearsal` of the calls in use, and have no new error in a check.
//! 4. The data is copied, or changes hands.
//!
//! Invariant: the old version loses nothing until the last step, which cannot fail once it has begun to take.

mod census;
mod claims;
mod interface;
mod members;
mod merge;
mod picture;
mod recipes;
mod rehearsal;
mod report;
mod translation;
mod twins;

use std::collections::hash_map::Entry;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::census::Census;
use self::claims::Claims;
pub use self::interface::{Interface, Reliance};
use self::merge::Merge;
pub(super) use self::picture::Mark;
use self::picture::{Kind, Picture};
use self::recipes::Recipes;
use self::rehearsal::Rehearsal;
pub use self::report::{Change, Discard, Outcome, Report, Subject};
use self::translation::Translator;
use self::twins::Side;
use super::Path;
use super::check::{Finding, Overview};
use crate::python::eval::ModuleId;
use crate::python::value::Value;
use crate::source::Name;
use crate::taichi::Settings;
use crate::taichi::data::Carrier;
use crate::{Error, ErrorKind, Interp, Result, error};

/// How many losses a refusal names.
const LOSSES_SHOWN: usize = 5;

/// A program's values as the module scopes of its files left them.
pub(crate) struct Baseline {
    picture: Picture,
    /// Read with the constants that the host had given then.
    recipes: Recipes,
    settings: Settings,
    /// The modules that functions have imported since, which a new version must import too.
    late_modules: Vec<Name>,
}

impl Interp {
    /// `run` is given the new version, which has no modules yet. `used` has the names that the host relies on.
    pub fn reload(
        &mut self,
        used: &[(&Path, Reliance)],
        declared: Option<&Interface>,
        discard: Discard,
        run: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<Report> {
        let is_fresh = discard == Discard::Everything || !self.has_program();
        let used = if is_fresh { &[] } else { used };
        if !is_fresh {
            // A tree must be one version's before the other shares it. One that does not fit has no data to keep.
            _ = self.finalize_root();
        }
        let in_use = Interface::in_use(self, used);
        let held = used.iter().filter_map(|(path, _)| Some(self.callee(path).ok()?.kernel()?.identity())).collect();
        let kernels = self.kernel_digests(&Overview::of(self))?;

        let mut next = self.blank_version();
        let (report, threads) = self.lending_to(&mut next, |old, new| {
            run(new)?;
            let late_modules = old.session.baseline.as_ref().filter(|_| !is_fresh).map(|it| it.late_modules.clone());
            let late_modules = late_modules.unwrap_or_default();
            for name in &late_modules {
                match new.import(name) {
                    Err(error) if error.kind() != ErrorKind::ModuleNotFoundError => return Err(error),
                    _ => {}
                }
            }
            let (census, settings) = (Census::of(new, &new.own_modules()), new.taichi.settings);
            let interfaces = Vec::from_iter(declared.into_iter().chain([&in_use]));
            let recipes = Recipes::read(new);
            let succession = Succession { interfaces, kernels, recipes: &recipes, discard };
            let report =
                if is_fresh { succession.afresh(old, new, &census) } else { succession.run(old, new, &census, held) };
            new.session.baseline = Some(Baseline { picture: census.picture, recipes, settings, late_modules });
            report
        });
        if report.is_ok() {
            if !is_fresh {
                next.continue_random_numbers_of(self);
            }
            self.exchange_machinery(&mut next);
            std::mem::swap(self, &mut next);
            self.runtime.set_threads(threads);
        }
        report
    }

    /// Does nothing until the load has ended.
    pub(super) fn add_to_baseline(&mut self, module: ModuleId) {
        let Some(mut baseline) = self.session.baseline.take() else { return };
        for (mark, node) in Census::of(self, &[module]).picture.0 {
            baseline.picture.0.entry(mark).or_insert(node);
        }
        baseline.late_modules.push(self.globals(module).name.clone());
        self.session.baseline = Some(baseline);
    }

    /// For each kernel that has a name, a hash of its text, the funcs that it calls and the constants that they read.
    fn kernel_digests(&mut self, overview: &Overview) -> Result<IndexMap<String, u64>> {
        let (mut digests, mut known) = (IndexMap::new(), FxHashMap::default());
        for named in self.named_kernels() {
            if let Entry::Vacant(entry) = known.entry(named.kernel.address()) {
                let receiver = named.name.rsplit_once('.').filter(|_| named.is_method);
                let receiver = receiver.and_then(|(owner, _)| self.find(&Path::parse(owner).ok()?).ok());
                entry.insert(overview.reach(self, &named.kernel, receiver.as_ref())?.digest);
            }
            digests.insert(named.name, known[&named.kernel.address()]);
        }
        Ok(digests)
    }
}

/// What a new version must meet, once its module scope has run.
struct Succession<'a> {
    interfaces: Vec<&'a Interface>,
    /// The old version's digests.
    kernels: IndexMap<String, u64>,
    /// The new version's.
    recipes: &'a Recipes,
    discard: Discard,
}

impl Succession<'_> {
    fn afresh(self, old: &mut Interp, new: &mut Interp, next: &Census) -> Result<Report> {
        self.interfaces.iter().try_for_each(|interface| interface.check(new))?;
        let overview = Overview::of(new);
        let findings = if old.has_program() { check(old, new, &overview)? } else { Vec::new() };
        let mut changes = self.kernel_changes(new, &overview)?;
        for (census, outcome) in [(&Census::of(old, &old.own_modules()), Outcome::Discarded), (next, Outcome::Added)] {
            let data = census.picture.0.iter().filter(|(_, node)| node.kind == Kind::Data);
            changes.extend(data.map(|(&mark, _)| Change::new(Subject::Field, census.name(mark), outcome, "")));
        }
        new.continue_lineage_of(old, &[]);
        Ok(Report { changes, findings })
    }

    fn run(self, old: &mut Interp, new: &mut Interp, next: &Census, held: FxHashSet<usize>) -> Result<Report> {
        if old.session.baseline.as_ref().is_some_and(|baseline| baseline.settings != old.taichi.settings) {
            // A function has called `ti.init`.
            new.taichi.settings = old.taichi.settings;
            new.forget_instances();
        }
        let now = Census::of(old, &old.own_modules());
        // A program that was run as a whole has no baseline, so its fields are kept by their names alone.
        let base = old.session.baseline.as_ref().map_or(&now.picture, |baseline| &baseline.picture);
        let unedited =
            old.session.baseline.as_ref().map(|it| self.recipes.shared_with(&it.recipes)).unwrap_or_default();
        let is_redrawn = &|global: &Name| unedited.get(global).is_some_and(|recipe| recipe.is_by_chance);
        let earlier = old.session.baseline.as_ref().map(|baseline| &baseline.recipes);
        let refilled = &next.under(&|global| earlier.is_some_and(|earlier| self.recipes.refills(earlier, global)));
        let redrawn = &next.under(is_redrawn);
        let twins =
            twins::pair_up(Side::new(base, Claims::read(old)), Side::new(&next.picture, Claims::read(new)), redrawn);
        let translator = Translator::new(old, new, base, [&now, next], &twins, redrawn)?;
        let mut merge =
            Merge { old, base, now: &now, next, is_redrawn, redrawn, refilled, translator, changes: Vec::new() };
        merge.run(new)?;
        let Merge { mut translator, changes: data_changes, .. } = merge;

        let losses = Vec::from_iter(data_changes.iter().filter(|change| change.outcome == Outcome::Discarded));
        if !losses.is_empty() && self.discard == Discard::Nothing {
            return Err(refusal(&losses));
        }
        self.interfaces.iter().try_for_each(|interface| interface.check(new))?;
        let overview = Overview::of(new);
        let are_callers_the_same = overview.outside_kernels == Overview::of(old).outside_kernels;
        let is_excused = &mut |new: &mut Interp, kernel: &Value| {
            Ok(!losses.is_empty() && overview.reach(new, kernel, None)?.may_read_unset_state())
        };
        Rehearsal { held, are_callers_the_same, overview: &overview, is_excused }.run(
            old,
            new,
            &now,
            &mut translator,
        )?;
        let data = now.picture.0.iter().zip(&now.values).filter(|((_, node), _)| node.kind == Kind::Data);
        let successors = data.filter_map(|((&mark, _), value)| Some([value.clone(), translator.counterpart(mark)?]));
        let successors = Vec::from_iter(successors);
        let as_they_were = next.under(&|global| unedited.contains_key(global));
        let pair = |(&mark, &twin): (&Mark, &Mark)| Some([now.value(mark)?.clone(), next.value(twin)?.clone()]);
        let as_they_were =
            Vec::from_iter(twins.iter().filter(|(_, twin)| as_they_were.contains(*twin)).filter_map(pair));
        let destroyed = Carrier::destroyed_again(new, &as_they_were)?;
        let mut carrier = translator.carrier;
        let findings = check(old, new, &overview)?;
        let changes = [self.kernel_changes(new, &overview)?, data_changes].concat();

        carrier.copy(new)?;
        new.continue_lineage_of(old, &successors);
        carrier.commit(old, new);
        for tree in destroyed {
            _ = tree.destroy();
            new.doubt_instances();
        }
        Ok(Report { changes, findings })
    }

    fn kernel_changes(&self, new: &mut Interp, overview: &Overview) -> Result<Vec<Change>> {
        let digests = new.kernel_digests(overview)?;
        let present = digests.iter().map(|(name, digest)| match self.kernels.get(name) {
            Some(before) if before == digest => (name, Outcome::Kept),
            Some(_) => (name, Outcome::Changed),
            None => (name, Outcome::Added),
        });
        let removed = self.kernels.keys().filter(|name| !digests.contains_key(*name)).map(|it| (it, Outcome::Removed));
        Ok(present
            .chain(removed)
            .map(|(name, outcome)| Change::new(Subject::Kernel, name.clone(), outcome, ""))
            .collect())
    }
}

/// Fails with the first certain error that the old version does not have too.
fn check(old: &mut Interp, new: &mut Interp, overview: &Overview) -> Result<Vec<Finding>> {
    let findings = new.check_with(overview)?;
    if !findings.iter().any(|finding| finding.is_error) {
        return Ok(findings);
    }
    old.exchange_machinery(new);
    let earlier = old.check_program();
    old.exchange_machinery(new);
    let earlier = earlier?;
    match findings.iter().find(|it| it.is_error && !earlier.iter().any(|earlier| earlier.is_like(it))) {
        Some(finding) => Err(finding.error.clone()),
        None => Ok(findings),
    }
}

fn refusal(losses: &[&Change]) -> Error {
    const HELP: &str = "if that is meant, the host must reload and ask to discard it";
    const LISTS: &str = "to keep the items of a list, add or move them in one reload, and edit them in another";
    let shown = losses.iter().take(LOSSES_SHOWN).map(|loss| format!("`{}` ({})", loss.name, loss.detail));
    let rest = (losses.len() > LOSSES_SHOWN).then(|| format!("{} more", losses.len() - LOSSES_SHOWN));
    error!(RuntimeError, "the reload would lose the data of {}", Vec::from_iter(shown.chain(rest)).join(", "))
        .with_help(if losses.iter().any(|loss| loss.name.contains('[')) {
            format!("{HELP}; {LISTS}")
        } else {
            HELP.into()
        })
}
