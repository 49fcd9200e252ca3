//! Cuts Python into tokens a line at a time. Unlike the parser, it takes code that is wrong or half typed.

use std::ops::Range;

pub const KEYWORDS: &[&str] = &[
    "False", "None", "True", "and", "as", "assert", "break", "class", "continue", "def", "del", "elif", "else",
    "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal", "not", "or",
    "pass", "raise", "return", "try", "while", "with", "yield",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    Word,
    Number,
    Text,
    Comment,
    Punctuation,
}

/// What carries over from one line to the next.
#[derive(Default)]
pub struct Lexer {
    open_brackets: usize,
    /// What will close the string that is open.
    quote: Option<&'static str>,
    follows_backslash: bool,
}

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Lexer {
    /// Whether the next line belongs to the same statement, whatever it holds.
    pub fn is_mid_statement(&self) -> bool {
        self.open_brackets > 0 || self.quote.is_some() || self.follows_backslash
    }

    pub fn is_in_string(&self) -> bool {
        self.quote.is_some()
    }

    /// The tokens of the next line, without its spaces.
    pub fn line(&mut self, line: &str) -> Vec<(Token, Range<usize>)> {
        let line = line.trim_end_matches(['\r', '\n']);
        let (mut tokens, mut start) = (Vec::new(), 0);
        while let Some(first) = line[start..].chars().next() {
            if first.is_whitespace() && self.quote.is_none() {
                start += first.len_utf8();
                continue;
            }
            let (token, length) = self.token(first, &line[start..]);
            tokens.push((token, start..start + length));
            start += length;
        }
        self.follows_backslash = line.ends_with('\\') && tokens.last().is_some_and(|(last, _)| *last != Token::Comment);
        // The parser will report a string that its line does not close.
        self.quote.take_if(|quote| quote.len() == 1 && !self.follows_backslash);
        tokens
    }

    fn token(&mut self, first: char, rest: &str) -> (Token, usize) {
        let run = |belongs: fn(char) -> bool| rest.find(|next| !belongs(next)).unwrap_or(rest.len());
        if let Some(quote) = self.quote {
            return (Token::Text, self.string(quote, rest));
        }
        if let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote)) {
            return (Token::Text, quote.len() + self.string(quote, &rest[quote.len()..]));
        }
        match first {
            '#' => return (Token::Comment, rest.len()),
            '0'..='9' => return (Token::Number, run(|next| is_in_word(next) || next == '.')),
            _ if is_in_word(first) => return (Token::Word, run(is_in_word)),
            '(' | '[' | '{' => self.open_brackets += 1,
            ')' | ']' | '}' => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        (Token::Punctuation, first.len_utf8())
    }

    /// How much of the text is in the string.
    fn string(&mut self, quote: &'static str, text: &str) -> usize {
        let mut characters = text.char_indices();
        while let Some((position, character)) = characters.next() {
            if character == '\\' {
                characters.next();
            } else if text[position..].starts_with(quote) {
                self.quote = None;
                return position + quote.len();
            }
        }
        self.quote = Some(quote);
        text.len()
    }
}
