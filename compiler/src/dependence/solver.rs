//! Looks for a proof that linear equations and inequalities have no solution in the integers.
//!
//! This is the Omega test without its dark shadow (Pugh, 1991): equations are solved exactly, and inequalities by
//! Fourier-Motzkin elimination, rounded to the integers at each step. Dropping a row can only lose a proof, so that is
//! what happens to any that grows too large.

use num_integer::Integer;

use super::affine::Affine;

const MOST_INEQUALITIES: usize = 256;

#[derive(Clone, Default)]
pub(super) struct System {
    pub zeros: Vec<Affine>,
    pub not_negatives: Vec<Affine>,
}

struct Contradiction;

impl System {
    /// Adds the rows that it looks at to `work`.
    pub fn refute(mut self, work: &mut usize) -> bool {
        self.eliminate_all(work).is_err()
    }

    fn eliminate_all(&mut self, work: &mut usize) -> Result<(), Contradiction> {
        self.not_negatives.retain(Affine::is_modest);
        self.zeros.retain(Affine::is_modest);
        loop {
            *work += 1 + self.zeros.len() + self.not_negatives.len();
            if let Some(zero) = self.zeros.pop() {
                self.use_equation(zero)?;
                continue;
            }
            self.tighten()?;
            if self.zeros.is_empty() {
                let Some(unknown) = self.cheapest_unknown() else { return Ok(()) };
                self.project_away(unknown);
            }
        }
    }

    /// One step of Euclid's algorithm on the coefficients. Once one of them is 1, its unknown is gone.
    fn use_equation(&mut self, zero: Affine) -> Result<(), Contradiction> {
        let divisor = common_divisor(&zero);
        if !zero.constant.is_multiple_of(&divisor) {
            return Err(Contradiction);
        }
        let Some(&(unknown, least)) = zero.terms.iter().min_by_key(|term| term.1.abs()) else { return Ok(()) };
        let mut quotient = divided(&zero, least);
        if least.abs() != divisor {
            // The unknown now stands for itself plus the quotient's other terms, which is as good a variable.
            quotient = quotient.minus(&Affine::of(unknown));
            self.zeros.push(zero);
        }
        for rows in [&mut self.zeros, &mut self.not_negatives] {
            rows.iter_mut().filter(|row| row.coefficient(unknown) != 0).for_each(|row| {
                *row = row.plus(-row.coefficient(unknown), &quotient);
            });
            rows.retain(Affine::is_modest);
        }
        Ok(())
    }

    /// Rounds each inequality, keeps the strongest of parallel ones, and makes an equation of two that leave no room.
    fn tighten(&mut self) -> Result<(), Contradiction> {
        let rows = &mut self.not_negatives;
        if rows.iter().any(|row| row.as_constant().is_some_and(i64::is_negative)) {
            return Err(Contradiction);
        }
        rows.retain(|row| !row.terms.is_empty());
        for row in rows.iter_mut() {
            let divisor = common_divisor(row);
            if divisor > 1 {
                *row = divided(row, divisor);
            }
        }
        fajin_vm::sorting::sort(rows);
        rows.dedup_by(|later, earlier| later.terms == earlier.terms);
        for row in rows.iter().filter(|row| row.terms[0].1 > 0) {
            let opposite = row.times(-1);
            let Ok(other) = rows.binary_search_by(|other| other.terms.cmp(&opposite.terms)) else { continue };
            match row.constant + rows[other].constant {
                ..0 => return Err(Contradiction),
                0 => self.zeros.push(row.clone()),
                1.. => {}
            }
        }
        Ok(())
    }

    /// Eliminating an unknown loses nothing if its coefficients on one side are all 1. Of those, the best makes the
    /// fewest new rows.
    fn cheapest_unknown(&self) -> Option<u32> {
        let mut terms: Vec<_> = self.not_negatives.iter().flat_map(|row| &row.terms).collect();
        fajin_vm::sorting::sort(&mut terms);
        let cost = |uses: &&[&(u32, i64)]| {
            let upper = uses.partition_point(|term| term.1 < 0);
            (uses[0].1 < -1 && uses[uses.len() - 1].1 > 1, upper * (uses.len() - upper))
        };
        terms.chunk_by(|a, b| a.0 == b.0).min_by_key(cost).map(|uses| uses[0].0)
    }

    fn project_away(&mut self, unknown: u32) {
        let rows = &mut self.not_negatives;
        let bounds: Vec<_> = rows.extract_if(.., |row| row.coefficient(unknown) != 0).collect();
        let (lower, upper): (Vec<_>, Vec<_>) = bounds.iter().partition(|row| row.coefficient(unknown) > 0);
        let pairs = lower.iter().flat_map(|low| upper.iter().map(move |high| (low, high)));
        let sums = pairs.map(|(low, high)| low.times(-high.coefficient(unknown)).plus(low.coefficient(unknown), high));
        rows.extend(sums.take(MOST_INEQUALITIES.saturating_sub(rows.len())).filter(Affine::is_modest));
    }
}

/// Of the coefficients. It is zero if there are none.
fn common_divisor(form: &Affine) -> i64 {
    form.terms.iter().fold(0, |divisor, term| term.1.gcd(&divisor))
}

/// Each number is rounded down.
fn divided(form: &Affine, divisor: i64) -> Affine {
    let terms = form.terms.iter().map(|&(unknown, coefficient)| (unknown, Integer::div_floor(&coefficient, &divisor)));
    Affine { terms: terms.filter(|term| term.1 != 0).collect(), constant: Integer::div_floor(&form.constant, &divisor) }
}

#[cfg(test)]
mod tests {
    use super::{Affine, System};

    const REACH: i64 = 4;

    fn value(form: &Affine, point: [i64; 3]) -> i64 {
        form.terms.iter().map(|&(unknown, factor)| factor * point[unknown as usize]).sum::<i64>() + form.constant
    }

    #[test]
    fn refutes_no_system_that_has_a_solution_and_most_that_have_none() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut impossible, mut refuted) = (0, 0);
        for _ in 0..2000 {
            let counts = [rng.usize(..3), rng.usize(..4)];
            let mut row =
                || (0..3).fold(rng.i64(-9..10).into(), |sum: Affine, x| sum.plus(rng.i64(-4..5), &Affine::of(x)));
            let [zeros, mut not_negatives] = counts.map(|count| Vec::from_iter((0..count).map(|_| row())));
            not_negatives.extend((0..3).flat_map(|x| [1, -1].map(|sign| Affine::of(x).times(sign).offset(REACH))));
            let axis = || -REACH..=REACH;
            let mut points = axis().flat_map(|x| axis().flat_map(move |y| axis().map(move |z| [x, y, z])));
            let has_solution = points.any(|point| {
                zeros.iter().all(|row| value(row, point) == 0) && not_negatives.iter().all(|row| value(row, point) >= 0)
            });
            let is_refuted = System { zeros: zeros.clone(), not_negatives: not_negatives.clone() }.refute(&mut 0);
            assert!(!(has_solution && is_refuted), "{zeros:?} {not_negatives:?}");
            impossible += usize::from(!has_solution);
            refuted += usize::from(is_refuted);
        }
        assert!(impossible > 500 && refuted * 100 > impossible * 95, "{refuted} of {impossible}");
    }
}
