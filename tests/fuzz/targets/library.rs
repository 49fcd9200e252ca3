//! Every function, method and operator, on awkward values, at module scope and in kernels.
//!
//! Changing bytes of a program seldom gives another that parses. Here each input is one, which is printed if
//! the variable `SHOW` is set.

#![no_main]

mod sandbox;

use std::sync::LazyLock;

use arbitrary::{Result, Unstructured};
use fajin::Tier;

const PRELUDE: &str = "
import taichi as ti, numpy as np, math, random, builtins, itertools, collections, copy, bisect, os
ti.init()
vec = ti.math.vec3
pair = ti.types.struct(a=ti.f32, b=vec)
x, point = ti.field(ti.f32, 4, needs_grad=True), ti.field(ti.i32, ())
grid, pairs, loose = ti.Matrix.field(2, 2, ti.f64, (3, 2), offset=(-1, 1)), pair.field(shape=2), ti.field(ti.u8)
sparse, lists, builder = ti.field(ti.i32), ti.field(ti.i16), ti.FieldsBuilder()
node = ti.root.pointer(ti.i, 2)
node.bitmasked(ti.i, 2).place(sparse)
node.dynamic(ti.j, 5).place(lists)
array, image = ti.ndarray(vec, 3), np.zeros((2, 3), np.int8)
last = n = f = v = 1
@ti.func
def same(a): return a
";

const MODULES: &str = "ti ti.math ti.types ti.ad ti.algorithms ti.Vector ti.Matrix ti.Struct np np.linalg np.random math \
                       random builtins itertools collections copy bisect os.path";

/// In a kernel, `n`, `f` and `v` are known only at run time.
const VALUES: &str = "
n; f; v; last; last; x; point; grid; pairs; loose; sparse; lists; builder; node; array; image; vec; pair; same; ti.root
0; 1; -1; 2; 3; 64; 65; 4097; 2**31-1; 2**31; -2**31; 2**32; 2**63-1; 2**63; -2**63; 2**64; 2**127; -2**127; 10**400
0.5; -0.0; 1e308; 5e-324; math.inf; math.nan; True; None; ...; ''; 'a'; 'é😀'; 'ij'; '{}'; '%s'; '-1'; 'F'; 'a'*5000
[]; [0]; [1, 2]; [[]]; [[1, 2], [3]]; [[1.5, 2], [3, 4]]; [None]; (); (0,); (-1,); (1, 0); (2, 2); (1,)*13; (2**31-1,)*3
(2**62, 4); (0, 2**62, 2**62); ((0, 1), (2**31-1, -2**31)); {}; {'a': 1}; {'a': ti.f32}; {0}; range(0); range(3)
range(-2**63, 2**63-1); range(2**62, 0, -2**61); slice(None); slice(None, None, -2**63); slice(2**63-1, 0, -1); iter([1])
int; float; len; ValueError; (lambda *a: a); ti.u1; ti.i8; ti.u64; ti.f16; ti.f64; ti.i; ti.ijkl; ti.axes(11); np.uint64
vec(1); ti.Vector([1]); ti.Vector([n, 0]); ti.Matrix([[1, 2], [2, 4]]); ti.Matrix([[f, 0, 1]]); pair(); ti.ndrange(2, 0)
x[0]; grid[0, 1]; pairs[1]; lists[0]; array[1]; array[::-2]; x.grad; x.snode; image.T; image[0, 0]; ti.u64(n); ti.u1(n)
np.zeros(0); np.zeros((0, 3)); np.array(1.5); np.array([True]); np.arange(4); np.eye(3); np.broadcast_to(0, (2**15, 2**15))
np.ones((2, 2), complex); np.complex64(1); np.float16(2); np.True_; np.add; np.zeros((3, 0, 2)).T; 2j; b'PK'";

/// Each `_` is an operand.
const FORMS: &str = "
_[_]; _[_, _]; _[_:_]; _[_:_:_]; _[..., _]; _(); _(_); _(_, _); _(*_); _(**_); -_; ~_; not _; [_, _]; (_, _); {_: _}
_ + _; _ - _; _ * _; _ / _; _ // _; _ % _; _ ** _; _ @ _; _ << _; _ >> _; _ & _; _ | _; _ ^ _; _ < _; _ == _; _ in _
_ and _; _ if _ else _; [e for e in _]; f'{_}'; _.xy; _.a";

const STATEMENTS: &str = "
print(_); print(_); last = _; last = _; _[_] = _; _[_] += _; _[_:_] = _; _.a = _; _.zx = _; last **= _; a, b = _; del _[_]
for e in _: print(e); for a, b in _: x[a] += b; for e in ti.grouped(_): print(e); for e in ti.static(_): last = e
x[n] += _ * x[0]; assert _, _; if _: return; ti.loop_config(block_dim=_)";

const KEYWORDS: &str =
    "axis base dt dtype shape key n m names ndim needs_grad offset order layout reverse keepdims start step size";

fn items(list: &'static str) -> Vec<&'static str> {
    list.split([';', '\n']).map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// Every attribute of the modules and of the values, as the REPL would complete it.
static MEMBERS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut members = Vec::new();
    for owner in MODULES.split_whitespace().chain(items(VALUES)) {
        let mut engine = sandbox::engine(Tier::Interpreter);
        engine.set_deadline(None).unwrap();
        engine.run_source("program.py", &format!("{PRELUDE}owner = {owner}")).unwrap();
        let names = engine.with_interp(|interp| interp.attributes_at("owner")).unwrap();
        members.extend(names.iter().map(|name| format!("({owner}).{name}")));
    }
    members.sort();
    members
});

fn filled(form: &str, depth: u32, choices: &mut Unstructured) -> Result<String> {
    // The `_` of a name lies between two letters.
    let is_operand = |at: usize| !form[..at].ends_with(char::is_alphabetic);
    let pieces = form.char_indices().map(|(at, letter)| match letter {
        '_' if is_operand(at) => expression(depth, choices),
        _ => Ok(letter.into()),
    });
    pieces.collect()
}

fn expression(depth: u32, choices: &mut Unstructured) -> Result<String> {
    let kind = if depth == 0 { 0 } else { choices.int_in_range(0..=5)? };
    let text = match kind {
        0 | 1 => choices.choose(&items(VALUES))?.to_string(),
        2 => filled(choices.choose(&items(FORMS))?, depth - 1, choices)?,
        _ => {
            let member = choices.choose(&MEMBERS)?;
            let mut arguments = "_, ".repeat(*choices.choose(&[0, 1, 1, 1, 2, 2, 3, 4])?);
            if choices.ratio(1, 5)? {
                arguments += &format!("{}=_", choices.choose(&Vec::from_iter(KEYWORDS.split(' ')))?);
            }
            format!("{member}({})", filled(&arguments, depth / 3, choices)?)
        }
    };
    Ok(format!("({text})"))
}

fn program(choices: &mut Unstructured) -> Result<String> {
    let mut program = PRELUDE.to_owned();
    while !choices.is_empty() {
        let statement = filled(choices.choose(&items(STATEMENTS))?, choices.int_in_range(1..=3)?, choices)?;
        program += &match *choices.choose(&["", "", "k", "k.grad"])? {
            "" => format!("def k(*_):\n    global last\n    {statement}\ntry: k()\n"),
            call => {
                format!("@ti.kernel\ndef k(n: int, f: float, v: vec):\n    {statement}\ntry: {call}(1, 0, vec(2))\n")
            }
        };
        program += "except BaseException as error: str(error)\n";
    }
    Ok(program)
}

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let Ok(program) = program(&mut Unstructured::new(choices)) else { return };
    if std::env::var_os("SHOW").is_some() {
        println!("{program}");
    }
    let tier = if choices.len().is_multiple_of(2) { Tier::Interpreter } else { Tier::Jit };
    _ = sandbox::engine(tier).run_source("program.py", &program);
});
