//! Shows an error or a warning with its source and the calls that led there.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet, Title};
use fajin_script::{Error, Location, Warning};

/// A longer chain of calls, as mutual recursion makes, is shown by its ends.
const CALLS_SHOWN_AT_EACH_END: usize = 6;

/// As `Display` shows it.
pub fn render_error(error: &Error) -> String {
    render(Level::ERROR.primary_title(error.message()).id(error.class_name()), error.help(), error.trace())
}

pub fn render_warning(warning: &Warning) -> String {
    render(Level::WARNING.primary_title(&warning.message), warning.help, &warning.trace)
}

/// An error that may not happen, as a warning.
pub fn render_doubt(error: &Error, class: Option<&str>) -> String {
    let title = class.into_iter().fold(Level::WARNING.primary_title(error.message()), Title::id);
    render(title, error.help(), error.trace())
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

    // Each is a place in a callee and the call that led there. Plain recursion repeats one many times.
    let calls: Vec<_> = trace.iter().zip(trace.iter().skip(1)).collect();
    let runs: Vec<_> = calls.chunk_by(|(_, a), (_, b)| a.span == b.span && a.source.path == b.source.path).collect();
    let left_out = CALLS_SHOWN_AT_EACH_END..runs.len().saturating_sub(CALLS_SHOWN_AT_EACH_END);
    for (position, run) in runs.iter().enumerate() {
        let (callee, call) = run[0];
        if !left_out.contains(&position) {
            let title = match (&callee.function, run.len()) {
                (Some(function), 1) => format!("in `{function}`, called from here"),
                (Some(function), times) => format!("in `{function}`, called from here {times} times"),
                (None, _) => "in the module that is imported here".into(),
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
