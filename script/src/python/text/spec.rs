//! Python's format specs, and its ways of writing a float.

use std::fmt::Write;
use std::str::FromStr;

use num_traits::Signed;

use crate::python::value::Value;
use crate::{Error, Result, bail, error};

/// `[[fill]align][sign][#][0][width][grouping][.precision][kind]`
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    alternate: bool,
    zero_padded: bool,
    width: u16,
    grouping: Option<char>,
    pub precision: Option<u16>,
    pub kind: Option<char>,
}

/// Above the 1074 places of the least float, and well within what Rust's formatting takes.
const MAX_PRECISION: u16 = 10_000;

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = || error!(ValueError, "invalid format specifier '{text}'");
        let has_fill = matches!(text.chars().nth(1), Some('<' | '>' | '^' | '='));
        let mut chars = text.chars();
        let fill = if has_fill { chars.next() } else { None };
        let rest = &mut chars.as_str();
        let one_of = |rest: &mut &str, set: &[u8]| {
            let found = rest.bytes().next().filter(|first| set.contains(first))?;
            *rest = &rest[1..];
            Some(char::from(found))
        };
        let number = |rest: &mut &str, if_none: Option<u16>| {
            let digits;
            (digits, *rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            if digits.is_empty() { if_none } else { digits.parse().ok() }.ok_or_else(invalid)
        };
        let (align, sign) = (one_of(rest, b"<>^="), one_of(rest, b"+- "));
        let (alternate, zero_padded) = (one_of(rest, b"#").is_some(), one_of(rest, b"0").is_some());
        let (width, grouping) = (number(rest, Some(0))?, one_of(rest, b",_"));
        let precision = one_of(rest, b".").map(|_| number(rest, None)).transpose()?;
        let mut chars = rest.chars();
        let kind = chars.next();
        if chars.next().is_some() || precision > Some(MAX_PRECISION) {
            return Err(invalid());
        }
        Ok(Self { fill, align, sign, alternate, zero_padded, width, grouping, precision, kind })
    }
}

impl Spec {
    /// Appends a number, if Rust's own formatting gives the same text for this spec.
    pub fn write_simply(&self, value: &Value, text: &mut String) -> Option<()> {
        let width = usize::from(self.width);
        let is_simple =
            *self == Self { width: self.width, precision: self.precision, kind: self.kind, ..Self::default() };
        match (value, self.kind, self.precision.map(usize::from)) {
            _ if !is_simple => None,
            (Value::Int(int), None | Some('d'), None) => write!(text, "{int:width$}").ok(),
            (Value::Float(float), Some('f'), Some(places)) if float.is_finite() => {
                write!(text, "{float:width$.places$}").ok()
            }
            _ => None,
        }
    }

    pub fn apply(&self, value: &Value) -> Result<String> {
        let is_int = value.is_number() && !value.is_float();
        match (value, self.kind) {
            (Value::Str(text), None | Some('s')) => {
                let shown: String = text.chars().take(self.precision.map_or(usize::MAX, usize::from)).collect();
                Ok(self.pad("", &shown, self.align.unwrap_or('<')))
            }
            (_, None | Some('d' | 'i' | 'u' | 'n' | 'b' | 'o' | 'x' | 'X')) if is_int => {
                if self.precision.is_some() {
                    bail!(ValueError, "precision not allowed in integer format specifier");
                }
                self.integer(value)
            }
            (_, None | Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%')) if value.is_number() => {
                Ok(self.float(value.as_float()?))
            }
            (_, Some(kind)) => bail!(ValueError, "unknown format code '{kind}' for a '{}'", value.type_name()),
            (_, None) => bail!(TypeError, "a '{}' takes no format spec", value.type_name()),
        }
    }

    /// As in C, and unlike in Python, an integer's precision is its least number of digits.
    pub fn apply_as_c(&self, value: &Value) -> Result<String> {
        match (value, self.kind) {
            (Value::Int(_) | Value::BigInt(_), None | Some('d' | 'i' | 'u' | 'o' | 'x' | 'X')) => self.integer(value),
            _ => self.apply(value),
        }
    }

    fn integer(&self, value: &Value) -> Result<String> {
        let int = value.as_big_int()?;
        let (radix, prefix, group) = match self.kind {
            Some('b') => (2, "0b", 4),
            Some('o') => (8, "0o", 4),
            Some('x' | 'X') => (16, "0x", 4),
            _ => (10, "", 3),
        };
        let least = usize::from(self.precision.unwrap_or(0));
        let digits = format!("{:0>least$}", int.magnitude().to_str_radix(radix));
        Ok(self.number(int.is_negative(), if self.alternate { prefix } else { "" }, [&digits, ""], group))
    }

    fn float(&self, value: f64) -> String {
        let (magnitude, precision) = (value.abs(), usize::from(self.precision.unwrap_or(6)));
        let text = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            kind if !value.is_finite() => shortest(magnitude) + if kind == Some('%') { "%" } else { "" },
            Some('f') => format!("{magnitude:.precision$}{}", if self.alternate && precision == 0 { "." } else { "" }),
            Some('%') => format!("{:.precision$}%", magnitude * 100.0),
            Some('e') => scientific(magnitude, precision),
            None if self.precision.is_none() => shortest(magnitude),
            _ => self.general(magnitude, precision.max(1)),
        };
        let (whole, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        self.number(value.is_sign_negative() && !value.is_nan(), "", [whole, rest], 3)
    }

    /// `g`, and a precision with no kind, which keeps one place.
    fn general(&self, magnitude: f64, digits: usize) -> String {
        let exponent = exponent_of(&format!("{magnitude:.0$e}", digits - 1));
        let keeps_place = self.kind.is_none();
        let is_fixed = (-4..digits as i32 - i32::from(keeps_place)).contains(&exponent);
        let text = match is_fixed {
            true => format!("{magnitude:.0$}", (digits as i32 - 1 - exponent) as usize),
            false => scientific(magnitude, digits - 1),
        };
        let (mut mantissa, suffix) = text.split_at(text.find('e').unwrap_or(text.len()));
        if mantissa.contains('.') && !self.alternate {
            mantissa = mantissa.trim_end_matches('0').trim_end_matches('.');
        }
        let point = match mantissa.contains('.') {
            false if keeps_place && is_fixed => ".0",
            false if self.alternate => ".",
            _ => "",
        };
        [mantissa, point, suffix].concat()
    }

    fn grouped(&self, digits: &str, size: usize) -> String {
        let mut text = String::new();
        for (position, digit) in digits.chars().enumerate() {
            text.extend(self.grouping.filter(|_| position > 0 && (digits.len() - position).is_multiple_of(size)));
            text.push(digit);
        }
        text
    }

    fn number(&self, is_negative: bool, radix_prefix: &str, [whole, rest]: [&str; 2], group: usize) -> String {
        let sign = if is_negative { Some('-') } else { self.sign.filter(|&sign| sign != '-') };
        let mut prefix = String::from_iter(sign) + radix_prefix;
        // The zeros that pad are grouped too.
        let is_padded = self.zero_padded && self.align.is_none() && self.grouping.is_some() && !whole.is_empty();
        let room = if is_padded { usize::from(self.width).saturating_sub(prefix.len() + rest.len()) } else { 0 };
        let least = room - room.saturating_sub(1) / (group + 1);
        let mut digits = self.grouped(&format!("{whole:0>least$}"), group) + rest;
        if self.kind.is_some_and(|kind| kind.is_ascii_uppercase()) {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(&prefix, &digits, self.align.unwrap_or(if self.zero_padded { '=' } else { '>' }))
    }

    fn pad(&self, prefix: &str, body: &str, align: char) -> String {
        let missing = usize::from(self.width).saturating_sub(prefix.len() + body.chars().count());
        let fill = |count| self.fill.unwrap_or(if self.zero_padded { '0' } else { ' ' }).to_string().repeat(count);
        match align {
            '<' => [prefix, body, &fill(missing)].concat(),
            '>' => [&fill(missing), prefix, body].concat(),
            '=' => [prefix, &fill(missing), body].concat(),
            _ => [&fill(missing / 2), prefix, body, &fill(missing.div_ceil(2))].concat(),
        }
    }
}

/// The fewest digits that read back as the same float, as `repr` writes them.
pub fn shortest(value: f64) -> String {
    match value.abs() {
        _ if value.is_nan() => "nan".into(),
        0.0 | 1e-4..1e16 | f64::INFINITY => format!("{value:?}"),
        _ => with_padded_exponent(&format!("{value:e}")),
    }
}

fn scientific(value: f64, places: usize) -> String {
    with_padded_exponent(&format!("{value:.places$e}"))
}

/// Rust writes `1e5` where Python writes `1e+05`.
fn with_padded_exponent(text: &str) -> String {
    format!("{}e{:+03}", text.split('e').next().unwrap_or_default(), exponent_of(text))
}

pub(crate) fn exponent_of(text: &str) -> i32 {
    text.split_once('e').and_then(|(_, exponent)| exponent.parse().ok()).unwrap_or_default()
}
