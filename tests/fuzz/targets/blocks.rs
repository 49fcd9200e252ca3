//! Programs that try to change Python values under run-time blocks, and to carry values out of them.
//!
//! Each has one body twice, as a kernel and as plain Python. The kernel must be refused or agree.

use arbitrary::{Result, Unstructured};

const PRELUDE: &str = "
import taichi as ti
ti.init()
class Box:
    item = 0
def cell():
    held = 0
    def swap(new):
        nonlocal held
        old, held = held, new
        return old
    return swap
def swap_global(new):
    global held
    old, held = held, new
    return old
def counting():
    yield from range(10**6)
def put(owner, key, value):
    owner[key] = value
def lend(out, n):
    own = n + 2
    out.append(own)
    if n > 1:
        return
    out.append(n)
def assign(variable, value):
    pass
";

/// In the kernel these are funcs, and `assign` writes a variable and undoes that.
const AS_FUNCS: &str = "
@ti.func
def lend(out: ti.template(), n):
    own = n + 2
    out.append(own)
    if n > 1:
        return
    out.append(n)
@ti.func
def assign(variable: ti.template(), value):
    variable += value
    variable -= value
";

/// Each makes a Python value, and has statements that change it or read it. `@` is its name, and `#` is a number.
const HOLDERS: &[(&str, &[&str])] = &[
    (
        "[0]",
        &[
            "@.append(#)",
            "@.insert(0, #)",
            "@.extend([#, #])",
            "@.reverse()",
            "put(@, 0, #)",
            "lend(@, #)",
            "assign(@[-1], #)",
            "total += @[-1]",
            "total += @[0] * len(@)",
            "n > 1 and @.append(#) is None",
        ],
    ),
    ("{0: 0}", &["@.update({0: #})", "put(@, len(@), #)", "@.setdefault(1, #)", "total += @[0] + len(@)"]),
    ("{0}", &["@.add(len(@))", "@.discard(0)", "total += len(@)"]),
    ("Box()", &["setattr(@, 'item', #)", "@.__dict__.update(item=#)", "total += @.item"]),
    ("[lambda: 0]", &["@.append(lambda kept=#: kept)", "total += @[-1]()"]),
    ("cell()", &["total += @(#)"]),
    ("swap_global", &["total += @(#)"]),
    ("counting()", &["total += next(@)", "total += next(@) if n > 1 else 0"]),
];

/// `$` is a new number. Those that end in a colon open a block.
const STATEMENTS: &[&str] = &[
    "for $ in range(n):",
    "for $ in ti.static(range(2)):",
    "for $ in range(2 * n, 0, -2):",
    "if # > 1:",
    "if ti.static(True):",
    "if n > 0 and ($ := # + 1) > 2:",
    "$ = # + 1",
    "total += #",
];

#[derive(Clone)]
struct Scope {
    numbers: Vec<String>,
    holders: Vec<(String, &'static [&'static str])>,
    depth: usize,
    is_in_a_loop: bool,
}

fn block(mut scope: Scope, body: &mut String, choices: &mut Unstructured) -> Result<()> {
    let indent = "    ".repeat(scope.depth);
    for _ in 0..choices.int_in_range(1..=6)? {
        let name = format!("v{}", body.len());
        let form = match choices.int_in_range(0..=7)? {
            0 | 1 => {
                let &(maker, uses) = choices.choose(HOLDERS)?;
                scope.holders.push((name.clone(), uses));
                format!("{name} = {maker}")
            }
            2 if scope.is_in_a_loop => format!("if # > 2: {}", choices.choose(&["break", "continue"])?),
            3..=5 if let Ok((holder, uses)) = choices.choose(&scope.holders) => {
                choices.choose(uses)?.replace('@', holder)
            }
            _ => choices.choose(STATEMENTS)?.to_string(),
        };
        let mut line = form.replace('$', &name);
        while line.contains('#') {
            line = line.replacen('#', choices.choose(&scope.numbers)?, 1);
        }
        *body += &format!("{indent}{line}\n");
        let mut inner = scope.clone();
        inner.numbers.extend(form.contains('$').then_some(name));
        if !form.ends_with(':') {
            scope = inner;
        } else if scope.depth < 4 {
            inner.is_in_a_loop |= form.starts_with("for");
            block(Scope { depth: scope.depth + 1, ..inner }, body, choices)?;
        } else {
            *body += &format!("{indent}    pass\n");
        }
    }
    Ok(())
}

/// It fails if the kernel is wrong.
pub fn program(choices: &mut Unstructured) -> Result<String> {
    let scope = Scope { numbers: vec!["n".into(), "3".into()], holders: Vec::new(), depth: 1, is_in_a_loop: false };
    let mut body = String::new();
    block(scope, &mut body, choices)?;
    let function = format!("def run(n: int) -> int:\n    total = 0\n{body}    return total\n");
    let (plain, n) = (function.replace("ti.static", ""), choices.int_in_range(0..=3)?);
    Ok(format!(
        "{PRELUDE}{plain}held = 0\nexpected = run({n})\n{AS_FUNCS}@ti.kernel\n{function}held = 0
try:
    found = run({n})
except ti.TaichiCompilationError:
    found = expected
assert found == expected, (found, expected)
"
    ))
}
