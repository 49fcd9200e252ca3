//! Sums, products and extremes along the last axis.

use std::cmp::Ordering;

use fajin_script::taichi::views::{cells, from_cells};
use fajin_script::{Interp, Operator, Result, bail};
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};

use super::arithmetic::{apply, beats};

#[derive(Clone, Copy)]
pub enum Reduction {
    /// From first to last.
    Fold(Operator),
    /// In the order in which NumPy adds cells that lie side by side, so that floats round alike.
    PairwiseSum,
    Extreme(Ordering),
    PositionOf(Ordering),
}

pub fn reduce(interp: &Interp, view: &View, reduction: Reduction) -> Result<View> {
    let (&length, shape) = view.shape().split_last().unwrap_or((&1, &[]));
    let (cells, ty) = (cells(interp, view)?, view.ty());
    if length == 0 && matches!(reduction, Reduction::Extreme(_) | Reduction::PositionOf(_)) {
        bail!(ValueError, "an empty array has no minimum or maximum");
    }
    let best = |lane: &[Scalar], better| {
        (1..length).fold(0, |best, at| if beats(better, lane[at], lane[best]) { at } else { best })
    };
    let results = (0..).map(|lane| &cells[lane * length..][..length]).map(|lane| match reduction {
        Reduction::Fold(op) => fold(op, Scalar::from_int(ty, (op == Operator::Mul).into()), lane),
        Reduction::PairwiseSum => pairwise_sum(ty, lane),
        Reduction::Extreme(better) => lane[best(lane, better)],
        Reduction::PositionOf(better) => Scalar::from_int(ScalarType::I64, best(lane, better) as i128),
    });
    from_cells(interp, if let Reduction::PositionOf(_) = reduction { ScalarType::I64 } else { ty }, shape, results)
}

/// The running sums along the last axis.
pub fn accumulate(interp: &Interp, view: &View) -> Result<View> {
    let (mut cells, length) = (cells(interp, view)?, view.shape().last().copied().unwrap_or(1));
    for at in (0..cells.len()).filter(|at| at % length != 0) {
        cells[at] = add(cells[at - 1], cells[at]);
    }
    from_cells(interp, view.ty(), view.shape(), cells)
}

fn add(a: Scalar, b: Scalar) -> Scalar {
    apply(Operator::Add, a, b)
}

fn fold(op: Operator, first: Scalar, cells: &[Scalar]) -> Scalar {
    cells.iter().fold(first, |so_far, &cell| apply(op, so_far, cell))
}

fn pairwise_sum(ty: ScalarType, cells: &[Scalar]) -> Scalar {
    if cells.len() > 128 {
        let (front, back) = cells.split_at(cells.len() / 16 * 8);
        return add(pairwise_sum(ty, front), pairwise_sum(ty, back));
    }
    let (blocks, rest) = cells.as_chunks::<8>();
    let lanes = |sums: [Scalar; 8], block: &[Scalar; 8]| std::array::from_fn(|lane| add(sums[lane], block[lane]));
    let [a, b, c, d, e, f, g, h] = blocks.iter().fold([Scalar::from_int(ty, 0); 8], lanes);
    fold(Operator::Add, add(add(add(a, b), add(c, d)), add(add(e, f), add(g, h))), rest)
}
