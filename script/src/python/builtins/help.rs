//! `help`, from descriptors and docstrings.

use crate::python::value::{Args, BuiltinType, Value};
use crate::source::Name;
use crate::syntax::{Code, ParameterKind};
use crate::{Interp, Result};

const WIDTH: usize = 100;

pub fn help(interp: &mut Interp, args: Args) -> Result<Value> {
    let text = match args.with_default::<0>()?.1 {
        Some(subject) => interp.deeper(|interp| describe(interp, subject))?,
        None => "`help(x)` describes a module, a type, a function or a value, and `dir(x)` lists its names.".into(),
    };
    Ok(interp.host.print(&format!("{}\n", text.trim_end()))?.into())
}

fn describe(interp: &mut Interp, subject: &Value) -> Result<String> {
    let heading = match subject {
        Value::Native(native) if native.doc.is_empty() => return Ok(format!("{}(...)", native.name)),
        Value::Native(native) => return Ok(native.doc.replace('\n', "\n    ")),
        Value::Method(method) => return interp.deeper(|interp| describe(interp, &method.function)),
        Value::Builtin(ty) => return describe_builtin(interp, ty),
        Value::Module(id) => format!("module {}", interp.module(*id).name),
        Value::Class(class) => format!("class {}", class.full_name()),
        _ if let Some(function) = subject.function() => signature(&function.code),
        _ => return interp.type_of(subject).and_then(|ty| describe(interp, &ty)),
    };
    let doc = interp.optional_attribute(subject, "__doc__")?.unwrap_or_default();
    let mut text = heading + &indented(doc.as_str().unwrap_or_default());
    if matches!(subject, Value::Module(_) | Value::Class(_)) {
        text += &section("Names", interp.attribute_names(subject)?);
    }
    Ok(text)
}

fn describe_builtin(interp: &mut Interp, ty: &'static BuiltinType) -> Result<String> {
    let base = ty.base.map(|base| format!("({})", base.name)).unwrap_or_default();
    let attributes = Vec::from_iter(ty.attributes.split_whitespace().map(Name::from));
    let methods = interp.attribute_names(&Value::Builtin(ty))?.into_iter().filter(|name| !attributes.contains(name));
    let (methods, attributes) = (section("Methods", methods), section("Attributes", attributes.clone()));
    Ok(format!("class {}{base}{}{methods}{attributes}", ty.name, indented(ty.doc)))
}

fn signature(code: &Code) -> String {
    let written = |expr: &Option<crate::syntax::Expr>, mark| {
        expr.as_ref().map(|expr| format!("{mark}{}", code.locate(expr.span).text())).unwrap_or_default()
    };
    let first_by_keyword = code
        .parameters
        .iter()
        .find(|it| matches!(it.kind, ParameterKind::ExtraPositional | ParameterKind::KeywordOnly));
    let parameters = code.parameters.iter().map(|parameter| {
        let stars = match parameter.kind {
            ParameterKind::KeywordOnly if first_by_keyword.is_some_and(|first| first.name == parameter.name) => "*, ",
            ParameterKind::ExtraPositional => "*",
            ParameterKind::ExtraKeywords => "**",
            _ => "",
        };
        let equals = if parameter.annotation.is_some() { " = " } else { "=" };
        [stars, &parameter.name, &written(&parameter.annotation, ": "), &written(&parameter.default, equals)].concat()
    });
    format!("{}({})", code.name.as_deref().unwrap_or_default(), Vec::from_iter(parameters).join(", "))
}

fn indented(doc: &str) -> String {
    doc.trim().lines().map(|line| format!("\n    {}", line.trim()).trim_end_matches(' ').to_owned()).collect()
}

/// Without repeats.
pub(super) fn in_order(mut names: Vec<Name>) -> Vec<Name> {
    fajin_vm::sorting::sort(&mut names);
    names.dedup();
    names
}

/// Nothing if all the names are private.
fn section(title: &str, names: impl IntoIterator<Item = Name>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for name in in_order(names.into_iter().collect()).iter().filter(|name| !name.starts_with('_')) {
        match lines.last_mut().filter(|line| line.len() + name.len() < WIDTH) {
            Some(line) => line.extend([" ", name]),
            None => lines.push(format!("\n    {name}")),
        }
    }
    if lines.is_empty() { String::new() } else { format!("\n\n{title}:{}", lines.concat()) }
}
