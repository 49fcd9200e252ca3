//! What `fajin bench` does: times a workload or compares it, prints the table, and saves a baseline.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use crate::baseline::{Baseline, Shelf, settings_of, this_machine};
use crate::error::error;
use crate::rounds::{self, Survey};
use crate::table::{Table, show_time};
use crate::verdict::median;
use crate::workload::name_of;
use crate::{Conclusion, Precision, Result, Workload};

/// Sums of floats may be taken in another order, so checksums that differ by a smaller share count as equal.
const TOLERANCE_OF_CHECKSUMS: f64 = 1e-4;

/// What [`Workload::report`] should do, besides timing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The name of a baseline to compare with.
    pub baseline: Option<String>,
    /// The name of a baseline to save, unless the program fails or is slower.
    pub save: Option<String>,
    /// Where baselines are kept.
    pub folder: PathBuf,
    /// How closely to look.
    pub precision: Precision,
}

impl Default for Request {
    fn default() -> Self {
        Self { baseline: None, save: None, folder: ".fajin-baselines".into(), precision: Precision::default() }
    }
}

/// Seconds for a step, by the tier's name.
type Times = BTreeMap<String, f64>;

struct Comparison {
    conclusion: Conclusion,
    old: Times,
    new: Times,
}

impl Workload {
    /// Times it on each tier, without Criterion, and prints a table. If it has a baseline or an
    /// [older file](Self::against) to compare with, the two run in turn.
    pub fn report(&self, request: &Request, out: &mut dyn Write) -> Result<Conclusion> {
        let new = self.resolved()?;
        let shelf = Shelf::of(&new, &request.folder);
        let destination = request.save.as_ref().map(|name| shelf.path(name)).transpose()?;
        let (conclusion, times) = match (&request.baseline, new.old_version()) {
            (Some(_), Some(_)) => return Err(error!("compare with a baseline or with a file, not with both")),
            (Some(name), None) => against_baseline(&new, name, &shelf, request.precision, out)?,
            (None, Some(old)) => compare(&old, &new, request.precision, out).map(|end| (end.conclusion, end.new))?,
            (None, None) => (Conclusion::Passed, time(&new, request.precision, out)?),
        };
        match (destination, conclusion) {
            (Some(path), Conclusion::Passed) => {
                Baseline::of(&new, times).write(&path)?;
                writeln!(out, "saved {}", path.display())?;
            }
            (Some(_), Conclusion::Slower) => writeln!(out, "note: a version that is slower is not saved")?,
            (None, _) => {}
        }
        Ok(conclusion)
    }
}

fn introduce(workload: &Workload, out: &mut dyn Write) -> Result<()> {
    let setup = workload.setup_code()?.map(|setup| format!(", after {setup}")).unwrap_or_default();
    writeln!(out, "timing {} of {}{setup}", workload.describe_step(), workload.title)?;
    Ok(writeln!(out, "with {}", settings_of(workload))?)
}

fn time(workload: &Workload, precision: Precision, out: &mut dyn Write) -> Result<Times> {
    introduce(workload, out)?;
    let (mut times, mut checksums) = (Times::new(), Vec::new());
    for tier in workload.chosen_tiers() {
        let survey = Survey::of(workload, tier, precision)?;
        if times.is_empty() {
            let checksum = if survey.checksum.is_some() { "  checksum" } else { "" };
            writeln!(out, "tier   {:>10} {:>10} {:>10} {:>10}{checksum}", "first", "median", "least", "most")?;
        }
        let rounds = rounds::alone(workload, &survey, tier, precision)?;
        let figures = [survey.first_step, median(&rounds), rounds[0], rounds[rounds.len() - 1]];
        let figures = figures.map(|seconds| format!("{:>10}", show_time(seconds))).join(" ");
        let row = format!("{:6} {figures}  {}", name_of(tier), survey.checksum.as_deref().unwrap_or_default());
        writeln!(out, "{}", row.trim_end())?;
        times.insert(name_of(tier).into(), median(&rounds));
        checksums.extend(survey.checksum);
    }
    if checksums.iter().any(|checksum| !agree(checksum, &checksums[0])) {
        writeln!(out, "note: the checksums differ, so the tiers may not have done the same work")?;
    }
    Ok(times)
}

fn compare(old: &Workload, new: &Workload, precision: Precision, out: &mut dyn Write) -> Result<Comparison> {
    old.files.main(&old.path)?;
    introduce(new, out)?;
    writeln!(out, "against {}", old.title)?;
    let tiers = new.chosen_tiers();
    let table = Table::start("tier", tiers.iter().map(|&tier| name_of(tier)), out)?;
    let mut comparison = Comparison { conclusion: Conclusion::Passed, old: Times::new(), new: Times::new() };
    let mut checksums = None;
    for tier in tiers {
        let (new_survey, old_survey) = (Survey::of(new, tier, precision)?, Survey::of(old, tier, precision)?);
        let judgement = rounds::side_by_side([old, new], [&old_survey, &new_survey], tier, precision)?;
        table.row(name_of(tier), Some(&judgement), out)?;
        comparison.conclusion = comparison.conclusion.max(judgement.conclusion());
        comparison.old.insert(name_of(tier).into(), judgement.times.old);
        comparison.new.insert(name_of(tier).into(), judgement.times.new);
        checksums = checksums.or(old_survey.checksum.zip(new_survey.checksum).filter(|(old, new)| !agree(old, new)));
    }
    if let Some((old, new)) = checksums {
        writeln!(out, "note: the checksum was {old} and is {new}, so the two do not compute the same")?;
    }
    Ok(comparison)
}

fn agree(one: &str, other: &str) -> bool {
    let is_close = |(a, b): (f64, f64)| (a - b).abs() <= TOLERANCE_OF_CHECKSUMS * a.abs().min(b.abs());
    let are_integers = one.parse::<i128>().is_ok() && other.parse::<i128>().is_ok();
    one == other || (!are_integers && one.parse().ok().zip(other.parse().ok()).is_some_and(is_close))
}

fn against_baseline(
    new: &Workload,
    name: &str,
    shelf: &Shelf,
    precision: Precision,
    out: &mut dyn Write,
) -> Result<(Conclusion, Times)> {
    let path = shelf.path(name)?;
    if path.try_exists().is_ok_and(|exists| !exists) {
        let others = match &shelf.names()[..] {
            [] => "None has been saved from this folder".into(),
            names => format!("There are: {}", names.join(", ")),
        };
        let (step, title, path) = (new.describe_step(), &new.title, path.display());
        return Err(error!("there is no baseline `{name}` for {step} of {title}, which would be {path}. {others}"));
    }
    let baseline = Baseline::read(&path)?;
    let old = baseline.version_of(new, format!("the baseline `{name}`"));
    let comparison = compare(&old, new, precision, out)?;
    for note in notes(&baseline, new, &comparison.old, precision) {
        writeln!(out, "note: {note}")?;
    }
    Ok((comparison.conclusion, comparison.new))
}

/// What has changed since the baseline was saved, apart from the program.
fn notes(baseline: &Baseline, new: &Workload, old_times: &Times, precision: Precision) -> Vec<String> {
    let changed =
        |file| format!("{file} has changed since the baseline was saved, and both sides read it as it is now");
    let mut notes: Vec<_> = baseline.changed_data().map(changed).collect();
    if baseline.arguments != new.options.arguments {
        notes.push(format!("the baseline ran with its own arguments, {:?}", baseline.arguments));
    }
    if baseline.machine != this_machine() {
        notes.push(format!(
            "the baseline is from another machine ({}). Its program ran again on this one, so the verdicts hold",
            baseline.machine
        ));
        return notes;
    }
    if baseline.settings != settings_of(new) {
        notes.push(format!("the baseline was saved with {}, but both sides ran as above", baseline.settings));
    }
    for (tier, &now) in old_times {
        let has_moved = |&&then: &&f64| (now / then).max(then / now) > 1.0 + 2.0 * precision.threshold / 100.0;
        notes.extend(baseline.seconds.get(tier).filter(has_moved).map(|&then| {
            let then = show_time(then);
            format!("on `{tier}` the baseline took {then} when it was saved: the machine's load or fajin has changed")
        }));
    }
    notes
}
