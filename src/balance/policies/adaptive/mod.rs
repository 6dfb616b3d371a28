//! hexpeer's own policy: forecasts, and a price on every move.
//!
//! Its constants were fitted on the standard suite, and on workloads drawn with seed 7.

mod forecast;
mod market;
mod risk;

use serde::{Deserialize, Serialize};

use self::forecast::Forecast;
use self::market::Market;
use crate::balance::borders::Borders;
use crate::balance::draft::Draft;
use crate::balance::overload::Overload;
use crate::balance::policy::Settings;
use crate::balance::{Balancer, PolicyFailure, Range, cuts};
use crate::hosting::{LoadView, Patch, Plan};
use crate::validate::{Checked, positive, within};

/// The work allowed on one report, in the units of [`Market::effort`]: a fixed part, and a part that grows as the
/// simulation's own work does.
const LEAST_EFFORT: f64 = 500_000.0;
const EFFORT_PER_PLAYER_S: f64 = 2.0;
/// The time in which every border is looked at once.
const ROUND_S: f64 = 3.0;
/// The rounds of trading that improve the first partition.
const FIRST_ROUNDS: usize = 3;
/// The price of a move in those rounds. It is free, but a small price keeps the bisection's straight borders.
const FIRST_MOVE_PRICE: f64 = 0.1;
/// The price of borders follows their growth since the start to this power, within these factors, so that regions do
/// not fray over the hours.
const FRAYING_POWER: f64 = 5.0;
const FRAYING_FACTORS: (f64, f64) = (0.5, 4.0);
/// Above this mean utilisation, copies use up capacity that the pool cannot spare; and how fast their price then rises.
const SCARCE_FROM: f64 = 0.75;
const SCARCITY_PRICE: f64 = 5.0;

/// Forecasts each cell's load from its trend, and makes only the moves that are worth their price.
///
/// A move's price is the players that it hands off, plus the copies that it adds between hosts. Its benefit is the
/// fall in the risk of overload, soon and at the horizon. So borders shift while their cells are empty, ahead of
/// the crowd, and a region in danger gives away the piece with the most load for the fewest players.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Adaptive {
    /// The utilisation that hosts should stay below.
    pub ceiling: f64,
    /// How far ahead trends are followed.
    pub horizon_s: f64,
    /// The handoffs that it is worth to stop copying one player's updates to one host.
    pub border_price: f64,
}

impl Default for Adaptive {
    fn default() -> Self {
        Self { ceiling: 0.934, horizon_s: 53.0, border_price: 0.0154 }
    }
}

impl Settings for Adaptive {
    fn validate(&self) -> Checked {
        positive("ceiling", self.ceiling, 100.0)?;
        within("horizon_s", self.horizon_s, 0.0, 1e4)?;
        within("border_price", self.border_price, 0.0, 1e6)
    }

    fn ranges(&self) -> Vec<Range> {
        vec![
            Range::linear("ceiling", 0.85, 1.0),
            Range::log("horizon_s", 10.0, 100.0),
            Range::log("border_price", 0.005, 0.2),
        ]
    }

    fn build(&self, _seed: u64) -> Box<dyn Balancer> {
        Box::new(Trader { settings: self.clone(), ..Trader::default() })
    }
}

#[derive(Default)]
struct Trader {
    settings: Adaptive,
    forecast: Forecast,
    /// The copies of an update, in the first report that had any.
    first_copies: Option<f64>,
    /// When it was last asked. A plan takes effect a tick later.
    asked_s: f64,
    /// Where the round of the borders goes on from.
    next_patch: usize,
}

fn players(view: &LoadView) -> f64 {
    view.regions.iter().map(|region| f64::from(region.players)).sum()
}

fn has_choices(view: &LoadView) -> bool {
    view.mean_utilisation() > 0.0 && view.open_regions().nth(1).is_some()
}

impl Trader {
    fn border_price(&mut self, view: &LoadView) -> f64 {
        let add = |[rate, load, border]: [f64; 3], it: &Patch| {
            [rate + it.updates_per_s, load + it.total_load(), border + it.border_load]
        };
        let [updates_per_s, load, border_load] = view.patches.iter().fold([0.0; 3], add);
        let one_copy_each = view.copy_load * updates_per_s;
        let fraying = match border_load / one_copy_each {
            copies if copies > 0.0 && copies.is_finite() => copies / *self.first_copies.get_or_insert(copies),
            _ => 1.0,
        };
        // In a pool that is nearly full, more borders would overload every host.
        let scarcity = (view.mean_utilisation().min(1.0) - SCARCE_FROM).max(0.0);
        self.settings.border_price
            * libm::pow(fraying, FRAYING_POWER).clamp(FRAYING_FACTORS.0, FRAYING_FACTORS.1)
            + SCARCITY_PRICE * scarcity * one_copy_each / load.max(f64::MIN_POSITIVE)
    }
}

/// Regions at risk take turns to give away a piece. Then some patches, from `next_patch` on, may cross their borders.
/// Gives whether the effort was enough for the regions at risk.
fn trade(market: &mut Market<'_>, next_patch: &mut usize, trims: usize) -> bool {
    let mut sellers = market.risks.worst();
    while market.effort > 0 && !sellers.is_empty() {
        sellers.retain(|&from| market.effort <= 0 || market.auction(from));
    }
    for _ in 0..trims {
        if market.effort <= 0 {
            break;
        }
        *next_patch = (*next_patch + 1) % market.draft.view.patches.len();
        market.trim(*next_patch);
    }
    sellers.is_empty()
}

impl Balancer for Trader {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        if view.regions_split {
            return Ok(Plan::default());
        }
        let s = &self.settings;
        let bisection = cuts::bisect(view);
        if !has_choices(view) {
            return Ok(bisection);
        }
        let mut bisected = view.clone();
        bisection.amend(&mut bisected);
        let (borders, outlooks) = (Borders::new(view), self.forecast.update(view, s.horizon_s));
        let mut market = Market::new(s.ceiling, Draft::new(&bisected), &borders, outlooks);
        (market.move_price, market.border_price) = (FIRST_MOVE_PRICE, s.border_price);
        market.effort = (LEAST_EFFORT + EFFORT_PER_PLAYER_S * players(view)) as i64;
        for _ in 0..FIRST_ROUNDS {
            trade(&mut market, &mut self.next_patch, view.patches.len());
        }
        Ok(Plan::towards(view, (0..view.patches.len()).map(|patch| (patch, market.draft.owner(patch)))))
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let tick_s = view.time_s - std::mem::replace(&mut self.asked_s, view.time_s);
        if !view.is_fresh {
            return Ok(Plan::default());
        }
        let outlooks = self.forecast.update(view, self.settings.horizon_s);
        if !has_choices(view) {
            return Ok(Plan::default());
        }
        let (borders, ceiling, period_s) =
            (Borders::new(view), self.settings.ceiling, self.forecast.period_s);
        let mut market = Market::new(ceiling, Draft::new(view), &borders, outlooks);
        market.border_price = self.border_price(view);
        market.turnover = self.forecast.turnover_in(view.time_s - view.measured_at_s + tick_s);
        market.effort = (LEAST_EFFORT + EFFORT_PER_PLAYER_S * players(view) * period_s) as i64;
        let trims = view.patches.len() as f64 * (period_s / ROUND_S).min(1.0);
        let is_done = trade(&mut market, &mut self.next_patch, trims.ceil() as usize);
        let mut draft = market.draft;
        if !is_done && let Some(overload) = Overload::find(view, ceiling, ceiling) {
            for from in overload.senders {
                draft.shed_nearby(from, overload.target, overload.target);
                if !view.regions_split && draft.utilisation(from) > overload.overloaded {
                    draft.shed_afar(from, overload.target);
                }
            }
        }
        Ok(draft.into_plan())
    }
}
