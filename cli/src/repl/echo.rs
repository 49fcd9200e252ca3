//! What an expression shows: its `repr`, and for a field also its values or a summary of them.

use fajin_script::session::prompt::{Data, Value, shape_text};
use fajin_script::{Interp, Result};

use super::statistics::{Statistics, number, percent};

/// A field with more scalars than this is summarised.
const MOST_PRINTED: u128 = 100;

pub fn describe(interp: &mut Interp, value: &Value) -> Result<String> {
    // NumPy has its own way to shorten an array.
    if value.view().is_some() {
        return interp.repr(value);
    }
    match interp.as_data(value) {
        Ok(Some(data)) => {
            let kind = if data.leaves().is_empty() { "ndarray" } else { "field" };
            let mut lines = vec![format!("{kind} of {}, shape {}", data.ty, shape_text(&data.shape()))];
            if data.is_sparse() {
                let active = data.active_elements()?;
                lines[0] += &format!(", {active} active ({})", percent(active, data.elements()));
            }
            let is_small = data.elements().saturating_mul(data.components() as u128) <= MOST_PRINTED;
            add_contents(interp, &data, "", is_small, &mut lines).map(|()| lines.join("\n"))
        }
        Ok(None) => interp.repr(value),
        Err(no_memory) => Ok(format!("{}: {}", interp.repr(value)?, no_memory.message())),
    }
}

/// `member` is the path to the data within a struct, such as `.pos`.
fn add_contents(interp: &mut Interp, data: &Data, member: &str, is_small: bool, lines: &mut Vec<String>) -> Result<()> {
    let members = data.members();
    for (name, field) in &members {
        if let Some(part) = interp.as_data(field)? {
            add_contents(interp, &part, &format!("{member}.{name}"), is_small, lines)?;
        }
    }
    if members.is_empty() {
        let label = if member.is_empty() { String::new() } else { format!("{member}: ") };
        let contents =
            if is_small { data.to_numpy(interp).and_then(|array| interp.str(&array))? } else { summary(data)? };
        lines.push(format!("{label}{}", contents.replace('\n', &format!("\n{}", " ".repeat(label.len())))));
    }
    Ok(())
}

fn summary(data: &Data) -> Result<String> {
    let mut all = Statistics::default();
    data.read(|_, _, value| all.add(value.to_float()))?;
    let mut parts = Vec::new();
    if all.count > 0 {
        parts.push(format!("min {}, mean {}, max {}", number(all.min), number(all.mean()), number(all.max)));
    }
    if data.ty.leaves()[0].is_float() && all.count + all.nans > 0 {
        parts.push(format!("{} NaN", all.nans));
    }
    Ok(if parts.is_empty() { "no values".into() } else { parts.join(", ") })
}
