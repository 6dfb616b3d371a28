//! The rules by which an elastic pool decides how much it needs.

use serde::{Deserialize, Serialize};

use super::forecast::Past;
use super::response_time::Response;
use super::{Forecaster, ResponseTimeScaling, Smoothing};
use crate::validate::{Checked, positive, require, under, within};

/// How an elastic pool decides its size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scaling {
    /// When its fullness leaves a band, it resizes to the band's middle.
    Threshold(ThresholdScaling),
    /// It keeps a buffer of spare room.
    Spare(SpareScaling),
    /// It has room for the players that it expects by the time that a new server could be ready.
    Forecast(ForecastScaling),
    /// It resizes when the players' response time leaves a band.
    ResponseTime(ResponseTimeScaling),
}

/// A band of fullness: players over what the rented servers are sized for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ThresholdScaling {
    /// Below this it shrinks.
    pub low_share: f64,
    /// Above this it grows.
    pub high_share: f64,
}

/// A buffer: the larger of two amounts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SpareScaling {
    /// Spare room, in servers.
    pub servers: f64,
    /// Spare room, as a share of the players.
    pub share: f64,
}

/// Scaling ahead of demand. It never asks for less than the players of the moment need.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ForecastScaling {
    /// How demand is forecast.
    pub by: Forecaster,
    /// Room beyond the forecast, as a share of it.
    pub headroom_share: f64,
}

impl Default for ThresholdScaling {
    fn default() -> Self {
        Self { low_share: 0.7, high_share: 0.9 }
    }
}

impl Default for SpareScaling {
    fn default() -> Self {
        Self { servers: 1.0, share: 0.1 }
    }
}

impl Default for ForecastScaling {
    fn default() -> Self {
        Self { by: Forecaster::Smoothing(Smoothing::default()), headroom_share: 0.05 }
    }
}

/// What a rule decides from, in servers.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub needed: f64,
    /// What the rule last asked for.
    pub wanted: f64,
    /// Booting servers count.
    pub rented: f64,
    /// The decisions until a server rented at the next one is ready.
    pub steps_ahead: usize,
    pub response: Response,
}

impl Scaling {
    pub(super) fn validate(self) -> Checked {
        match self {
            Self::Threshold(ThresholdScaling { low_share, high_share }) => {
                positive("low_share", low_share, 1.0)?;
                positive("high_share", high_share, 1.0)?;
                require(low_share < high_share, "low_share", || {
                    format!("is {low_share}; it must be below high_share, {high_share}")
                })
            }
            Self::ResponseTime(band) => band.validate(),
            Self::Spare(spare) => {
                within("servers", spare.servers, 0.0, 1e6).and(within("share", spare.share, 0.0, 100.0))
            }
            Self::Forecast(forecast) => under("by", forecast.by.validate()).and(within(
                "headroom_share",
                forecast.headroom_share,
                0.0,
                100.0,
            )),
        }
    }

    /// The capacity to have, in servers.
    pub(super) fn wanted(
        self,
        Demand { needed, wanted, rented, steps_ahead, response }: Demand,
        past: &mut Past,
    ) -> f64 {
        match self {
            Self::Threshold(band) if (band.low_share..=band.high_share).contains(&(needed / rented)) => {
                // Servers that wait for their paid time to end must not be given back if that would overfill the rest.
                wanted.max(needed / band.high_share)
            }
            Self::Threshold(band) => needed / band.low_share.midpoint(band.high_share),
            Self::ResponseTime(_) if response.ticks == 0.0 => needed,
            Self::ResponseTime(band) => band.wanted(wanted, &response, &mut past.service_s),
            Self::Spare(spare) => needed + spare.servers.max(spare.share * needed),
            Self::Forecast(forecast) => needed
                .max(past.highest_ahead(forecast.by, needed, steps_ahead) * (1.0 + forecast.headroom_share)),
        }
    }
}
