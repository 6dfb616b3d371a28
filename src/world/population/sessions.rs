//! How long players stay.

use serde::{Deserialize, Serialize};

use crate::validate::{Checked, positive, require, within};
use crate::world::Draws;
use crate::world::limits::LIST;

const LONGEST_S: f64 = 1e12;

/// The distribution of session lengths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Sessions {
    /// No session ends by itself.
    #[default]
    Endless,
    /// A player is as likely to leave at any moment.
    Exponential(ExponentialSessions),
    /// With a shape below 1, newcomers are the likeliest to leave.
    Weibull(WeibullSessions),
    /// The logarithm of the length is Gaussian.
    Lognormal(LognormalSessions),
    /// A heavy tail.
    Pareto(ParetoSessions),
    /// Measured quantiles.
    Quantiles(QuantileSessions),
}

/// Exponential session lengths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ExponentialSessions {
    /// The mean length.
    pub mean_s: f64,
}

impl Default for ExponentialSessions {
    fn default() -> Self {
        Self { mean_s: 3600.0 }
    }
}

/// Weibull session lengths: a share `exp(-(t / scale_s)^shape)` lasts longer than t.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WeibullSessions {
    /// The length that 63% of sessions stay under.
    pub scale_s: f64,
    /// 1 is the exponential distribution.
    pub shape: f64,
}

impl Default for WeibullSessions {
    fn default() -> Self {
        Self { scale_s: 3600.0, shape: 0.5 }
    }
}

/// Lognormal session lengths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LognormalSessions {
    /// The median length.
    pub median_s: f64,
    /// Standard deviation of the length's natural logarithm.
    pub sigma: f64,
}

impl Default for LognormalSessions {
    fn default() -> Self {
        Self { median_s: 3600.0, sigma: 1.0 }
    }
}

/// Pareto session lengths: a share `(least_s / t)^shape` lasts longer than t.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ParetoSessions {
    /// The shortest session.
    pub least_s: f64,
    /// Above 1; the nearer to 1, the heavier the tail.
    pub shape: f64,
}

impl Default for ParetoSessions {
    fn default() -> Self {
        Self { least_s: 600.0, shape: 1.5 }
    }
}

/// Session lengths by their quantiles, joined by straight lines, with an exponential tail after the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct QuantileSessions {
    /// Pairs of a share of sessions and the length they stay under, both rising. The default is
    /// World of Warcraft's (Lee and others, MMSys 2011).
    pub lengths_s: Vec<(f64, f64)>,
}

impl Default for QuantileSessions {
    fn default() -> Self {
        Self {
            lengths_s: vec![
                (0.05, 1440.0),
                (0.25, 3600.0),
                (0.5, 6480.0),
                (0.75, 10_800.0),
                (0.95, 19_800.0),
            ],
        }
    }
}

/// A share of the sessions, spread evenly between two lengths.
#[derive(Clone, Copy)]
struct Band {
    shares: (f64, f64),
    lengths_s: (f64, f64),
}

impl Band {
    fn weighted_mean_s(self) -> f64 {
        (self.shares.1 - self.shares.0) * 0.5 * (self.lengths_s.0 + self.lengths_s.1)
    }
}

impl QuantileSessions {
    fn validate(&self) -> Checked {
        let (points, field) = (&self.lengths_s, "lengths_s");
        require((1..=LIST).contains(&points.len()), field, || {
            format!("has {} pairs of share and length; allowed: 1 to {LIST}", points.len())
        })?;
        for &(share, length_s) in points {
            require((0.0..=1.0).contains(&share) && (0.0..=LONGEST_S).contains(&length_s), field, || {
                format!(
                    "has ({share}, {length_s}); allowed: a share from 0 to 1, then a length from 0 to {LONGEST_S}"
                )
            })?;
        }
        let rising = points.windows(2).all(|pair| pair[0].0 < pair[1].0 && pair[0].1 <= pair[1].1);
        require(rising, field, || "is out of order: shares must rise, and lengths must not fall".into())?;
        require(points.last().is_some_and(|&(share, length_s)| share > 0.0 && length_s > 0.0), field, || {
            "must end with a share and a length above 0".into()
        })
    }

    fn bands(&self) -> impl Iterator<Item = Band> {
        let starts = [(0.0, 0.0)].into_iter().chain(self.lengths_s.iter().copied());
        starts
            .zip(&self.lengths_s)
            .map(|(from, to)| Band { shares: (from.0, to.0), lengths_s: (from.1, to.1) })
    }

    /// The tail's share, where it begins, and its mean beyond that. Players leave it at the last band's mean rate.
    fn tail(&self) -> (f64, f64, f64) {
        self.bands().last().map_or((1.0, 0.0, 0.0), |Band { shares, lengths_s }| {
            let decay = libm::log((1.0 - shares.0) / (1.0 - shares.1));
            (1.0 - shares.1, lengths_s.1, (lengths_s.1 - lengths_s.0) / decay)
        })
    }

    fn mean_s(&self) -> f64 {
        let (share, from_s, beyond_s) = self.tail();
        self.bands().map(Band::weighted_mean_s).sum::<f64>() + share * (from_s + beyond_s)
    }

    fn length_s(&self, draws: &mut Draws) -> f64 {
        let unit = draws.unit();
        if let Some(band) = self.bands().find(|band| unit < band.shares.1) {
            return draws.between(band.lengths_s);
        }
        let (_, from_s, beyond_s) = self.tail();
        from_s + beyond_s * draws.exponential()
    }

    fn length_under_way_s(&self, draws: &mut Draws) -> f64 {
        let mut left_s = draws.unit() * self.mean_s();
        for band in self.bands() {
            left_s -= band.weighted_mean_s();
            if left_s < 0.0 {
                return draws.by_size(band.lengths_s);
            }
        }
        let (_, from_s, beyond_s) = self.tail();
        let stages = if draws.unit() * (from_s + beyond_s) < from_s { 1.0 } else { 2.0 };
        from_s + beyond_s * draws.gamma(stages)
    }
}

impl Sessions {
    pub(in crate::world) fn validate(&self) -> Checked {
        match self {
            Self::Endless => Ok(()),
            Self::Exponential(lengths) => positive("mean_s", lengths.mean_s, LONGEST_S),
            Self::Weibull(lengths) => {
                positive("scale_s", lengths.scale_s, LONGEST_S)?;
                within("shape", lengths.shape, 0.1, 100.0)
            }
            Self::Lognormal(lengths) => {
                positive("median_s", lengths.median_s, LONGEST_S)?;
                within("sigma", lengths.sigma, 0.0, 5.0)
            }
            Self::Pareto(ParetoSessions { least_s, shape }) => {
                positive("least_s", *least_s, LONGEST_S)?;
                require(*shape > 1.0 && *shape <= 100.0, "shape", || {
                    format!(
                        "is {shape}; allowed: above 1, up to 100 (at 1 or less the mean is infinite, and there is no steady state)"
                    )
                })
            }
            Self::Quantiles(lengths) => lengths.validate(),
        }
    }

    /// The mean length of a session; infinite if none ends.
    pub(crate) fn mean_s(&self) -> f64 {
        match *self {
            Self::Endless => f64::INFINITY,
            Self::Exponential(ExponentialSessions { mean_s }) => mean_s,
            Self::Weibull(WeibullSessions { scale_s, shape }) => scale_s * libm::tgamma(1.0 + 1.0 / shape),
            Self::Lognormal(LognormalSessions { median_s, sigma }) => {
                median_s * libm::exp(0.5 * sigma * sigma)
            }
            Self::Pareto(ParetoSessions { least_s, shape }) => least_s * shape / (shape - 1.0),
            Self::Quantiles(ref lengths) => lengths.mean_s(),
        }
    }

    /// The length of a session that begins now.
    pub(in crate::world) fn length_s(&self, draws: &mut Draws) -> f64 {
        match *self {
            Self::Endless => f64::INFINITY,
            Self::Exponential(ExponentialSessions { mean_s }) => mean_s * draws.exponential(),
            Self::Weibull(WeibullSessions { scale_s, shape }) => {
                scale_s * libm::pow(draws.exponential(), 1.0 / shape)
            }
            Self::Lognormal(LognormalSessions { median_s, sigma }) => {
                median_s * libm::exp(sigma * draws.normals()[0])
            }
            Self::Pareto(ParetoSessions { least_s, shape }) => {
                least_s * libm::exp(draws.exponential() / shape)
            }
            Self::Quantiles(ref lengths) => lengths.length_s(draws),
        }
    }

    /// What is left of a session found at a random time: a uniform part of one drawn in proportion to its length.
    pub(in crate::world) fn remainder_s(&self, draws: &mut Draws) -> f64 {
        let length_s = match *self {
            Self::Endless | Self::Exponential(_) => return self.length_s(draws),
            Self::Weibull(WeibullSessions { scale_s, shape }) => {
                scale_s * libm::pow(draws.gamma(1.0 + 1.0 / shape), 1.0 / shape)
            }
            Self::Lognormal(LognormalSessions { sigma, .. }) => {
                self.length_s(draws) * libm::exp(sigma * sigma)
            }
            Self::Pareto(ParetoSessions { least_s, shape }) => {
                least_s * libm::exp(draws.exponential() / (shape - 1.0))
            }
            Self::Quantiles(ref lengths) => lengths.length_under_way_s(draws),
        };
        length_s * (1.0 - draws.unit())
    }
}
