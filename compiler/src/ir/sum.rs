//! An `i32` seen as a constant plus multiples of other values, modulo 2^32.

use fajin_vm::bytecode::Op;
use smallvec::SmallVec;

use super::{Graph, Id, Interval, Kind};

/// Indices are short expressions; this keeps a long chain of additions from being walked again and again.
const DEPTH: u32 = 8;

#[derive(Clone, Default)]
pub(crate) struct Sum {
    pub constant: i32,
    pub terms: SmallVec<[(Id, i32); 4]>,
}

impl Sum {
    /// Adds `factor * id`. With `open_remainders`, `x % d` counts as `x - x // d * d`.
    pub fn add(&mut self, graph: &Graph<'_>, id: Id, factor: i32, open_remainders: bool) {
        self.expand(graph, id, factor, open_remainders, DEPTH);
        self.terms.retain(|(_, factor)| *factor != 0);
    }

    fn expand(&mut self, graph: &Graph<'_>, id: Id, factor: i32, open_remainders: bool, depth: u32) {
        let remainder = graph.remainders.get(&id);
        let parts: &[(Id, i32)] = match (graph[id].kind, graph[id].operands, remainder) {
            (Kind::Constant(word), ..) => {
                return self.constant = self.constant.wrapping_add(factor.wrapping_mul(word as i32));
            }
            _ if depth == 0 => &[],
            (.., Some(&(whole, quotient, divisor))) if open_remainders => &[(whole, 1), (quotient, -divisor)],
            (Kind::Compute(Op::AddI32), &[a, b], None) => &[(a, 1), (b, 1)],
            (Kind::Compute(Op::SubI32), &[a, b], None) => &[(a, 1), (b, -1)],
            (Kind::Compute(Op::MulI32), &[a, b], None) if let Some(scale) = graph.as_constant(b) => {
                &[(a, scale as i32)]
            }
            _ => &[],
        };
        for &(part, scale) in parts {
            self.expand(graph, part, factor.wrapping_mul(scale), open_remainders, depth - 1);
        }
        if parts.is_empty() {
            match self.terms.iter_mut().find(|(term, _)| *term == id) {
                Some((_, total)) => *total = total.wrapping_add(factor),
                None => self.terms.push((id, factor)),
            }
        }
    }

    /// The range of the sum over the integers, without wrapping.
    pub fn interval(&self, graph: &Graph<'_>) -> Interval {
        let constant = Interval::new(self.constant.into(), self.constant.into());
        self.terms.iter().fold(constant, |sum, &(term, factor)| sum.plus(graph[term].interval.times(factor.into())))
    }

    pub fn build(&self, graph: &mut Graph<'_>) -> Id {
        let constant = graph.int(self.constant);
        self.terms.iter().fold(constant, |sum, &(term, factor)| {
            let product = graph.with_int(Op::MulI32, term, factor);
            graph.compute(Op::AddI32, &[sum, product])
        })
    }
}
