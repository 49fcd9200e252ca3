//! The range and the mean of some numbers.

/// No count reaches it.
const SHRINK: f64 = u64::MAX as f64;

pub struct Statistics {
    /// Of the numbers that are not NaN, as are the rest.
    pub count: u64,
    pub min: f64,
    pub max: f64,
    sum: f64,
    /// Divided by [`SHRINK`], for when the plain one overflows.
    shrunk_sum: f64,
    pub nans: u64,
}

impl Default for Statistics {
    fn default() -> Self {
        Self { count: 0, min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, shrunk_sum: 0.0, nans: 0 }
    }
}

impl Statistics {
    pub fn add(&mut self, value: f64) {
        if value.is_nan() {
            self.nans += 1;
        } else {
            (self.count, self.sum) = (self.count + 1, self.sum + value);
            self.shrunk_sum += value / SHRINK;
            (self.min, self.max) = (self.min.min(value), self.max.max(value));
        }
    }

    pub fn mean(&self) -> f64 {
        let count = self.count as f64;
        if self.sum.is_finite() { self.sum / count } else { self.shrunk_sum / count * SHRINK }
    }
}

/// With six significant digits, or all those of an integer.
pub fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    match value.abs() {
        ..1e15 if value.fract() == 0.0 => format!("{}", value + 0.0),
        1e-4..1e15 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

pub fn percent(part: u128, whole: u128) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        ..0.1 if part > 0 => "<0.1%".into(),
        share => format!("{share:.1}%"),
    }
}
