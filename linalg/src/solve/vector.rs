//! Arithmetic on dense vectors.

/// It sums in eight partials, so that it can be vectorised and still has one order. It goes from the end, as back
/// substitution goes through its factor, so that the CPU sees one stream to fetch ahead in.
#[inline(always)]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    let ((left_rest, left), (right_rest, right)) = (left.as_rchunks::<8>(), right.as_rchunks::<8>());
    let mut sums = [0.0; 8];
    for (left, right) in left.iter().zip(right).rev() {
        for lane in 0..8 {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let [a, b, c, d] = [0, 1, 2, 3].map(|lane| sums[lane] + sums[lane + 4]);
    left_rest.iter().zip(right_rest).rev().map(|(a, b)| a * b).sum::<f64>() + ((a + c) + (b + d))
}

/// `target += factor * source`
#[inline(always)]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

/// It passes over a NaN.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |most, value| if value.abs() > most { value.abs() } else { most })
}

/// The Euclidean length, with no overflow or underflow on the way.
pub fn norm(values: &[f64]) -> f64 {
    let scale = largest(values.iter().copied()).max(f64::MIN_POSITIVE);
    scale * values.iter().map(|value| (value / scale) * (value / scale)).sum::<f64>().sqrt()
}

pub fn is_finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}
