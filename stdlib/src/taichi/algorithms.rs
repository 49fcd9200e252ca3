//! `taichi.algorithms`: the calls from `algorithms.py` to the VM's sort and prefix sum.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::data::columns;
use fajin_script::{Interp, Library, Result, bail};

pub const LIBRARY: Library = Library {
    name: "taichi.algorithms",
    define: |_, module| module.add(HELPERS),
    source: Some(source!("taichi/algorithms.py")),
};

const HELPERS: &[Native] = &[Native::new("_sort", sort), Native::new("_prefix_sum", prefix_sum)];

/// The keys, and then all that moves with them.
fn sort(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_host("sort")?;
    let [keys, moved] = args.exactly()?;
    let ([key], mut values) = (&columns(interp, keys)?[..], Vec::new()) else {
        bail!(TypeError, "the keys of a sort must be scalars");
    };
    for value in interp.collect(moved)? {
        values.extend(columns(interp, &value)?);
    }
    if let Some(other) = values.iter().find(|value| value.length() != key.length()) {
        bail!(ValueError, "there are {} keys, but {} values", key.length(), other.length());
    }
    interp.bulk(|runtime| runtime.sort(key, &values)).map(Value::from)
}

fn prefix_sum(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_host("run a prefix sum")?;
    let [numbers, length] = args.exactly()?;
    let length = length.as_int()?.max(0) as usize;
    for column in columns(interp, numbers)? {
        if column.length() < length {
            bail!(ValueError, "there are {} elements, fewer than {length}", column.length());
        }
        interp.bulk(|runtime| runtime.prefix_sum(&column, length))?;
    }
    Ok(Value::None)
}
