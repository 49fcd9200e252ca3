//! Shows an error or a warning with its source and the calls that led there.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet, Title};
use fajin_script::{Error, Location, Warning};

/// A longer chain of calls, as runaway recursion makes, is shown by its ends.
const CALLS_SHOWN_AT_EACH_END: usize = 4;

pub fn render_error(error: &Error) -> String {
    render(Level::ERROR.primary_title(error.message()).id(error.class_name()), error.help(), error.trace())
}

pub fn render_warning(warning: &Warning) -> String {
    render(Level::WARNING.primary_title(&warning.message), warning.help, &warning.trace)
}

/// The locations that are in the user's own files.
pub fn visible(trace: &[Location]) -> Vec<&Location> {
    trace.iter().filter(|location| !location.source.is_library).collect()
}

fn render(title: Title, help: Option<&str>, trace: &[Location]) -> String {
    let trace = visible(trace);
    let first =
        Group::with_title(title).elements(trace.first().map(|location| snippet(location, AnnotationKind::Primary)));
    let mut groups = vec![first.elements(help.map(|help| Level::HELP.message(help)))];

    let calls = trace.get(1..).unwrap_or_default();
    let left_out = CALLS_SHOWN_AT_EACH_END..calls.len().saturating_sub(CALLS_SHOWN_AT_EACH_END);
    for (position, (callee, call)) in trace.iter().zip(calls).enumerate() {
        if !left_out.contains(&position) {
            let title = match &callee.function {
                Some(function) => format!("in `{function}`, called from here"),
                None => "in the module that is imported here".into(),
            };
            groups.push(Level::NOTE.secondary_title(title).element(snippet(call, AnnotationKind::Context)));
        } else if position == left_out.start {
            groups.push(Group::with_title(Level::NOTE.secondary_title(format!("{} more calls", left_out.len()))));
        }
    }
    Renderer::plain().render(&groups)
}

fn snippet(location: &Location, kind: AnnotationKind) -> Snippet<'_, Annotation<'_>> {
    Snippet::source(&location.source.text).path(&location.source.path).annotation(kind.span(location.span.range()))
}
