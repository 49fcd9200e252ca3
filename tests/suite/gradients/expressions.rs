//! Generates expressions from patterns. Every real lies in [-1, 1] if its operands do, and so do the entries of every
//! vector and matrix, which keeps each op inside its domain however they nest.
//!
//! | In a pattern | Stands for |
//! |---|---|
//! | `$r`, `$v`, `$m` | a real, a vector of 3, a 2×2 matrix |
//! | `$u` | one real leaf, the same throughout the pattern |
//! | `$c` | a constant |
//! | `$i` | an integer that is not negative |
//! | `$t` | a test |

use fastrand::Rng;

const REALS: &[&str] = &[
    "(0.5 * ($r + $r))",
    "(0.5 * ($r - $r))",
    "($r * $r)",
    "($u * $u)",
    "(0.5 * ($r * $r + $r))",
    "(0.5 * ($r * $r - $r))",
    "(0.5 * ($r - $r * $r))",
    "(-$r)",
    "($r / (2.0 + $r))",
    "ti.sin(3.0 * $r)",
    "ti.cos(3.0 * $r)",
    "(0.6 * ti.tan($r))",
    "ti.asin(0.8 * $r)",
    "(ti.acos(0.8 * $r) - 1.57)",
    "ti.tanh(2.0 * $r)",
    "ti.exp($r - 1.0)",
    "ti.log(1.5 + $r)",
    "(ti.sqrt(1.2 + $r) - 1.0)",
    "ti.rsqrt(2.0 + $r)",
    "ti.abs($r)",
    "ti.min($r, $r)",
    "ti.max($r, $r)",
    "ti.atan2($r, 2.0 + $r)",
    "(0.37 * ti.atan2(1.5 + $r, $r))",
    "($r ** 2)",
    "($r ** 3)",
    "($r ** ($i % 3))",
    "((2.0 + $r) ** -2)",
    "((2.0 + $r) ** 0.5 - 1.0)",
    "(0.5 * 2.0 ** $r)",
    "(0.4 * (1.5 + $r) ** $r)",
    "(0.4 * ((3.0 * $r + 0.113) % (1.5 + $r)))",
    "(0.4 * ti.raw_mod(3.0 * $r + 0.113, 1.5 + $r))",
    "(0.3 * $r * (($r + 0.113) // (1.5 + $r)))",
    "(0.5 * $u * ti.floor(1.7 * $u + 0.113))",
    "(0.5 * $r * ti.ceil(1.7 * $r + 0.113))",
    "(0.5 * $r * ti.round(1.7 * $r + 0.113))",
    "(0.5 * $r * ($i % 3))",
    "ti.select($t, $r, $r)",
    "($r if $t else $r)",
    // The lanes that do not take these arms would compute a NaN in them.
    "(ti.sqrt($u) if $u > 0.113 else $r)",
    "($r if $u < 0.413 else ti.log($u))",
    "ti.select($u > 0.113, ti.sqrt($u) * $r, $r)",
    "tm.mix($r, $r, 0.5 + 0.5 * $r)",
    "tm.clamp($r, -0.413, 0.613)",
    "tm.smoothstep(-0.713, 0.813, $r)",
    "tm.fract(2.0 * $r + 0.113)",
    "$v[$i % 3]",
    "(0.33 * $v.dot($v))",
    "(0.5 * $v.norm(0.1))",
    "$v.max()",
    "$m[$i % 2, $i % 2]",
    "(0.5 * $m.determinant())",
];

const VECTORS: &[&str] = &[
    "ti.Vector([$r, $r, $r])",
    "($v * $r)",
    "(0.5 * ($v - $v))",
    "(0.5 * $v.cross($v))",
    "($v + 2.0).normalized()",
    "ti.sin(2.0 * $v)",
    "ti.max($v, $r)",
];

const MATRICES: &[&str] = &[
    "ti.Matrix([[$r, $r], [$r, $r]])",
    "(0.5 * ($m @ $m))",
    "$m.transpose()",
    "($m + 3.0 * ti.Matrix.identity(ti.f64, 2)).inverse()",
    "tm.rotation2d(2.0 * $r)",
];

const INTEGERS: &[&str] = &["($i + $i)", "($i // 2)", "int(1.7 * $r + 1.813)"];

const TESTS: &[&str] = &[
    "$r < 0.3 * $c",
    "$r > 0.3 * $c",
    "$r + 0.0113 >= $r",
    "$i % 2 == 0",
    "$i % 3 != 1",
    "($t and $t)",
    "($t or not $t)",
];

/// What an expression can read. The texts are patterns too.
#[derive(Clone, Default)]
pub struct Readable {
    /// Never empty.
    pub reals: Vec<String>,
    pub vectors: Vec<String>,
    pub matrices: Vec<String>,
    pub integers: Vec<String>,
    /// Calls that give a real.
    pub calls: Vec<String>,
}

impl Readable {
    /// Fills in a pattern with expressions that nest at most about `depth` deep.
    pub fn expand(&self, rng: &mut Rng, pattern: &str, depth: u32) -> String {
        let mut pieces = pattern.split('$');
        let (mut text, mut repeated) = (pieces.next().unwrap().to_owned(), None);
        for piece in pieces {
            let (kind, rest) = piece.split_at(1);
            text += &match kind {
                "u" => repeated.get_or_insert_with(|| self.any(rng, "r", 0)).clone(),
                _ => self.any(rng, kind, depth),
            };
            text += rest;
        }
        text
    }

    fn any(&self, rng: &mut Rng, kind: &str, depth: u32) -> String {
        let is_leaf = depth == 0 || rng.u8(..4) == 0;
        let (leaves, patterns) = match kind {
            "c" => return format!("({:.3})", 2.0 * rng.f64() - 1.0),
            "r" if is_leaf && rng.u8(..12) == 0 => return self.any(rng, "c", 0),
            "r" if !is_leaf && !self.calls.is_empty() && rng.u8(..8) == 0 => {
                let call = rng.choice(&self.calls).unwrap();
                return self.expand(rng, call, 0);
            }
            "i" if self.integers.is_empty() || rng.u8(..6) == 0 => return rng.u8(..4).to_string(),
            "i" if depth == 0 || rng.bool() => return rng.choice(&self.integers).unwrap().clone(),
            "i" => (&[][..], INTEGERS),
            "r" => (&self.reals[..], REALS),
            "v" => (&self.vectors[..], VECTORS),
            "m" => (&self.matrices[..], MATRICES),
            _ => (&[][..], if depth == 0 { &TESTS[..5] } else { TESTS }),
        };
        let pattern = match rng.choice(leaves) {
            Some(leaf) if is_leaf => leaf,
            _ if depth == 0 && matches!(kind, "v" | "m") => patterns[0],
            _ => *rng.choice(patterns).unwrap(),
        };
        self.expand(rng, pattern, depth.saturating_sub(1))
    }
}
