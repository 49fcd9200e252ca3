//! What `--stats` prints.

use std::io::{self, Write};
use std::time::Duration;

use fajin::Engine;
use fajin::internals::{KernelStats, TaskTier};

pub fn stats(engine: &Engine, out: &mut impl Write) -> io::Result<()> {
    let heading = ["kernel", "launches", "time", "bytecode", "compile", "native", "jit", "tier"].map(String::from);
    let rows = engine.loaded_kernels().map(|kernel| row(kernel.name(), &kernel.stats()));
    let table: Vec<_> = [heading].into_iter().chain(rows).collect();
    let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let widths: Vec<_> = (0..table[0].len()).map(width).collect();
    for [name, figures @ .., tier] in &table {
        write!(out, "{name:0$}", widths[0])?;
        figures.iter().zip(&widths[1..]).try_for_each(|(figure, width)| write!(out, "  {figure:>width$}"))?;
        writeln!(out, "  {tier}")?;
    }
    for (fields, usage) in engine.trees() {
        writeln!(
            out,
            "tree of {}: {} B live, {} B reserved",
            fields.join(", "),
            usage.live_bytes,
            usage.reserved_bytes
        )?;
    }
    match engine.instruction_set() {
        Ok(name) => writeln!(out, "instruction set: {name}"),
        Err(reason) => writeln!(out, "no native code: {reason}"),
    }
}

fn row(name: &str, stats: &KernelStats) -> [String; 8] {
    let (mut native_bytes, mut jit_time, mut tiers) = (0, Duration::ZERO, Vec::new());
    for task in &stats.tasks {
        let tier = match &task.tier {
            TaskTier::Interpreted => "interp".into(),
            TaskTier::Refused(reason) => format!("interp ({reason})"),
            TaskTier::Native { code_bytes, compile_time } => {
                (native_bytes, jit_time) = (native_bytes + code_bytes, jit_time + *compile_time);
                "native".into()
            }
        };
        tiers.push(format!("{} {tier}", if task.parallel { "parallel" } else { "serial" }));
    }
    let if_native = |figure: String| if native_bytes == 0 { "-".into() } else { figure };
    [
        name.into(),
        stats.launches.to_string(),
        milliseconds(stats.run_time),
        format!("{} B", stats.tasks.iter().map(|task| task.bytecode_bytes).sum::<usize>()),
        milliseconds(stats.compile_time),
        if_native(format!("{native_bytes} B")),
        if_native(milliseconds(jit_time)),
        tiers.join(", "),
    ]
}

pub fn milliseconds(time: Duration) -> String {
    format!("{:.3} ms", time.as_secs_f64() * 1e3)
}
