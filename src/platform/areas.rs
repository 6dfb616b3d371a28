//! The settings of the parts of the network that machines are in, and of the delay between them.

use crate::formats::LatencyMatrix;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::formats::LatencyFormat;
use crate::random::{Stream, normal};
use crate::validate::{Checked, require, under, within};
use crate::world::{Daily, PlayerClass};

/// A part of the network: a continent, a campus, a wireless cell. It is unrelated to places in the game's world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Area {
    /// With a latency file, the site that it is at. Otherwise only a label.
    pub name: String,
    /// Its weight among the areas that a player may be in; 0 for one that holds only servers.
    pub share: f64,
    /// Its connection classes, as indices into `hardware.players`. Empty: all of them.
    pub classes: Vec<u8>,
    /// Share of packets lost at random on entering or leaving a machine in it.
    pub loss_share: f64,
    /// A random delay on entering or leaving a machine in it.
    pub jitter: Jitter,
    /// A link that its machines share.
    pub shared_link: Option<SharedLink>,
    /// Its players' own daily cycle, which peaks at its share of `players.count`.
    pub daily: Option<Daily>,
}

/// A line out of an area, or a wireless cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SharedLink {
    /// The rate out of the area. The default is a DS1 line's.
    pub up_mbps: f64,
    /// The rate into the area.
    pub down_mbps: f64,
    /// The drop-tail buffer of each direction.
    pub buffer_bytes: u64,
    /// A TDMA frame: each packet on its way up waits for its sender's slot, half a frame on average.
    pub frame_ms: f64,
    /// Whether traffic within the area goes up and down it too, as in a wireless cell.
    pub local_traffic: bool,
}

/// A lognormal delay. Added to the fixed latency, it gives a shifted lognormal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Jitter {
    /// Its mean.
    pub mean_ms: f64,
    /// Its standard deviation.
    pub spread_ms: f64,
}

/// The one-way delay from area to area.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Latency {
    /// The same for every pair.
    Uniform(UniformLatency),
    /// Written out.
    Matrix(LatencyRows),
    /// Measured, in a file.
    File(LatencyFile),
}

/// One delay within areas and one between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct UniformLatency {
    /// Between two machines of one area.
    pub within_ms: f64,
    /// Between machines of different areas.
    pub between_ms: f64,
}

/// A delay for each pair of areas.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LatencyRows {
    /// A row for each area that sends, and a column for each that receives.
    pub one_way_ms: Vec<Vec<f64>>,
}

/// A file of delays between sites.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LatencyFile {
    /// Relative to the scenario's file.
    pub path: PathBuf,
    /// What its numbers mean.
    pub format: LatencyFormat,
}

impl Default for Area {
    fn default() -> Self {
        let (name, classes, jitter) = Default::default();
        Self { name, share: 1.0, classes, loss_share: 0.0, jitter, shared_link: None, daily: None }
    }
}

impl Default for SharedLink {
    fn default() -> Self {
        Self { up_mbps: 1.544, down_mbps: 1.544, buffer_bytes: 65_536, frame_ms: 0.0, local_traffic: false }
    }
}

impl Default for Latency {
    fn default() -> Self {
        Self::Uniform(UniformLatency::default())
    }
}

impl Jitter {
    pub(super) fn validate(&self) -> Checked {
        within("mean_ms", self.mean_ms, 0.0, 1e5)?;
        within("spread_ms", self.spread_ms, 0.0, 1e5)?;
        require(self.spread_ms <= 100.0 * self.mean_ms, "spread_ms", || {
            format!("is {}; allowed: up to 100 times mean_ms, which is {}", self.spread_ms, self.mean_ms)
        })
    }

    pub(super) fn draw_s(&self, random: &mut Stream) -> f64 {
        if self.spread_ms == 0.0 {
            return self.mean_ms / 1e3;
        }
        let ratio = self.spread_ms / self.mean_ms;
        let (variance, normal) = (libm::log1p(ratio * ratio), normal(random));
        self.mean_ms / 1e3 * libm::exp(variance.sqrt() * normal - variance / 2.0)
    }
}

impl Area {
    pub(super) fn validate(&self) -> Checked {
        within("share", self.share, 0.0, 1e9)?;
        within("loss_share", self.loss_share, 0.0, 0.5)?;
        under("jitter", self.jitter.validate())?;
        under("daily", self.daily.as_ref().map_or(Ok(()), Daily::validate))?;
        let Some(link) = &self.shared_link else { return Ok(()) };
        within("shared_link.up_mbps", link.up_mbps, 1e-3, 1e9)?;
        within("shared_link.down_mbps", link.down_mbps, 1e-3, 1e9)?;
        within("shared_link.buffer_bytes", link.buffer_bytes, 64, 1 << 40)?;
        within("shared_link.frame_ms", link.frame_ms, 0.0, 1e5)
    }

    pub(super) fn weight_for(&self, class: usize) -> f64 {
        if self.classes.is_empty() || self.classes.contains(&(class as u8)) { self.share } else { 0.0 }
    }
}

/// Every class that has players needs an area, and areas may name only classes that exist.
pub(super) fn check_classes(areas: &[Area], classes: &[PlayerClass]) -> Checked {
    for (at, area) in areas.iter().enumerate() {
        let field = format!("areas.{at}.classes");
        area.classes
            .iter()
            .try_for_each(|&class| within(&field, usize::from(class), 0, classes.len() - 1))?;
    }
    (0..classes.len()).filter(|&class| classes[class].share > 0.0).try_for_each(|class| {
        let housed = areas.is_empty() || areas.iter().any(|area| area.weight_for(class) > 0.0);
        require(housed, "areas", || format!("no area with a share above 0 takes players of class {class}"))
    })
}

impl LatencyFile {
    /// Refuses a run between sites whose delay would be a guess.
    pub(crate) fn ensure_measured(&self, matrix: &LatencyMatrix, areas: &[Area]) -> Checked {
        let sites: Vec<&str> = areas.iter().map(|area| area.name.as_str()).collect();
        let Some([a, b]) = matrix.unmeasured_among(&sites).filter(|_| !self.format.fill_by_routes) else {
            return Ok(());
        };
        let reason = format!(
            "{} has no delay between {a:?} and {b:?}; set `fill_by_routes: true` to take the shortest route through \
             a third site, or name measured sites in network.areas",
            self.path.display()
        );
        Err(crate::validate::Invalid::new("network.latency.format", reason))
    }
}
