//! The body of a PLY file.

use std::path::Path;

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::to_view;
use fajin_script::{Interp, Result};
use fajin_vm::{Scalar, ScalarType};

use crate::arrays::cells;

pub const FUNCTIONS: &[Native] = &[Native::new("write_ply", write)];

/// Takes a path, the header, a list of tables that are each a list of columns, and whether they go as text.
fn write(interp: &mut Interp, args: Args) -> Result<Value> {
    let [path, header, tables, is_text] = args.exactly()?;
    let (path, is_text, mut bytes) = (Path::new(path.as_str()?), interp.truth(is_text)?, Vec::from(header.as_str()?));
    for table in interp.collect(tables)? {
        let columns = interp
            .collect(&table)?
            .into_iter()
            .map(|column| to_view(interp, &column, None).and_then(|view| cells(interp, &view, |cell| cell)));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        for row in 0..columns.iter().map(Vec::len).min().unwrap_or(0) {
            let row = columns.iter().map(|column| column[row]);
            if is_text {
                bytes.extend((Vec::from_iter(row.map(text)).join(" ") + "\n").bytes());
            } else {
                row.for_each(|cell| bytes.extend(&cell.memory_bits().to_le_bytes()[..cell.ty().size()]));
            }
        }
    }
    interp.at_path(path, |host| host.replace_file(path, &bytes)).map(Value::from)
}

fn text(cell: Scalar) -> String {
    match cell.ty() {
        ScalarType::F32 => format!("{:?}", cell.to_float() as f32),
        ScalarType::F64 => format!("{:?}", cell.to_float()),
        _ => cell.to_int().to_string(),
    }
}
