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
    let [a, b, c, d] = [0, 1, 2, 3].map(|lane| sums[lane] + sums[lane + 4]);
    left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f64>() + ((a + c) + (b + d))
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
    const SAFE: std::ops::Range<f64> = 1e-200..1e300;
    let squares = dot(values, values);
    if SAFE.contains(&squares) {
        return squares.sqrt();
    }
    let scale = largest(values.iter().copied()).max(f64::MIN_POSITIVE);
    scale * values.iter().map(|value| (value / scale) * (value / scale)).sum::<f64>().sqrt()
}

pub fn is_finite(values: &[f64]) -> bool {
    // With no early exit, it is vectorised.
    values.iter().fold(true, |all, value| all & value.is_finite())
}
