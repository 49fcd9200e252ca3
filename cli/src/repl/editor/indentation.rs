//! What Enter does: it ends the input, or begins a line that is indented to suit.
//!
//! A terminal that does not bracket a paste sends it as keys. So Enter counts as pasted if more keys are waiting
//! behind it, and then the text brings its own indentation and its blank lines end nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use reedline::{CompletionResult, Span, Suggestion, ValidationResult};

use crate::repl::input::Progress;

fn is_pasting() -> bool {
    crossterm::event::poll(Duration::ZERO).unwrap_or(false)
}

pub struct Validator;

impl reedline::Validator for Validator {
    fn validate(&self, text: &str) -> ValidationResult {
        let progress = Progress::of(text);
        let ends_blank = text.rsplit('\n').next().is_some_and(|line| line.trim().is_empty());
        match progress.is_complete() || ends_blank && !progress.is_mid_statement() && !is_pasting() {
            true => ValidationResult::Complete,
            false => ValidationResult::Incomplete,
        }
    }
}

/// How many characters before the cursor are automatic indentation, after which nothing has been typed.
#[derive(Clone, Default)]
pub struct FreshIndentation(Arc<AtomicUsize>);

impl FreshIndentation {
    pub fn set(&self, count: usize) {
        self.0.store(count, Ordering::Relaxed);
    }

    pub fn take(&self) -> usize {
        self.0.swap(0, Ordering::Relaxed)
    }
}

/// Offers a new line's indentation as the only completion, which reedline inserts at once. A completer is the one
/// hook that both sees the text and can change it, while the terminal stays raw.
pub struct Indenter(pub FreshIndentation);

impl reedline::Completer for Indenter {
    fn complete(&mut self, text: &str, cursor: usize) -> CompletionResult {
        let value = if is_pasting() { String::new() } else { Progress::of(&text[..cursor]).next_indentation() };
        self.0.set(if value.contains('\t') { 0 } else { value.chars().count() });
        CompletionResult::fresh([Suggestion { value, span: Span::new(cursor, cursor), ..Suggestion::default() }])
    }
}
