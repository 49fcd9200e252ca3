//! `json`: the parser. The writer is beside it, and the rest is in `json.py`.
//!
//! No crate serves, since Python reads `NaN` and integers of any size, and programs print its messages.

use fajin_script::python::value::{Args, Dict, Key, Native, Value};
use fajin_script::{Error, Interp, Library, Result, bail, error, limits};
use num_bigint::BigInt;

pub const LIBRARY: Library = Library {
    name: "json",
    define: |_, module| {
        module.add(const { &[Native::new("_parse", parse), Native::new("_encode", super::json_writer::encode)] })
    },
    source: Some(source!("python/json.py")),
};

/// Each character that has a short escape, after the letter of that escape.
pub(super) const ESCAPES: [(char, char); 7] =
    [('"', '"'), ('\\', '\\'), ('b', '\x08'), ('f', '\x0c'), ('n', '\n'), ('r', '\r'), ('t', '\t')];

fn parse(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([text, fail, strict], [on_object, on_pairs, on_float, on_int, on_constant]) =
        args.bind(["text", "fail", "strict"], ["object", "pairs", "float", "int", "constant"])?;
    let (text, is_strict) = (text.as_str()?, interp.truth(strict)?);
    let mut parser = Parser { text, at: 0, is_strict, fail, on_object, on_pairs, on_float, on_int, on_constant };
    let value = parser.value(interp)?;
    parser.skip_space();
    if parser.rest().is_empty() { Ok(value) } else { Err(parser.error(interp, "Extra data", parser.at)) }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    is_strict: bool,
    /// Raises the error for a message and a position.
    fail: &'a Value,
    on_object: Option<&'a Value>,
    on_pairs: Option<&'a Value>,
    on_float: Option<&'a Value>,
    on_int: Option<&'a Value>,
    on_constant: Option<&'a Value>,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn error(&self, interp: &mut Interp, message: &str, at: usize) -> Error {
        let raised = interp.call_with(self.fail, &[message.into(), self.text[..at].chars().count().into()]);
        raised.err().unwrap_or_else(|| error!(ValueError, "{message}"))
    }

    fn skip_space(&mut self) {
        self.at += self.rest().bytes().take_while(|byte| b" \t\n\r".contains(byte)).count();
    }

    /// Moves past any space, and past `token` if that is next.
    fn eat(&mut self, token: &str) -> bool {
        self.skip_space();
        let is_next = self.rest().starts_with(token);
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    fn expect(&mut self, interp: &mut Interp, token: &str, message: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error(interp, message, self.at)) }
    }

    fn value(&mut self, interp: &mut Interp) -> Result<Value> {
        interp.poll()?;
        if self.eat("\"") {
            return self.string(interp).map(Value::from);
        } else if self.eat("[") {
            return interp.deeper(|interp| self.sequence(interp, "]", Self::value)).map(Value::list);
        } else if self.eat("{") {
            return interp.deeper(|interp| self.object(interp));
        } else if let Some(number) = self.number(interp)? {
            return Ok(number);
        }
        for (word, value) in [("null", Value::None), ("true", true.into()), ("false", false.into())] {
            if self.eat(word) {
                return Ok(value);
            }
        }
        for (word, value) in [("NaN", f64::NAN), ("Infinity", f64::INFINITY), ("-Infinity", f64::NEG_INFINITY)] {
            if self.eat(word) {
                return self.on_constant.map_or(Ok(value.into()), |hook| interp.call_with(hook, &[word.into()]));
            }
        }
        Err(self.error(interp, "Expecting value", self.at))
    }

    /// Items with commas between them, up to the bracket `close`.
    fn sequence<T>(
        &mut self,
        interp: &mut Interp,
        close: &str,
        item: fn(&mut Self, &mut Interp) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if limits::check_length(items.len())? > 0 {
                self.expect(interp, ",", "Expecting ',' delimiter")?;
            }
            items.push(item(self, interp)?);
        }
        Ok(items)
    }

    fn object(&mut self, interp: &mut Interp) -> Result<Value> {
        let pairs = self.sequence(interp, "}", |parser, interp| {
            parser.expect(interp, "\"", "Expecting property name enclosed in double quotes")?;
            let name = parser.string(interp)?;
            parser.expect(interp, ":", "Expecting ':' delimiter")?;
            Ok((name, parser.value(interp)?))
        })?;
        if let Some(hook) = self.on_pairs {
            let pairs = pairs.into_iter().map(|(name, value)| Value::tuple([name.into(), value]));
            return interp.call_with(hook, &[Value::list(pairs)]);
        }
        let dict: Value = pairs.into_iter().map(|(name, value)| (Key::from(&*name), value)).collect::<Dict>().into();
        match self.on_object {
            Some(hook) => interp.call_with(hook, &[dict]),
            None => Ok(dict),
        }
    }

    fn number(&mut self, interp: &mut Interp) -> Result<Option<Value>> {
        let bytes = self.rest().as_bytes();
        let is_at = |at: usize, any_of: &[u8]| bytes.get(at).is_some_and(|byte| any_of.contains(byte));
        let after_digits = |at: usize| {
            let count = bytes.iter().skip(at).take_while(|byte| byte.is_ascii_digit()).count();
            (count > 0).then_some(at + count)
        };
        let start = usize::from(is_at(0, b"-"));
        let Some(whole) = (if is_at(start, b"0") { Some(start + 1) } else { after_digits(start) }) else {
            return Ok(None);
        };
        let mut end = if is_at(whole, b".") { after_digits(whole + 1).unwrap_or(whole) } else { whole };
        if is_at(end, b"eE") {
            end = after_digits(end + 1 + usize::from(is_at(end + 1, b"+-"))).unwrap_or(end);
        }
        let digits = &self.rest()[..end];
        self.at += end;
        Ok(match if end == whole { self.on_int } else { self.on_float } {
            Some(hook) => Some(interp.call_with(hook, &[digits.into()])?),
            None if end != whole => digits.parse().ok().map(Value::Float),
            None if let Ok(int) = digits.parse() => Some(Value::Int(int)),
            None => {
                limits::check_bits(end as u64 * 10 / 3)?;
                digits.parse::<BigInt>().ok().map(Value::from)
            }
        })
    }

    /// Starts after the opening quote.
    fn string(&mut self, interp: &mut Interp) -> Result<String> {
        let (opening, mut text) = (self.at - 1, String::new());
        loop {
            let is_special = |byte: u8| byte == b'"' || byte == b'\\' || byte < b' ' && self.is_strict;
            let plain = self.rest().bytes().take_while(|&byte| !is_special(byte)).count();
            text.push_str(&self.rest()[..plain]);
            self.at += plain;
            match *self.rest().as_bytes() {
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(text);
                }
                [] | [b'\\'] => return Err(self.error(interp, "Unterminated string starting at", opening)),
                [b'\\', b'u', ..] => text.push(self.code_point(interp)?),
                [b'\\', letter, ..] => {
                    let escape =
                        ESCAPES.into_iter().chain([('/', '/')]).find(|&(known, _)| known == char::from(letter));
                    text.push(escape.ok_or_else(|| self.error(interp, "Invalid \\escape", self.at))?.1);
                    self.at += 2;
                }
                _ => return Err(self.error(interp, "Invalid control character at", self.at)),
            }
        }
    }

    /// One `\u` escape, or two that make a surrogate pair.
    fn code_point(&mut self, interp: &mut Interp) -> Result<char> {
        let unit = |skipped: usize| {
            let digits = self.rest().get(skipped..)?.strip_prefix("\\u")?.get(..4)?;
            u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
        };
        let first = unit(0).ok_or_else(|| self.error(interp, "Invalid \\uXXXX escape", self.at + 1))?;
        let Some(Ok(c)) = char::decode_utf16([first].into_iter().chain(unit(6))).next() else {
            bail!(NotImplementedError, "fajin does not support strings with a lone surrogate, such as \\u{first:04x}")
        };
        self.at += 6 * c.len_utf16();
        Ok(c)
    }
}
