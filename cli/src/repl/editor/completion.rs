//! What Tab offers: commands, names and attributes. At the start of a line it indents.

use std::sync::Arc;

use fajin_script::{Interp, Name};
use parking_lot::Mutex;
use reedline::{CompletionResult, Span, Suggestion};

use crate::repl::commands::COMMANDS;
use crate::repl::input::INDENT;
use crate::repl::lexer::{KEYWORDS, is_in_word};
use crate::repl::session::Session;

pub struct Completer(pub Arc<Mutex<Session>>);

impl reedline::Completer for Completer {
    fn complete(&mut self, text: &str, cursor: usize) -> CompletionResult {
        let before_word = text[..cursor].trim_end_matches(is_in_word);
        let (word, span) = (&text[before_word.len()..cursor], Span::new(before_word.len(), cursor));
        let line = before_word.rsplit('\n').next().unwrap_or_default().trim_start();
        let mut names = match line {
            "" if word.is_empty() => vec![INDENT.into()],
            ":" => COMMANDS.iter().map(|command| command.name.into()).collect(),
            _ if let Some(choices) = choices(line) => choices,
            _ if let Some(owner) = line.strip_suffix('.') => self.attributes(owner),
            _ => self.names(before_word),
        };
        names.retain(|name| name.starts_with(word) && (!name.starts_with('_') || word.starts_with('_')));
        names.sort();
        names.dedup();
        let suggestion = |value| Suggestion { value, span, ..Suggestion::default() };
        CompletionResult::fresh(Vec::from_iter(names.into_iter().map(suggestion)))
    }
}

impl Completer {
    /// Among them are the words typed so far, which is how a kernel's own variables are found.
    fn names(&self, typed: &str) -> Vec<String> {
        let mut names = self.ask(|interp| Ok(interp.visible_names()));
        let words =
            typed.split(|next| !is_in_word(next)).filter(|word| word.starts_with(|first: char| !first.is_numeric()));
        names.extend(KEYWORDS.iter().copied().chain(words).map(String::from));
        names
    }

    /// Of the name with which the text ends.
    fn attributes(&self, text: &str) -> Vec<String> {
        let mut depth = 0;
        let before = text.trim_end_matches(|next| {
            depth += i32::from(next == ']') - i32::from(next == '[');
            depth >= 0 && (is_in_word(next) || ".[]".contains(next))
        });
        self.ask(|interp| interp.attributes_at(&text[before.len()..]))
    }

    fn ask(&self, question: impl FnOnce(&mut Interp) -> fajin_script::Result<Vec<Name>>) -> Vec<String> {
        let mut session = self.0.lock();
        session.forget_interrupt();
        // A name that leads nowhere has no completions.
        session.engine.with_interp(question).unwrap_or_default().iter().map(|name| name.to_string()).collect()
    }
}

/// Those of a command whose argument is one of a few words.
fn choices(line: &str) -> Option<Vec<String>> {
    let name = line.strip_prefix(':')?.trim_end();
    let argument = COMMANDS.iter().find(|command| command.name == name)?.argument;
    // One in capitals stands for any text.
    let words = argument.strip_prefix('[')?.strip_suffix(']').filter(|words| words.starts_with(char::is_lowercase))?;
    Some(words.split('|').map(String::from).collect())
}
