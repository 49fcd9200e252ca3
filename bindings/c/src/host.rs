//! Printing, files and the environment, through the host's callbacks.

use std::ffi::{CStr, CString, c_char, c_void};
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};

use fajin::{Console, Host};

use self::FajinFileAction::*;
use crate::foreign::{UserData, choose};
use crate::options::FajinOptions;
use crate::reply::{FajinReply, ask};

#[repr(C)]
pub enum FajinStream {
    /// What the program and its kernels print.
    FAJIN_STREAM_OUTPUT = 0,
    /// fajin's warnings, and what the program writes to `sys.stderr`.
    FAJIN_STREAM_ERROR,
}

/// Takes text, which need not be a whole line. A `size` of zero asks you to flush. `false` raises an `OSError`.
pub type FajinPrintFn =
    Option<unsafe extern "C" fn(user_data: *mut c_void, stream: FajinStream, text: *const c_char, size: usize) -> bool>;

/// What the program wants of a path. Refuse any that you do not know.
#[repr(C)]
pub enum FajinFileAction {
    /// Give the file to `fajin_reply_bytes`, whole or in pieces.
    FAJIN_FILE_READ = 0,
    /// Make or empty the file, and write the bytes.
    FAJIN_FILE_WRITE,
    /// Add the bytes to the file's end.
    FAJIN_FILE_APPEND,
    /// As `FAJIN_FILE_WRITE`, but a failure should leave the old file as it was. `np.save` uses it.
    FAJIN_FILE_REPLACE,
    FAJIN_FILE_REMOVE,
    /// Make one folder, inside one that exists.
    FAJIN_FILE_CREATE_DIR,
    /// Give each name in the folder to `fajin_reply_bytes`, one call for each.
    FAJIN_FILE_READ_DIR,
    /// Give the folder at which relative paths start to `fajin_reply_bytes`. The path is empty.
    FAJIN_FILE_CURRENT_DIR,
}

/// Any but the first is raised in the program, as the matching `OSError`.
#[repr(C)]
pub enum FajinFileResult {
    FAJIN_FILE_DONE = 0,
    /// `import` then tries the next folder.
    FAJIN_FILE_NOT_FOUND,
    FAJIN_FILE_DENIED,
    FAJIN_FILE_EXISTS,
    FAJIN_FILE_FAILED,
}

/// Does all that the program does with files. The path is the program's own: check it before you use it.
pub type FajinFileFn = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        action: FajinFileAction,
        path: *const c_char,
        bytes: *const c_void,
        size: usize,
        reply: FajinReply,
    ) -> MaybeUninit<FajinFileResult>,
>;

/// Gives a setting such as `TI_DEBUG`, or NULL, as `getenv` does. The string is copied as soon as you return.
pub type FajinEnvironmentFn =
    Option<unsafe extern "C" fn(user_data: *mut c_void, name: *const c_char) -> *const c_char>;

pub(crate) struct Callbacks {
    user_data: UserData,
    print: FajinPrintFn,
    access_file: FajinFileFn,
    read_environment: FajinEnvironmentFn,
    /// Adds the zero at the end with no allocation for each line.
    printed: String,
}

impl Callbacks {
    pub fn of(options: &FajinOptions) -> Self {
        let &FajinOptions { user_data, print, access_file, read_environment, .. } = options;
        Self { user_data: UserData::new(user_data), print, access_file, read_environment, printed: String::new() }
    }

    fn write(&mut self, stream: FajinStream, text: &str) -> io::Result<()> {
        let Some(print) = self.print else {
            // Nothing flushes Rust's buffer when a C program ends.
            return match stream {
                FajinStream::FAJIN_STREAM_OUTPUT => Console.print(text).and_then(|()| Console.flush()),
                FajinStream::FAJIN_STREAM_ERROR => Console.print_error(text),
            };
        };
        self.printed.clear();
        self.printed.extend([text, "\0"]);
        // SAFETY: the header's promise, and the text outlasts the call.
        let is_taken = unsafe { print(self.user_data.get(), stream, self.printed.as_ptr().cast(), text.len()) };
        if is_taken { Ok(()) } else { Err(io::Error::other("the host could not print")) }
    }

    /// Gives the pieces of the reply.
    fn access(&self, action: FajinFileAction, path: &Path, bytes: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        let access_file = self.access_file.ok_or(ErrorKind::PermissionDenied)?;
        let path = CString::new(path.as_os_str().as_encoded_bytes())?;
        // SAFETY: the header's promise, and the path and the bytes outlast the call.
        let (result, answer) = ask(|reply| unsafe {
            access_file(self.user_data.get(), action, path.as_ptr(), bytes.as_ptr().cast(), bytes.len(), reply)
        });
        let failures =
            [None, Some(ErrorKind::NotFound), Some(ErrorKind::PermissionDenied), Some(ErrorKind::AlreadyExists)];
        // SAFETY: C has returned it.
        let failure = unsafe { choose(&result, &failures, "FajinFileResult") }.unwrap_or(Some(ErrorKind::Other));
        match (failure, answer.error) {
            (None, None) => Ok(answer.pieces),
            (kind, Some(message)) => Err(io::Error::new(kind.unwrap_or(ErrorKind::Other), message)),
            (Some(kind), None) => Err(kind.into()),
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

impl Host for Callbacks {
    fn print(&mut self, text: &str) -> io::Result<()> {
        if text.is_empty() { Ok(()) } else { self.write(FajinStream::FAJIN_STREAM_OUTPUT, text) }
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        if text.is_empty() { Ok(()) } else { self.write(FajinStream::FAJIN_STREAM_ERROR, text) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write(FajinStream::FAJIN_STREAM_OUTPUT, "")
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        if self.access_file.is_none() {
            return Console.read_file(path);
        }
        self.access(FAJIN_FILE_READ, path, &[]).map(|pieces| pieces.concat())
    }

    fn write_file(&mut self, path: &Path, bytes: &[u8], append: bool) -> io::Result<()> {
        self.access(if append { FAJIN_FILE_APPEND } else { FAJIN_FILE_WRITE }, path, bytes).map(drop)
    }

    fn replace_file(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.access(FAJIN_FILE_REPLACE, path, bytes).map(drop)
    }

    fn remove_file(&mut self, path: &Path) -> io::Result<()> {
        self.access(FAJIN_FILE_REMOVE, path, &[]).map(drop)
    }

    fn create_dir(&mut self, path: &Path) -> io::Result<()> {
        self.access(FAJIN_FILE_CREATE_DIR, path, &[]).map(drop)
    }

    fn read_dir(&mut self, path: &Path) -> io::Result<Vec<String>> {
        self.access(FAJIN_FILE_READ_DIR, path, &[]).map(|names| names.iter().map(|name| text(name)).collect())
    }

    fn current_dir(&mut self) -> io::Result<PathBuf> {
        self.access(FAJIN_FILE_CURRENT_DIR, Path::new(""), &[]).map(|pieces| text(&pieces.concat()).into())
    }

    fn environment_variable(&mut self, name: &str) -> Option<String> {
        let (read, name) = (self.read_environment?, CString::new(name).ok()?);
        // SAFETY: the header's promise, for the callback and for the string that it returns.
        unsafe {
            let value = read(self.user_data.get(), name.as_ptr());
            (!value.is_null()).then(|| text(CStr::from_ptr(value).to_bytes()))
        }
    }
}
