//! Sobol's sensitivity indices, from a polynomial chaos expansion that is fitted to evenly spread points (Sudret, 2008).

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use crate::random::{Purpose, normal};

const DRAW: Purpose = Purpose::named("coefficients of an expansion");
const DRAWS: usize = 199;
/// The degrees of one input alone, and of each of a pair. The last that the points can carry is used.
const DEGREES: [(usize, usize); 7] = [(1, 0), (2, 0), (2, 1), (3, 1), (4, 2), (6, 3), (8, 4)];
const POINTS_A_TERM: usize = 3;
const MOST_TERMS: usize = 300;

/// A share of the output's variance, with its 95% interval.
pub(crate) type Index = (f64, (f64, f64));

pub(crate) struct Expansion {
    inputs: usize,
    /// The inputs of each term: one twice, or a pair.
    terms: Vec<[usize; 2]>,
    design: DMatrix<f64>,
    normal: Cholesky<f64, Dyn>,
}

/// Polynomials in an input's rank that are orthonormal over its points, from the first degree up.
fn polynomials(values: &[f64], degree: usize) -> Vec<DVector<f64>> {
    let (mut sorted, count) = (values.to_vec(), values.len() as f64);
    sorted.sort_by(f64::total_cmp);
    let rank = |value: &f64| {
        (sorted.partition_point(|it| it < value) + sorted.partition_point(|it| it <= value)) as f64 / count
            - 1.0
    };
    let ranks = DVector::from_iterator(values.len(), values.iter().map(rank));
    let mut basis = vec![DVector::from_element(values.len(), 1.0)];
    sorted.dedup();
    for _ in 0..degree.min(sorted.len() - 1) {
        let next = basis.iter().fold(basis[basis.len() - 1].component_mul(&ranks), |next, lower| {
            &next - lower * (next.dot(lower) / count)
        });
        basis.push(next.normalize() * count.sqrt());
    }
    basis.split_off(1)
}

impl Expansion {
    /// For independent inputs, each with a value at every point. `None` if the points are too few.
    pub(crate) fn new(inputs: &[Vec<f64>]) -> Option<Self> {
        let points = inputs.first()?.len();
        let bases: Vec<_> =
            (points > 0).then(|| inputs.iter().map(|values| polynomials(values, 8)).collect())?;
        let expansion = |&(alone, paired): &(usize, usize)| {
            let of = |input: usize, degree: usize| bases[input].iter().take(degree);
            let pairs = (0..inputs.len()).flat_map(|a| (a + 1..inputs.len()).map(move |b| [a, b]));
            let singles = (0..inputs.len()).flat_map(|a| of(a, alone).map(move |it| ([a, a], it.clone())));
            let products = pairs.flat_map(|[a, b]| {
                of(a, paired).flat_map(move |x| of(b, paired).map(move |y| ([a, b], x.component_mul(y))))
            });
            let most = (points / POINTS_A_TERM).min(MOST_TERMS);
            let (terms, mut columns): (Vec<_>, Vec<_>) = singles.chain(products).take(most + 1).unzip();
            (1..=most).contains(&terms.len()).then_some(())?;
            columns.push(DVector::from_element(points, 1.0));
            let design = DMatrix::from_columns(&columns);
            Some(Self { inputs: inputs.len(), terms, normal: design.tr_mul(&design).cholesky()?, design })
        };
        DEGREES.iter().rev().find_map(expansion)
    }

    /// For each input, its index alone and with all that it interacts with; and the share that no term explains.
    /// That may all be one input's, so it widens each total's interval. `None` if the output does not vary.
    pub(crate) fn indices(&self, outputs: &[f64]) -> Option<(Vec<[Index; 2]>, f64)> {
        outputs.iter().any(|it| (it - outputs[0]).abs() > 1e-9 * it.abs()).then_some(())?;
        let (outputs, (points, columns)) = (DVector::from_column_slice(outputs), self.design.shape());
        let best = self.normal.solve(&self.design.tr_mul(&outputs));
        let left = (&outputs - &self.design * &best).norm_squared() / (points - columns) as f64;
        let (inverse, lower) = (self.normal.inverse(), self.normal.l());
        // Noise adds its variance to each coefficient's square, once in the fit and again in a draw.
        let shares = |coefficients: &DVector<f64>, noises: f64| {
            let (mut parts, mut all) = (vec![[0.0; 2]; self.inputs], left);
            for (at, &[a, b]) in self.terms.iter().enumerate() {
                let variance = coefficients[at] * coefficients[at] - noises * left * inverse[(at, at)];
                parts[a][usize::from(a != b)] += variance;
                parts[b][1] += variance;
                all += variance;
            }
            let all = all.max(left);
            (
                parts
                    .into_iter()
                    .map(|it| [it[0], it[1].max(it[0])].map(|part| (part / all).clamp(0.0, 1.0)))
                    .collect::<Vec<_>>(),
                left / all,
            )
        };
        let draw = |nth: usize| {
            let random = &mut DRAW.stream(0, nth as u64, 0);
            let noise = lower.tr_solve_lower_triangular(&DVector::from_fn(columns, |_, _| normal(random)))?;
            Some(shares(&(&best + noise * left.sqrt()), 2.0).0)
        };
        let (draws, (central, unexplained)) =
            ((0..DRAWS).map(draw).collect::<Option<Vec<_>>>()?, shares(&best, 1.0));
        let index = |input: usize, kind: usize| {
            let mut values: Vec<f64> = draws.iter().map(|it| it[input][kind]).collect();
            values.sort_by(f64::total_cmp);
            let (value, high) = (central[input][kind], values[DRAWS - 5] + kind as f64 * unexplained);
            (value, (values[4].min(value), high.clamp(value, 1.0)))
        };
        Some(((0..self.inputs).map(|input| [index(input, 0), index(input, 1)]).collect(), unexplained))
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    fn points(count: u32, inputs: u32) -> Vec<Vec<f64>> {
        (0..inputs)
            .map(|input| (0..count).map(|nth| sobol_burley::sample(nth, input, 7).into()).collect())
            .collect()
    }

    #[test]
    fn ishigamis_function_has_its_known_indices() {
        let inputs = points(512, 3);
        let ishigami = |at: usize| {
            let [x, y, z] = [0, 1, 2].map(|input| PI * (2.0 * inputs[input][at] - 1.0));
            libm::sin(x) * (1.0 + 0.1 * z * z * z * z) + 7.0 * libm::sin(y) * libm::sin(y)
        };
        let (found, unexplained) =
            Expansion::new(&inputs).unwrap().indices(&(0..512).map(ishigami).collect::<Vec<_>>()).unwrap();
        for (found, known) in found.iter().zip([[0.3139, 0.5576], [0.4424, 0.4424], [0.0, 0.2437]]) {
            assert!((0..2).all(|kind| (found[kind].0 - known[kind]).abs() < 0.02), "{found:?} for {known:?}");
        }
        assert!(unexplained < 0.03);
    }

    #[test]
    fn the_intervals_of_a_noisy_sum_hold_its_indices() {
        // The variances are 4/12, 1/12, none, and 1/12 of noise.
        let (inputs, known) = (points(128, 3), [4.0 / 6.0, 1.0 / 6.0, 0.0]);
        let expansion = Expansion::new(&inputs).unwrap();
        let held = |trial: u64| {
            let random = &mut DRAW.stream(1, trial, 0);
            let outputs: Vec<_> = (0..128)
                .map(|at| 2.0 * inputs[0][at] + inputs[1][at] + normal(random) / 12_f64.sqrt())
                .collect();
            let found = expansion.indices(&outputs).unwrap().0;
            found
                .iter()
                .zip(known)
                .filter(|([(_, (low, high)), _], known)| (low..=high).contains(&known))
                .count()
        };
        let held: usize = (0..40).map(held).sum();
        assert!(held >= 105, "{held} of 120");
    }
}
