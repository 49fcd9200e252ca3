//! Kernels' code as text, under the source lines that it comes from.

#[cfg(feature = "jit")]
mod machine;

use std::fmt::Display;

use fajin_script::session::prompt::{Listing, SourceLine};
use fajin_vm::bytecode::VerifiedTask;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Bytecode,
    #[cfg(feature = "jit")]
    Machine(fajin_jit::Isa),
}

impl Form {
    /// For an engine's instruction set, or the reason why it has none.
    pub fn machine(instruction_set: Result<&str, &str>) -> Result<Self, String> {
        let name = instruction_set?;
        #[cfg(feature = "jit")]
        if let Ok(isa) = fajin_jit::Isa::named(name) {
            return Ok(Self::Machine(isa));
        }
        Err(format!("this build cannot decode {name}"))
    }

    pub fn render(self, listings: &[Listing]) -> String {
        let kernels = listings.iter().enumerate().map(|(position, listing)| {
            let (name, mut page) = (listing.code.name(), Page::default());
            let namesakes = |among: &[Listing]| among.iter().filter(|other| other.code.name() == name).count();
            match namesakes(listings) {
                1 => page.title(format_args!("kernel {name}")),
                all => page.title(format_args!("kernel {name} ({} of {all})", namesakes(&listings[..=position]))),
            }
            self.write_kernel(&mut page, listing);
            page.text
        });
        kernels.collect::<Vec<_>>().join("\n")
    }

    fn write_kernel(self, page: &mut Page, listing: &Listing) {
        let bytecode = listing.code.bytecode();
        let tasks = bytecode.tasks().iter().enumerate().map(|(number, task)| (format!("task {number}"), task));
        let functions = bytecode.functions().iter().enumerate();
        let functions = functions.map(|(number, body)| (format!("function {number}"), body));
        for (number, (name, task)) in tasks.chain(functions).enumerate() {
            let line_of = |position| listing.line(number, position);
            match self {
                Self::Bytecode => write_bytecode(page, &name, task, line_of),
                #[cfg(feature = "jit")]
                Self::Machine(isa) => machine::write(page, &name, task, isa, line_of),
            }
        }
        if self == Self::Bytecode {
            bytecode.results().iter().for_each(|(ty, word)| page.title(format_args!("result {ty} frame[{word}]")));
        }
    }
}

fn write_bytecode<'a>(
    page: &mut Page,
    name: &str,
    task: &VerifiedTask,
    line_of: impl Fn(u32) -> Option<&'a SourceLine>,
) {
    let disassembly = task.to_string();
    let mut rows = disassembly.lines();
    page.title(format_args!("{name}: {}", rows.next().unwrap_or_default()));
    for (position, row) in (0..).zip(rows) {
        page.row(source_heading(line_of(position)), row);
    }
}

fn source_heading(line: Option<&SourceLine>) -> String {
    line.map_or("set-up".into(), |SourceLine { path, number, text }| format!("{path}:{number}: {text}"))
}

#[derive(Default)]
struct Page {
    text: String,
    /// What the latest row stands under.
    heading: Option<String>,
}

impl Page {
    fn title(&mut self, title: impl Display) {
        self.text += &format!("{title}\n");
        self.heading = None;
    }

    fn row(&mut self, heading: String, row: impl Display) {
        if self.heading.as_ref() != Some(&heading) {
            self.text += &format!("  ; {heading}\n");
            self.heading = Some(heading);
        }
        self.text += &format!("{row}\n");
    }
}
