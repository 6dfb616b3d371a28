//! Where load is heading, cell by cell.

use crate::hex::Cell;
use crate::hosting::LoadView;

/// The moments that are forecast: when the next plan takes effect, most of the way to the horizon, and the horizon.
pub(super) const MOMENTS: usize = 3;
/// The first moment, in times from a measurement to the next report; and the second, as a share of the horizon.
const SOON: f64 = 1.9;
const MIDDLE_SHARE: f64 = 0.45;
/// The time over which a cell's load is smoothed.
const MEMORY_S: f64 = 3.1;
/// The evidence at which a trend is half believed.
const TREND_DOUBT: f64 = 0.07;
/// How load follows the number of players, as a power: each has more to hear.
const LOAD_IN_PLAYERS: f64 = 1.6;
/// The share of the whole load's trend that is taken to last.
const LASTING_SHARE: f64 = 0.45;
/// The weight of the latest report in the turnover.
const TURNOVER_WEIGHT: f64 = 0.3;
/// The squared standard deviations at which a cell is half taken to differ from its neighbours.
const DIFFERENCE_DOUBT: f64 = 20.0;
/// No load is forecast to grow by more than this factor.
const MOST_GROWTH: f64 = 3.5;
/// Added to each patch's players when a cell's forecast is shared out, so that an empty patch gets some.
const EXTRA_PLAYERS: f64 = 2.0;

/// What is expected of one patch, or of a region's patches together.
#[derive(Clone, Copy, Default)]
pub(super) struct Outlook {
    pub loads: [f64; MOMENTS],
    /// Of the load, as players come and go by chance.
    pub variance: f64,
    pub players: f64,
}

impl Outlook {
    pub fn plus(self, other: &Self, times: f64) -> Self {
        Self {
            loads: std::array::from_fn(|when| self.loads[when] + times * other.loads[when]),
            variance: self.variance + times * other.variance,
            players: self.players + times * other.players,
        }
    }
}

/// A cell's load, smoothed once and twice (Brown's method), and its players, smoothed once.
type History = [f32; 3];

#[derive(Default)]
pub(super) struct Forecast {
    cells: Vec<History>,
    /// By cell, in the last report.
    players: Vec<u32>,
    latest_s: f64,
    /// The time between the last two reports.
    pub period_s: f64,
    /// The share of a cell's players that are others by the next report.
    turnover: f64,
}

/// Each cell's history, mixed with its neighbours'.
fn blur(view: &LoadView, cells: &[History]) -> Vec<History> {
    let mixed = |(cell, &own): (Cell, &History)| {
        view.neighbours(cell)
            .map(|near| cells[near as usize])
            .fold(own, |sum, near| std::array::from_fn(|at| sum[at] + (near[at] - own[at]) * (1.0 / 7.0)))
    };
    (0..).zip(cells).map(mixed).collect()
}

/// From 0 to 1, and a half where the evidence equals the doubt.
fn belief(evidence: f64, doubt: f64) -> f64 {
    evidence / (evidence + doubt)
}

/// The factor by which a load changes if its trend adds this share. It stays above 0, and has a limit.
fn grown(share: f64) -> f64 {
    if share > 0.0 { (1.0 + share).min(MOST_GROWTH) } else { 1.0 / (1.0 - share) }
}

impl Forecast {
    fn remember(&mut self, view: &LoadView) {
        let is_first = self.cells.is_empty();
        if is_first {
            self.cells.resize(view.grid.cells(), History::default());
            self.players.resize(view.grid.cells(), 0);
            self.latest_s = view.measured_at_s;
        }
        self.period_s = view.measured_at_s - std::mem::replace(&mut self.latest_s, view.measured_at_s);
        let weight = if is_first { 1.0 } else { (self.period_s / (self.period_s + MEMORY_S)) as f32 };
        let (mut squares, mut present) = (0.0, 1e-9);
        for ((cell, [once, twice, players]), before) in (0..).zip(&mut self.cells).zip(&mut self.players) {
            let patches = view.patches[view.patches_in(cell)].iter();
            let now =
                patches.fold((0.0, 0), |sum, patch| (sum.0 + patch.total_load(), sum.1 + patch.players));
            *once += weight * (now.0 as f32 - *once);
            *twice += weight * (*once - *twice);
            *players += weight * (now.1 as f32 - *players);
            let [now, before] = [now.1, std::mem::replace(before, now.1)].map(f64::from);
            (squares, present) = (squares + (now - before) * (now - before), present + now + before);
        }
        // Each player who comes or goes by chance adds 1 to the expected square of the change.
        if !is_first {
            self.turnover += TURNOVER_WEIGHT * ((squares / present).min(0.9) - self.turnover);
        }
    }

    /// The share of a cell's players that are others after so long.
    pub fn turnover_in(&self, time_s: f64) -> f64 {
        1.0 - libm::pow(1.0 - self.turnover, time_s / self.period_s.max(1e-9))
    }

    /// The growth that comes from logins and logouts. They come in waves, so it says little of what is to come.
    fn growth_by_logins(&self) -> f64 {
        let now: f64 = self.players.iter().map(|&players| f64::from(players)).sum();
        let lately: f64 = self.cells.iter().map(|history| f64::from(history[2])).sum();
        LOAD_IN_PLAYERS * (now / lately.max(1e-9) - 1.0)
    }

    /// Takes in a report, and gives each patch's outlook.
    pub fn update(&mut self, view: &LoadView, horizon_s: f64) -> Vec<Outlook> {
        self.remember(view);
        let (near, by_logins) = (blur(view, &self.cells), self.growth_by_logins());
        let wide = blur(view, &near);
        let soon_s = SOON * (view.time_s - view.measured_at_s + self.period_s);
        let later_s = [MIDDLE_SHARE * horizon_s, horizon_s];
        let mut outlooks = Vec::with_capacity(view.patches.len());
        let (mut total, mut total_rise, mut total_later) = (1e-12, 0.0, [1e-12; 2]);
        for (cell, (own, (near, wide))) in (0..).zip(self.cells.iter().zip(near.iter().zip(&wide))) {
            let [own, near, wide] = [own, near, wide].map(|history| history.map(f64::from));
            // One cell holds too few players to show a trend, so the trend is that of the cells around.
            let growth = (wide[0] - wide[1]) / wide[0].max(1e-12) - by_logins;
            let evidence = growth * growth * wide[2];
            let growth_per_s = growth * belief(evidence, TREND_DOUBT) / MEMORY_S;
            // A cell is taken to be like its neighbours, unless it differs by more than chance would make it.
            let apart = belief((own[2] - near[2]) * (own[2] - near[2]), DIFFERENCE_DOUBT * (near[2] + 1.0));
            let [load, _, players] = [0, 1, 2].map(|at| near[at] + apart * (own[at] - near[at]));
            let later = later_s.map(|ahead_s| load * grown(growth_per_s * ahead_s));
            let variance = later[0] * load / players.max(1e-9);
            total += load;
            total_rise += own[0] - own[1];

            total_later = [0, 1].map(|when| total_later[when] + later[when]);

            let patches = &view.patches[view.patches_in(cell)];
            let weight = |players: u32| f64::from(players) + EXTRA_PLAYERS;
            let weights: f64 = patches.iter().map(|patch| weight(patch.players)).sum();
            outlooks.extend(patches.iter().map(|patch| {
                let share = weight(patch.players) / weights;
                let soon = patch.total_load() + share * load * growth_per_s * soon_s;
                let loads = [soon, share * later[0], share * later[1]];
                Outlook { loads, variance: share * variance, players: share * players }
            }));
        }
        // A crowd that only moves rises in one place as it falls in another. The whole follows its own trend.
        for (when, ahead_s) in later_s.into_iter().enumerate() {
            let scale = total * grown(LASTING_SHARE * (total_rise / total - by_logins) * ahead_s / MEMORY_S)
                / total_later[when];
            outlooks.iter_mut().for_each(|outlook| outlook.loads[when + 1] *= scale);
        }

        outlooks
    }
}
