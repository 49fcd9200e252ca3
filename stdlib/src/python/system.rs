//! `_system`: the host's files and environment, on which `os` and `io` are written.

use std::io;
use std::path::Path;

use fajin_script::value::{Native, Value};
use fajin_script::{Host, Interp, Library, Result, error};

pub const LIBRARY: Library = Library { name: "_system", define: |_, module| module.add(FUNCTIONS), source: None };

const FUNCTIONS: &[Native] = &[
    Native::new("read", |interp, args| {
        let bytes = at_path(interp, &args.exactly::<1>()?[0], |host, path| host.read(path))?;
        String::from_utf8(bytes).map(Value::from).map_err(|_| error!(ValueError, "the file is not UTF-8 text"))
    }),
    Native::new("is_file", |interp, args| {
        Ok(interp.host.read(args.exactly::<1>()?[0].as_str()?.as_ref()).is_ok().into())
    }),
    Native::new("write", |interp, args| {
        let [path, text, append] = args.exactly()?;
        let (text, append) = (text.as_str()?, interp.truth(append)?);
        at_path(interp, path, |host, path| host.write_file(path, text.as_bytes(), append)).map(Value::from)
    }),
    Native::new("remove", |interp, args| {
        at_path(interp, &args.exactly::<1>()?[0], |host, path| host.remove_file(path)).map(Value::from)
    }),
    Native::new("mkdir", |interp, args| {
        at_path(interp, &args.exactly::<1>()?[0], |host, path| host.create_dir(path)).map(Value::from)
    }),
    Native::new("listdir", |interp, args| {
        let folder = args.with_default::<0>()?.1.cloned().unwrap_or(".".into());
        Ok(Value::list(at_path(interp, &folder, |host, path| host.read_dir(path))?.into_iter().map(Value::from)))
    }),
    Native::new("getcwd", |interp, args| {
        args.exactly::<0>()?;
        Ok(interp.host.current_dir()?.display().to_string().into())
    }),
    Native::new("variable", |interp, args| {
        Ok(interp.host.environment_variable(args.exactly::<1>()?[0].as_str()?).map(Value::from).unwrap_or_default())
    }),
];

/// Names the path in an error.
pub fn at_path<T>(
    interp: &mut Interp,
    path: &Value,
    act: impl FnOnce(&mut dyn Host, &Path) -> io::Result<T>,
) -> Result<T> {
    let path = Path::new(path.as_str()?);
    interp.at_path(path, |host| act(host, path))
}
