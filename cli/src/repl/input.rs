//! Where an input ends, and how its next line is indented.

use std::borrow::Cow;

use super::lexer::{Lexer, Token, is_in_word};

pub const INDENT: &str = "    ";

/// What the lines of some code have shown so far.
#[derive(Default)]
pub struct Progress {
    lexer: Lexer,
    /// The indentation of the first statement, once there is one.
    margin: Option<usize>,
    /// The indentation and the first token of the latest statement.
    indentation: String,
    opener: String,
    /// Whether the latest statement at the margin is a compound one, to which more lines may belong.
    is_in_block: bool,
    ends_with_colon: bool,
}

impl Progress {
    /// Of the code that follows the last command.
    pub fn of(text: &str) -> Self {
        let mut progress = Self::default();
        text.lines().for_each(|line| progress.add(line));
        progress
    }

    pub fn add(&mut self, line: &str) {
        if self.is_command(line) {
            *self = Self::default();
            return;
        }
        let is_new_statement = !self.lexer.is_mid_statement();
        let mut tokens = self.lexer.line(line);
        tokens.retain(|(token, _)| *token != Token::Comment);
        let (Some((_, first)), Some((_, last))) = (tokens.first(), tokens.last()) else { return };
        self.ends_with_colon = &line[last.clone()] == ":";
        if is_new_statement {
            (self.indentation, self.opener) = (line[..first.start].into(), line[first.clone()].into());
            if first.start <= *self.margin.get_or_insert(first.start) {
                let openers = ["@", "async", "class", "def", "for", "if", "try", "while", "with"];
                self.is_in_block = openers.contains(&&*self.opener) || is_clause(&self.opener);
            }
        }
        // This catches `match`, which is also a plain name.
        self.is_in_block |= self.ends_with_colon && !self.lexer.is_mid_statement();
    }

    /// Inside brackets a colon begins the rest of a slice, and inside a string anything.
    fn is_command(&self, line: &str) -> bool {
        !self.lexer.is_mid_statement() && as_command(line).is_some()
    }

    pub fn is_mid_statement(&self) -> bool {
        self.lexer.is_mid_statement()
    }

    /// Whether no further line can belong to the code.
    pub fn is_complete(&self) -> bool {
        !self.is_in_block && !self.lexer.is_mid_statement()
    }

    /// Whether a line begins something new after a block, as it would in a file.
    pub fn ends_before(&self, line: &str) -> bool {
        let code = line.trim_start();
        let first_word = code.split(|next| !is_in_word(next)).next().unwrap_or_default();
        let is_at_margin = self.margin.is_some_and(|margin| line.len() - code.len() <= margin);
        let goes_on = code.is_empty() || code.starts_with('#') || is_clause(first_word) || self.opener == "@";
        self.is_command(line) || !self.lexer.is_mid_statement() && is_at_margin && !goes_on
    }

    pub fn next_indentation(&self) -> String {
        let own = &self.indentation;
        match &*self.opener {
            _ if self.lexer.is_in_string() => String::new(),
            _ if self.ends_with_colon || self.lexer.is_mid_statement() => format!("{own}{INDENT}"),
            "break" | "continue" | "pass" | "raise" | "return" => {
                own.strip_suffix(INDENT).or(own.strip_suffix('\t')).unwrap_or_default().into()
            }
            _ => own.clone(),
        }
    }
}

fn is_clause(word: &str) -> bool {
    ["elif", "else", "except", "finally"].contains(&word)
}

/// What follows the colon.
pub fn as_command(line: &str) -> Option<&str> {
    line.trim().strip_prefix(':')
}

/// Each command, and each stretch of code between them that has a statement.
pub fn pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut progress, mut start, mut end) = (Vec::new(), Progress::default(), 0, 0);
    for line in text.split_inclusive('\n') {
        if progress.is_command(line) {
            pieces.extend(progress.margin.map(|_| &text[start..end]).into_iter().chain([line]));
            start = end + line.len();
        }
        progress.add(line);
        end += line.len();
    }
    pieces.extend(progress.margin.map(|_| &text[start..]));
    pieces
}

/// Code that was copied from inside a function or a document is indented as a whole.
pub fn without_margin(code: &str) -> Cow<'_, str> {
    let first = code.lines().find(|line| !line.trim().is_empty() && !line.trim().starts_with('#')).unwrap_or_default();
    match &first[..first.len() - first.trim_start().len()] {
        "" => code.trim_end().into(),
        margin => code.trim_end().split_inclusive('\n').map(|line| line.strip_prefix(margin).unwrap_or(line)).collect(),
    }
}
