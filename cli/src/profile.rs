//! What `--profile` prints and `--perf-map` writes.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use fajin::internals::profile::{Finding, Profile, TaskKind, TaskProfile};

use crate::report::milliseconds;

/// A loop with less of the kernels' time than this gets no advice.
const PERCENT_THAT_MATTERS: f64 = 5.0;

/// `elapsed` is the time of the whole program.
pub fn report(profile: &Profile, elapsed: Duration, out: &mut impl Write) -> io::Result<()> {
    let mut kernels: Vec<_> = profile.kernels().collect();
    kernels.sort_by_key(|kernel| Reverse(kernel.time()));
    let total: Duration = kernels.iter().map(|kernel| kernel.time()).sum();
    let percent = |time: Duration| 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
    let figures = |time, launches: u64| format!("{:5.1}%  {:>13}  {launches:8}", percent(time), milliseconds(time));

    writeln!(out, "kernels took {} of the program's {}\n", milliseconds(total), milliseconds(elapsed))?;
    writeln!(out, " share           time  launches  tier    form         active  kernel and loop")?;
    for kernel in &kernels {
        writeln!(out, "{}{:31}{}", figures(kernel.time(), kernel.launches), "", kernel.code.name())?;
        for (task, stats) in kernel.tasks.iter().zip(kernel.code.stats().tasks).filter(|(task, _)| task.launches > 0) {
            let form = if task.kind == TaskKind::SerialCode { "" } else { task.form.name() };
            let active = stats.active_lanes.map_or(String::new(), |share| format!("{:.0}%", 100.0 * share));
            let (figures, tier) = (figures(task.time, task.launches), tier(task));
            writeln!(out, "{figures}  {tier:6}  {form:11}  {active:>6}    {}", task.title())?;
        }
    }

    let mut tasks: Vec<_> =
        kernels.iter().flat_map(|kernel| kernel.tasks.iter().map(move |task| (kernel, task))).collect();
    tasks.retain(|(_, task)| task.kind != TaskKind::SerialCode && percent(task.time) >= PERCENT_THAT_MATTERS);
    tasks.sort_by_key(|(_, task)| Reverse(task.time));
    for (kernel, task) in tasks.iter().filter(|(_, task)| task.findings().next().is_some()) {
        writeln!(out, "\n{}: {} ({:.1}%)", kernel.code.name(), task.title(), percent(task.time))?;
        advise(task, out)?;
    }
    Ok(())
}

fn tier(task: &TaskProfile) -> &'static str {
    match task.native_launches {
        0 => "interp",
        launches if launches == task.launches => "native",
        _ => "both",
    }
}

/// Each kind of cost, with the lines that have it and one hint.
fn advise(task: &TaskProfile, out: &mut impl Write) -> io::Result<()> {
    let mut findings: Vec<_> = task.findings().collect();
    findings.sort_by_key(|finding| finding.cost);
    for same_cost in findings.chunk_by(|a, b| a.cost == b.cost) {
        let (what, hint) = same_cost[0].cost.explanation();
        writeln!(out, "  {what}")?;
        for same_line in same_cost.chunk_by(|a, b| a.location.path_and_line() == b.location.path_and_line()) {
            let Finding { location, .. } = same_line[0];
            let accessed: Vec<_> = same_line.iter().filter_map(|finding| finding.accessed.as_deref()).collect();
            let accessed = if accessed.is_empty() { String::new() } else { format!(" ({})", accessed.join(", ")) };
            let text = location.line_text();
            writeln!(out, "    {}{accessed}: {text}", location.path_and_line())?;
        }
        writeln!(out, "    help: {hint}")?;
    }
    Ok(())
}

/// The folder is shared, so this follows no link that another user has left there.
pub fn write_perf_map(profile: &Profile, path: &Path) -> io::Result<()> {
    _ = fs::remove_file(path);
    File::create_new(path)?.write_all(perf_map(profile).as_bytes())
}

/// A line for each piece of native code: its address, its size and its name.
fn perf_map(profile: &Profile) -> String {
    let mut map = String::new();
    for kernel in profile.kernels() {
        for (number, code) in kernel.code.machine_code().enumerate() {
            let Some(code) = code else { continue };
            let function = || format!("function {}", number - kernel.tasks.len());
            let title = kernel.tasks.get(number).map_or_else(function, TaskProfile::title);
            let name = format!("{}: {title}", kernel.code.name()).replace(char::is_control, " ");
            map += &format!("{:x} {:x} {name}\n", code.as_ptr().addr(), code.len());
        }
    }
    map
}
