//! Colours the input, from the terminal's own palette.

use nu_ansi_term::{Color, Style};
use reedline::StyledText;

use crate::repl::lexer::{KEYWORDS, Lexer, Token};

pub struct Highlighter;

impl reedline::Highlighter for Highlighter {
    fn highlight(&self, text: &str, _cursor: usize) -> StyledText {
        let (mut styled, mut lexer) = (StyledText::new(), Lexer::default());
        for line in text.split_inclusive('\n') {
            // A decorator's name, or a command's.
            let mut is_in_heading = !lexer.is_mid_statement() && line.trim_start().starts_with(['@', ':']);
            let (mut painted, mut previous) = (0, "");
            for (token, range) in lexer.line(line) {
                let word = &line[range.clone()];
                is_in_heading &= word != "(" && (previous.is_empty() || range.start == painted);
                let style = match token {
                    _ if is_in_heading => Color::Yellow.normal(),
                    Token::Word if KEYWORDS.contains(&word) => Color::Magenta.normal(),
                    Token::Word if ["def", "class"].contains(&previous) => Color::Blue.bold(),
                    Token::Number => Color::Cyan.normal(),
                    Token::Text => Color::Green.normal(),
                    Token::Comment => Color::DarkGray.normal(),
                    Token::Word | Token::Punctuation => Style::new(),
                };
                styled.push((Style::new(), line[painted..range.start].into()));
                styled.push((style, word.into()));
                (painted, previous) = (range.end, word);
            }
            styled.push((Style::new(), line[painted..].into()));
        }
        styled
    }
}
