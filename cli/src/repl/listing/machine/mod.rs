//! A task's machine code, with a label for each place that it jumps to.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod decoder;

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod decoder {
    pub fn decode(_: &[u8]) -> Vec<super::Instruction> {
        unreachable!("this architecture has no JIT")
    }
}

use std::collections::BTreeSet;

use fajin_jit::{Isa, Listing, Origin};
use fajin_script::session::prompt::SourceLine;
use fajin_vm::bytecode::VerifiedTask;

use super::{Page, source_heading};

pub struct Instruction {
    pub offset: usize,
    /// It ends where the target's label should follow, if there is a target.
    pub text: String,
    /// The offset that it jumps to, or calls.
    pub target: Option<usize>,
}

pub fn write<'a>(
    page: &mut Page,
    name: &str,
    task: &VerifiedTask,
    isa: Isa,
    line_of: impl Fn(u32) -> Option<&'a SourceLine>,
) {
    let title = format!("{name}: {}", task.describe_schedule());
    let Listing { instructions, layout } = match isa.listing(task) {
        Ok(listing) => listing,
        Err(reason) => return page.title(format_args!("{title}, stays in the interpreter: {reason}")),
    };
    page.title(format_args!("{title}, {} bytes for {}", instructions.len(), isa.name()));
    let instructions = decoder::decode(&instructions);
    let targets = BTreeSet::from_iter(instructions.iter().filter_map(|instruction| instruction.target));
    let targets = Vec::from_iter(targets);
    let label = |offset| targets.binary_search(&offset).ok().map(|number| format!("L{number}"));
    for Instruction { offset, text, target } in instructions {
        if offset == layout.out_of_line {
            page.title("out of line:");
        }
        let heading = match layout.origin_at(offset) {
            Origin::Setup => source_heading(None),
            Origin::Bytecode(position) => source_heading(line_of(position)),
            Origin::Exit => "exit".into(),
            Origin::Detours => "register moves between a branch and its target".into(),
            Origin::Routines => "shared routines".into(),
            Origin::Entry => "entry".into(),
        };
        let own_label = label(offset).map(|label| label + ":").unwrap_or_default();
        let target = target.and_then(label).unwrap_or_default();
        page.row(heading, format_args!("{offset:7x}  {own_label:6} {text}{target}"));
    }
}
