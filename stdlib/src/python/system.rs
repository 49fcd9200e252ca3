//! `_system`: the host's files and environment, on which `os` and `io` are written.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fajin_script::python::value::{Args, BuiltinType, Bytes, Native, Object, Value};
use fajin_script::{Error, Host, Interp, Library, Result, bail};
use parking_lot::Mutex;

pub const LIBRARY: Library = Library { name: "_system", define: |_, module| module.add(FUNCTIONS), source: None };

const FUNCTIONS: &[Native] = &[
    Native::new("fspath", |interp, args| path_text(interp, &args.exactly::<1>()?[0])),
    Native::new("read", |interp, args| {
        let bytes = on_path(interp, &args.exactly::<1>()?[0], |host, path| host.read(path))?;
        interp.reserve_bytes(bytes.len())?;
        Ok(Value::object(Bytes(bytes.into())))
    }),
    Native::new("status", |interp, args| on_path(interp, &args.exactly::<1>()?[0], status)),
    Native::new("refuse_existing", |interp, args| {
        on_path(interp, &args.exactly::<1>()?[0], |host, path| {
            let exists = status(host, path).is_ok() || host.read_link(path).is_ok();
            if exists { Err(io::Error::new(io::ErrorKind::AlreadyExists, "File exists")) } else { Ok(Value::None) }
        })
    }),
    // `bytes.find` takes the time of all the bytes, however near the match is.
    Native::new("find_feed", |_, args| {
        let [bytes, start] = args.exactly()?;
        let (bytes, start) = (bytes.as_bytes()?, start.as_size()?);
        let found = bytes.iter().skip(start).position(|&byte| byte == b'\n');
        Ok(found.map_or(Value::Int(-1), |distance| (start + distance).into()))
    }),
    Native::new("link", |interp, args| {
        let target = on_path(interp, &args.exactly::<1>()?[0], |host, path| Ok(host.read_link(path).ok()))?;
        Ok(target.map(|target| target.display().to_string().into()).unwrap_or_default())
    }),
    Native::new("rmdir", |interp, args| {
        on_path(interp, &args.exactly::<1>()?[0], |host, path| host.remove_dir(path)).map(Value::from)
    }),
    Native::new("rename", |interp, args| {
        let [from, to] = args.exactly()?;
        let to = PathBuf::from(path_text(interp, to)?.as_str()?);
        on_path(interp, from, |host, from| host.rename(from, &to)).map(Value::from)
    }),
    Native::new("utc_offset", |interp, args| {
        Ok(i64::from(interp.host.utc_offset(args.exactly::<1>()?[0].as_int()?)).into())
    }),
    Native::new("Output", Output::open),
    Native::new("remove", |interp, args| {
        on_path(interp, &args.exactly::<1>()?[0], |host, path| host.remove_file(path)).map(Value::from)
    }),
    Native::new("mkdir", |interp, args| {
        on_path(interp, &args.exactly::<1>()?[0], |host, path| host.create_dir(path)).map(Value::from)
    }),
    Native::new("listdir", |interp, args| {
        let folder = args.with_default::<0>()?.1.cloned().unwrap_or(".".into());
        Ok(Value::list(on_path(interp, &folder, |host, path| host.read_dir(path))?.into_iter().map(Value::from)))
    }),
    Native::new("getcwd", |interp, args| {
        args.exactly::<0>()?;
        Ok(interp.host.current_dir()?.display().to_string().into())
    }),
    Native::new("variable", |interp, args| {
        Ok(interp.host.environment_variable(args.exactly::<1>()?[0].as_str()?).map(Value::from).unwrap_or_default())
    }),
];

/// A file that is open for writing.
struct Output {
    path: PathBuf,
    /// None if the host keeps no file open.
    stream: Option<Mutex<Box<dyn Write + Send>>>,
}

impl Output {
    /// Takes a path, and whether to add to the file's end.
    fn open(interp: &mut Interp, args: Args) -> Result<Value> {
        let [path, append] = args.exactly()?;
        let append = interp.truth(append)?;
        on_path(interp, path, |host, path| {
            let stream = host.open_file(path, append).transpose()?.map(Mutex::new);
            if stream.is_none() {
                host.write_file(path, &[], append)?;
            }
            Ok(Value::object(Self { path: path.into(), stream }))
        })
    }

    fn write(interp: &mut Interp, args: Args) -> Result<Value> {
        let (Self { path, stream }, args) = args.receiver()?;
        let [data] = args.exactly()?;
        let bytes = data.as_bytes()?;
        let written = interp.at_path(path, |host| match stream {
            Some(stream) => stream.lock().write_all(bytes),
            None => host.write_file(path, bytes, true),
        });
        written.map(Value::from)
    }

    fn flush(interp: &mut Interp, args: Args) -> Result<Value> {
        let (Self { path, stream }, _) = args.receiver()?;
        interp.at_path(path, |_| stream.iter().try_for_each(|stream| stream.lock().flush())).map(Value::from)
    }
}

impl Object for Output {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("output", "A file that is open for writing.")
            .with_methods(&[Native::new("write", Output::write), Native::new("flush", Output::flush)]);
        &TYPE
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

/// Whether it is a folder, whether it is a regular file, its size, and when it was changed if the host knows.
fn status(host: &mut dyn Host, path: &Path) -> io::Result<Value> {
    let (is_dir, is_file, size, changed) = match host.metadata(path) {
        Ok(about) => (about.is_dir(), about.is_file(), about.len(), about.modified().ok()),
        Err(error) if error.kind() != io::ErrorKind::Unsupported => return Err(error),
        Err(_) if host.read_dir(path).is_ok() => (true, false, 0, None),
        Err(_) => (false, true, host.read(path)?.len() as u64, None),
    };
    let age = changed.and_then(|changed| changed.duration_since(SystemTime::UNIX_EPOCH).ok());
    let seconds = age.map(|age| age.as_secs_f64().into()).unwrap_or_default();
    Ok(Value::tuple([is_dir.into(), is_file.into(), i128::from(size).into(), seconds]))
}

/// A string, or the string that a `pathlib.Path` stands for.
pub fn path_text(interp: &mut Interp, path: &Value) -> Result<Value> {
    if path.as_str().is_ok() {
        return Ok(path.clone());
    }
    match interp.optional_attribute(path, "__fspath__")? {
        Some(method) => interp.call_with(&method, &[]),
        None => bail!(TypeError, "expected str, bytes or os.PathLike object, not {}", path.type_name()),
    }
}

/// Like [`at_path`], but an error has Python's wording, `errno`, `strerror` and `filename`.
fn on_path<T>(interp: &mut Interp, path: &Value, act: impl FnOnce(&mut dyn Host, &Path) -> io::Result<T>) -> Result<T> {
    let path = path_text(interp, path)?;
    let cause = match act(&mut *interp.host, path.as_str()?.as_ref()) {
        Ok(done) => return Ok(done),
        Err(cause) => cause,
    };
    let number = match cause.kind() {
        io::ErrorKind::NotFound => Some(2),
        io::ErrorKind::PermissionDenied => cause.raw_os_error().or(Some(13)),
        io::ErrorKind::AlreadyExists => Some(17),
        _ => cause.raw_os_error(),
    };
    let is_from_system = cause.raw_os_error().is_some() || cause.kind() == io::ErrorKind::AlreadyExists;
    let cause = Error::from(cause);
    let reason = cause.message().split(" (os error").next().unwrap_or_default();
    let prefix = number.filter(|_| is_from_system).map(|number| format!("[Errno {number}] ")).unwrap_or_default();
    let message = format!("{prefix}{reason}: {}", interp.repr(&path)?);
    let error = interp.raise_builtin(cause.kind(), &[message.into()]);
    if let Some(exception) = error.object() {
        let number = number.map(|number| i64::from(number).into()).unwrap_or_default();
        for (name, value) in [("errno", number), ("strerror", reason.into()), ("filename", path)] {
            interp.set_attribute(exception, name, value)?;
        }
    }
    Err(error)
}

/// Names the path in an error.
pub fn at_path<T>(
    interp: &mut Interp,
    path: &Value,
    act: impl FnOnce(&mut dyn Host, &Path) -> io::Result<T>,
) -> Result<T> {
    let path = path_text(interp, path)?;
    let path = Path::new(path.as_str()?);
    interp.at_path(path, |host| act(host, path))
}
