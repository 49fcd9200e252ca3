//! Arithmetic on dense vectors.

/// It sums in eight partials, so that it can be vectorised and still has one order.
#[inline(always)]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..8 {
            sums[lane] += left[lane] * right[lane];
        }
    }
    left_rest.iter().zip(right_rest).fold(sums.iter().sum(), |sum: f64, (a, b)| sum + a * b)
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
