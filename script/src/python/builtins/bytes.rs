//! Bytes, and their conversion to and from text.

use std::fmt::Write;
use std::sync::Arc;

use num_bigint::{BigInt, Sign};
use num_traits::{Signed, Zero};

use crate::python::value::{Args, BuiltinType, Iter, Native, Object, Slice, Value, wrap_index};
use crate::syntax::{Comparison, Operator};
use crate::{Error, Interp, Result, bail, error, limits};

pub struct Bytes(pub Arc<[u8]>);

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        Self::object(Bytes(bytes.into()))
    }
}

impl Value {
    pub fn as_bytes(&self) -> Result<&[u8]> {
        self.downcast().map(|Bytes(bytes)| &**bytes).ok_or_else(|| self.expected("bytes"))
    }
}

pub static BYTES: BuiltinType = BuiltinType::new("bytes", "A sequence of bytes that cannot change.")
    .with_protocols(BuiltinType::SEQUENCE)
    .with_methods(METHODS)
    .made_by(construct)
    .with_functions(&[CONSTRUCTORS]);

impl Object for Bytes {
    fn builtin_type(&self) -> &'static BuiltinType {
        &BYTES
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        interp.reserve::<u32>(self.0.len())?;
        let quote = if self.0.contains(&b'\'') && !self.0.contains(&b'"') { '"' } else { '\'' };
        let mut text = format!("b{quote}");
        for &byte in self.0.iter() {
            match char::from(byte) {
                mark @ ('\'' | '"') if mark != quote => text.push(mark),
                _ => _ = write!(text, "{}", byte.escape_ascii()),
            }
        }
        Ok(format!("{text}{quote}"))
    }

    fn item(&self, _: &mut Interp, index: &Value) -> Result<Value> {
        Ok(match index.downcast::<Slice>() {
            Some(slice) => Value::object(Self(slice.select(self.0.len())?.positions().map(|at| self.0[at]).collect())),
            None => Value::Int(self.0[wrap_index(index, self.0.len(), "bytes")?].into()),
        })
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        let bytes = self.0.clone();
        Ok(Iter::over((0..bytes.len()).map(move |at| Value::Int(bytes[at].into()))))
    }

    fn length(&self) -> Option<usize> {
        Some(self.0.len())
    }

    fn operate(&self, interp: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        let bytes = match (op, &*other.untyped()) {
            (Operator::Add, _) if let (Ok(other), false) = (other.as_bytes(), reflected) => {
                interp.reserve::<u8>(self.0.len() + other.len()).map(|_| [&self.0, other].concat())?
            }
            (Operator::Mul, &Value::Int(count)) => {
                let count = count.max(0) as usize;
                interp.reserve::<u8>(self.0.len().saturating_mul(count)).map(|_| self.0.repeat(count))?
            }
            _ => return Ok(None),
        };
        Ok(Some(bytes[..].into()))
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

const CONSTRUCTORS: &[Native] = &[Native::new("fromhex", |_, args| {
    let digits = args.exactly::<1>()?[0].as_str()?.split_whitespace().flat_map(|word| word.as_bytes().chunks(2));
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let bytes = digits.map(|pair| Some((16 * digit(pair[0])? + digit(*pair.get(1)?)?) as u8)).collect::<Option<_>>();
    bytes
        .map(Bytes)
        .map(Value::object)
        .ok_or_else(|| error!(ValueError, "non-hexadecimal number found in fromhex() arg"))
})];

/// These work as those of a string do, on one character for each byte.
macro_rules! as_for_text {
    ($($name:literal)*; $($own:expr,)*) => { &[$(Native::new($name, through_text),)* $($own,)*] };
}

const METHODS: &[Native] = as_for_text! {
    "count" "endswith" "find" "index" "partition" "removeprefix" "removesuffix" "replace" "rfind" "rindex" "rpartition"
    "startswith" "join" "split" "rsplit" "splitlines" "strip" "lstrip" "rstrip" "lower" "upper" "isdigit";
    Native::new("decode", |interp, args| {
        let ([bytes], [encoding, errors]) = args.bind(["self"], ["encoding", "errors"])?;
        interp.reserve::<[u8; 3]>(bytes.as_bytes()?.len())?;
        Codec::new(encoding, errors)?.decode(bytes.as_bytes()?).map(Value::from)
    }),
    Native::new("hex", |interp, args| {
        let bytes = args.exactly::<1>()?[0].as_bytes()?;
        interp.reserve::<u16>(bytes.len())?;
        Ok(String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).into())
    }),
    Native::new("__contains__", |interp, args| {
        let [whole, part] = args.exactly()?;
        let part = if part.is_number() { [byte_of(part)?][..].into() } else { part.clone() };
        Ok((interp.call_method(whole, "find", &[part])?.as_int()? >= 0).into())
    }),
    Native::new("__eq__", |_, args| compare(args, Comparison::Eq)),
    Native::new("__lt__", |_, args| compare(args, Comparison::Lt)),
    Native::new("__le__", |_, args| compare(args, Comparison::Le)),
};

fn compare(args: Args, op: Comparison) -> Result<Value> {
    match args.exactly()?.each_ref().map(Value::as_bytes) {
        [Ok(a), Ok(b)] => Ok(op.holds(Some(a.cmp(b))).into()),
        _ => Ok(Value::not_implemented()),
    }
}

/// Where the bytes that are no ASCII text stand as characters. None of these has a case or is a space.
const PRIVATE_USE: u32 = 0xE000;

fn through_text(interp: &mut Interp, args: Args) -> Result<Value> {
    fn convert(interp: &mut Interp, value: &Value) -> Result<Value> {
        // Only text takes these for white space or ends of lines.
        let is_plain = |byte: u8| byte.is_ascii() && !(0x1C..=0x1F).contains(&byte);
        let character = |&byte: &u8| char::from_u32(u32::from(byte) + if is_plain(byte) { 0 } else { PRIVATE_USE });
        let mut all = || -> Result<Vec<_>> {
            interp.collect(value)?.iter().map(|item| interp.deeper(|it| convert(it, item))).collect()
        };
        Ok(match value {
            Value::Str(text) => Value::object(Bytes(text.chars().map(|it| it as u8).collect())),
            Value::Tuple(_) => Value::tuple(all()?),
            _ if let Ok(bytes) = value.as_bytes() => String::from_iter(bytes.iter().filter_map(character)).into(),
            Value::List(_) | Value::Object(_) => Value::list(all()?),
            _ => value.clone(),
        })
    }
    let converted = convert(interp, &Value::tuple(args.variadic()?.iter().cloned()))?;
    let converted = interp.collect(&converted)?;
    let (text, rest) = Args::new(&converted).first()?;
    let result = interp.call_method(text, args.callee, rest.positional)?;
    convert(interp, &result)
}

fn byte_of(number: &Value) -> Result<u8> {
    u8::try_from(number.as_int()?).map_err(|_| error!(ValueError, "bytes must be in range(0, 256)"))
}

fn construct(interp: &mut Interp, args: Args) -> Result<Value> {
    match args.bind([], ["source", "encoding", "errors"])?.1 {
        [None, ..] => Ok(b""[..].into()),
        [Some(Value::Str(_)), None, _] => bail!(TypeError, "string argument without an encoding"),
        [Some(text), Some(_), _] => text.as_str().and_then(|_| encode(interp, args)),
        [Some(count), ..] if count.is_number() => Ok(vec![0; interp.reserve::<u8>(count.as_size()?)?][..].into()),
        [Some(array), ..] if array.view().is_some() => interp.call_method(array, "tobytes", &[]),
        [Some(items), ..] => {
            interp.collect(items)?.iter().map(byte_of).collect::<Result<_>>().map(Bytes).map(Value::object)
        }
    }
}

pub fn encode(_: &mut Interp, args: Args) -> Result<Value> {
    let ([text], [encoding, errors]) = args.bind(["self"], ["encoding", "errors"])?;
    Ok(Codec::new(encoding, errors)?.encode(text.as_str()?)?[..].into())
}

/// Whether the most significant byte comes first, and whether the number has a sign.
fn layout(interp: &mut Interp, [order, signed]: [Option<&Value>; 2]) -> Result<(bool, bool)> {
    let order @ ("big" | "little") = order.map_or(Ok("big"), Value::as_str)? else {
        bail!(ValueError, "byteorder must be either 'little' or 'big'");
    };
    Ok((order == "big", interp.truth_or(signed, false)?))
}

pub fn to_bytes(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([int], [length, order, signed]) = args.bind(["self"], ["length", "byteorder", "signed"])?;
    let (int, length, (is_big, is_signed)) =
        (int.as_big_int()?, length.map_or(Ok(1), Value::as_size)?, layout(interp, [order, signed])?);
    let mut bytes = if is_signed { int.to_signed_bytes_le() } else { int.to_bytes_le().1 };
    if (bytes.len() > length && !int.is_zero()) || (int.is_negative() && !is_signed) {
        bail!(OverflowError, "{int} does not fit in {length} bytes");
    }
    bytes.resize(interp.reserve::<u8>(length)?, if int.is_negative() { u8::MAX } else { 0 });
    if is_big {
        bytes.reverse();
    }
    Ok(bytes[..].into())
}

pub fn from_bytes(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([bytes], options) = args.bind(["bytes"], ["byteorder", "signed"])?;
    let bytes = bytes.as_bytes()?;
    limits::check_bits(8 * bytes.len() as u64)?;
    Ok(Value::from(match layout(interp, options)? {
        (true, true) => BigInt::from_signed_bytes_be(bytes),
        (false, true) => BigInt::from_signed_bytes_le(bytes),
        (true, false) => BigInt::from_bytes_be(Sign::Plus, bytes),
        (false, false) => BigInt::from_bytes_le(Sign::Plus, bytes),
    }))
}

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

struct Codec<'a> {
    name: &'static str,
    errors: &'a str,
}

impl<'a> Codec<'a> {
    fn new(encoding: Option<&Value>, errors: Option<&'a Value>) -> Result<Self> {
        let encoding = encoding.map_or(Ok("utf-8"), Value::as_str)?;
        let name = match &*encoding.to_lowercase().replace(['-', '_', ' '], "") {
            "utf8" | "u8" => "utf-8",
            "utf8sig" => "utf-8-sig",
            "ascii" | "usascii" => "ascii",
            "latin1" | "latin" | "iso88591" | "l1" => "latin-1",
            _ => bail!(LookupError, "unknown encoding: {encoding}; fajin has utf-8, utf-8-sig, ascii and latin-1"),
        };
        Ok(Self { name, errors: errors.map_or(Ok("strict"), Value::as_str)? })
    }

    /// What stands for something that cannot be converted.
    fn mend<T>(&self, replacement: T, error: impl FnOnce() -> Error) -> Result<Option<T>> {
        match self.errors {
            "strict" => Err(error()),
            "ignore" => Ok(None),
            "replace" => Ok(Some(replacement)),
            other => bail!(LookupError, "unknown error handler name '{other}'; fajin has strict, ignore and replace"),
        }
    }

    fn encode(&self, text: &str) -> Result<Vec<u8>> {
        let limit = match self.name {
            "utf-8" => return Ok(text.into()),
            "utf-8-sig" => return Ok([BYTE_ORDER_MARK, text.as_bytes()].concat()),
            "ascii" => '\x7F',
            _ => '\u{FF}',
        };
        let byte = |(at, it): (usize, char)| {
            let error =
                || error!(UnicodeEncodeError, "'{}' codec can't encode character {it:?} in position {at}", self.name);
            if it <= limit { Ok(Some(it as u8)) } else { self.mend(b'?', error) }.transpose()
        };
        text.chars().enumerate().filter_map(byte).collect()
    }

    fn decode(&self, whole: &[u8]) -> Result<String> {
        let mend = |at: usize| {
            let error = || {
                error!(
                    UnicodeDecodeError,
                    "'{}' codec can't decode byte {:#04x} in position {at}", self.name, whole[at]
                )
            };
            self.mend(char::REPLACEMENT_CHARACTER, error)
        };
        if !self.name.starts_with("utf") {
            let is_known = |byte: u8| byte.is_ascii() || self.name == "latin-1";
            let character = |(at, &byte)| if is_known(byte) { Ok(Some(byte.into())) } else { mend(at) }.transpose();
            return whole.iter().enumerate().filter_map(character).collect();
        }
        let bytes = whole.strip_prefix(BYTE_ORDER_MARK).filter(|_| self.name == "utf-8-sig").unwrap_or(whole);
        let (mut text, mut at) = (String::new(), whole.len() - bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            at += chunk.valid().len();
            text.extend(if chunk.invalid().is_empty() { None } else { mend(at)? });
            at += chunk.invalid().len();
        }
        Ok(text)
    }
}
