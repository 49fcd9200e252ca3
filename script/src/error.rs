//! Exceptions in flight, and the built-in exception classes.
//!
//! An error is a kind and a message until a program catches it; only then does it become an object.
//! It gathers one location from each frame that it leaves.

use std::any::Any;
use std::fmt;

use crate::source::Location;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes an [`Error`] of the named kind with a formatted message.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::formatted($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`error!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}

macro_rules! error_kinds {
    ($($kind:ident($($base:ident),*))*) => {
        /// A built-in exception class.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ErrorKind {
            $($kind,)*
        }

        impl ErrorKind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => stringify!($kind),)*
                }
            }

            pub fn bases(self) -> &'static [Self] {
                match self {
                    $(Self::$kind => &[$(Self::$base),*],)*
                }
            }
        }
    };
}

error_kinds! {
    BaseException()
    SystemExit(BaseException)
    GeneratorExit(BaseException)
    KeyboardInterrupt(BaseException)
    Exception(BaseException)
    ArithmeticError(Exception)
    OverflowError(ArithmeticError)
    ZeroDivisionError(ArithmeticError)
    AssertionError(Exception)
    AttributeError(Exception)
    EOFError(Exception)
    ImportError(Exception)
    ModuleNotFoundError(ImportError)
    LookupError(Exception)
    IndexError(LookupError)
    KeyError(LookupError)
    MemoryError(Exception)
    NameError(Exception)
    UnboundLocalError(NameError)
    OSError(Exception)
    BrokenPipeError(OSError)
    FileExistsError(OSError)
    FileNotFoundError(OSError)
    IsADirectoryError(OSError)
    NotADirectoryError(OSError)
    PermissionError(OSError)
    TimeoutError(OSError)
    RuntimeError(Exception)
    NotImplementedError(RuntimeError)
    RecursionError(RuntimeError)
    StopIteration(Exception)
    SyntaxError(Exception)
    TypeError(Exception)
    ValueError(Exception)
    UnicodeError(ValueError)
    UnicodeDecodeError(UnicodeError)
    UnicodeEncodeError(UnicodeError)
    Warning(Exception)
    DeprecationWarning(Warning)
    FutureWarning(Warning)
    ImportWarning(Warning)
    PendingDeprecationWarning(Warning)
    ResourceWarning(Warning)
    RuntimeWarning(Warning)
    SyntaxWarning(Warning)
    UserWarning(Warning)
    TaichiCompilationError(Exception)
    TaichiGradientError(TaichiCompilationError, RuntimeError)
    TaichiIndexError(TaichiCompilationError, IndexError)
    TaichiNameError(TaichiCompilationError, NameError)
    TaichiSyntaxError(TaichiCompilationError, SyntaxError)
    TaichiTypeError(TaichiCompilationError, TypeError)
    TaichiRuntimeError(RuntimeError)
    TaichiAssertionError(TaichiRuntimeError, AssertionError)
    TaichiRuntimeTypeError(TaichiRuntimeError, TypeError)
}

impl ErrorKind {
    pub fn is_a(self, ancestor: Self) -> bool {
        self == ancestor || self.bases().iter().any(|base| base.is_a(ancestor))
    }

    /// Whether `taichi` exports it, rather than Python's builtins.
    pub fn is_taichi(self) -> bool {
        self.is_a(Self::TaichiCompilationError) || self.is_a(Self::TaichiRuntimeError)
    }
}

/// An exception object. Values are a layer above errors, which the parser needs too.
pub trait Payload: Any + Send + Sync {
    fn class_name(&self) -> &str;

    fn duplicate(&self) -> Box<dyn Payload>;
}

impl Clone for Box<dyn Payload> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// Boxed, so that a `Result<Value>` is no larger than a value.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    object: Option<Box<dyn Payload>>,
    trace: Vec<Location>,
    /// Whether `trace` already has an entry for the frame that the error is in.
    is_located: bool,
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { kind, message, help: None, object: None, trace: Vec::new(), is_located: false }))
    }

    /// For [`error!`], whose many uses then share the code that makes a string.
    #[cold]
    #[inline(never)]
    pub fn formatted(kind: ErrorKind, message: std::fmt::Arguments) -> Self {
        Self::new(kind, std::fmt::format(message))
    }

    /// Adds advice on what to do next.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The nearest built-in class.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn class_name(&self) -> &str {
        self.0.object.as_ref().map_or(self.0.kind.name(), |object| object.class_name())
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Where it happened, then the calls that led there.
    pub fn trace(&self) -> &[Location] {
        &self.0.trace
    }

    pub(crate) fn payload(&self) -> Option<&dyn Payload> {
        self.0.object.as_deref()
    }

    pub fn with_object(mut self, object: impl Payload) -> Self {
        self.0.object = Some(Box::new(object));
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self.0.object = None;
        self
    }

    pub(crate) fn with_trace(mut self, trace: Vec<Location>) -> Self {
        self.0.trace = trace;
        self
    }

    /// Records where in the current frame it happened. The innermost expression gets there first.
    #[cold]
    #[inline(never)]
    pub(crate) fn at(mut self, location: impl FnOnce() -> Location) -> Self {
        if !std::mem::replace(&mut self.0.is_located, true) {
            self.0.trace.push(location());
        }
        self
    }

    pub(crate) fn leaving_frame(mut self) -> Self {
        self.0.is_located = false;
        self
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let kind = match error.kind() {
            std::io::ErrorKind::BrokenPipe => ErrorKind::BrokenPipeError,
            std::io::ErrorKind::NotFound => ErrorKind::FileNotFoundError,
            std::io::ErrorKind::AlreadyExists => ErrorKind::FileExistsError,
            std::io::ErrorKind::IsADirectory => ErrorKind::IsADirectoryError,
            std::io::ErrorKind::NotADirectory => ErrorKind::NotADirectoryError,
            std::io::ErrorKind::PermissionDenied => ErrorKind::PermissionError,
            _ => ErrorKind::OSError,
        };
        Self::new(kind, error.to_string())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.class_name(), self.message())
    }
}
