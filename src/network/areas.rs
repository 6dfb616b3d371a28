//! The parts of the network that machines are in, and the delay between them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{NetworkError, NetworkSettings};
use crate::formats::{LatencyFormat, read_latency};
use crate::hosting::{HostKind, Machine};
use crate::random::{Purpose, Stream, normal};
use crate::validate::{Checked, Invalid, require, under, within};
use crate::world::PlayerClass;

const AREA: Purpose = Purpose::named("network area");
const MOST_AREAS: usize = 4096;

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
        Self { name, share: 1.0, classes, loss_share: 0.0, jitter, shared_link: None }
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
    fn validate(&self) -> Checked {
        within("mean_ms", self.mean_ms, 0.0, 1e5)?;
        within("spread_ms", self.spread_ms, 0.0, 1e5)?;
        require(self.spread_ms <= 100.0 * self.mean_ms, "spread_ms", || {
            format!("is {}; allowed: up to 100 times mean_ms, which is {}", self.spread_ms, self.mean_ms)
        })
    }

    fn draw_s(&self, random: &mut Stream) -> f64 {
        if self.spread_ms == 0.0 {
            return self.mean_ms / 1e3;
        }
        let ratio = self.spread_ms / self.mean_ms;
        let (variance, normal) = (libm::log1p(ratio * ratio), normal(random));
        self.mean_ms / 1e3 * libm::exp(variance.sqrt() * normal - variance / 2.0)
    }
}

impl Area {
    fn validate(&self) -> Checked {
        within("share", self.share, 0.0, 1e9)?;
        within("loss_share", self.loss_share, 0.0, 0.5)?;
        under("jitter", self.jitter.validate())?;
        let Some(link) = &self.shared_link else { return Ok(()) };
        within("shared_link.up_mbps", link.up_mbps, 1e-3, 1e9)?;
        within("shared_link.down_mbps", link.down_mbps, 1e-3, 1e9)?;
        within("shared_link.buffer_bytes", link.buffer_bytes, 64, 1 << 40)?;
        within("shared_link.frame_ms", link.frame_ms, 0.0, 1e5)
    }

    fn weight_for(&self, class: usize) -> f64 {
        if self.classes.is_empty() || self.classes.contains(&(class as u8)) { self.share } else { 0.0 }
    }
}

/// The checks that need neither the latency file nor the hardware.
pub(super) fn validate(settings: &NetworkSettings) -> Checked {
    let count = settings.areas.len();
    require(count <= MOST_AREAS, "areas", || format!("has {count} areas; allowed: up to {MOST_AREAS}"))?;
    for (at, area) in settings.areas.iter().enumerate() {
        under(format_args!("areas.{at}"), area.validate())?;
    }
    under("jitter", settings.jitter.validate())?;
    match &settings.latency {
        Latency::Uniform(uniform) => {
            within("latency.within_ms", uniform.within_ms, 0.0, 1e5)?;
            within("latency.between_ms", uniform.between_ms, 0.0, 1e5)?;
            check_servers(settings, count.max(1))
        }
        Latency::Matrix(LatencyRows { one_way_ms: rows }) => {
            let count = if count == 0 { rows.len().max(1) } else { count };
            let square = rows.len() == count && rows.iter().all(|row| row.len() == count);
            require(square, "latency.one_way_ms", || {
                format!("must have {count} rows of {count} delays, one for each area")
            })?;
            for (at, row) in rows.iter().enumerate() {
                row.iter().try_for_each(|&ms| within(&format!("latency.one_way_ms.{at}"), ms, 0.0, 1e5))?;
            }
            check_servers(settings, count)
        }
        Latency::File(file) => {
            require(!file.path.as_os_str().is_empty(), "latency.path", || "is empty; name a file".into())?;
            if count > 0 { check_servers(settings, count) } else { Ok(()) }
        }
    }
}

fn check_servers(settings: &NetworkSettings, areas: usize) -> Checked {
    let mut listed = settings.server_areas.iter().enumerate();
    listed.try_for_each(|(at, &area)| within(&format!("server_areas.{at}"), area as usize, 0, areas - 1))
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

/// The areas of a run.
pub(super) struct Areas {
    pub list: Vec<Area>,
    seed: u64,
    servers: Vec<u32>,
    jitter: Jitter,
    one_way_s: Vec<f64>,
    /// For each class, the areas' weights added up.
    running_weights: Vec<Vec<f64>>,
}

impl Areas {
    pub(super) fn new(
        seed: u64,
        settings: &NetworkSettings,
        classes: usize,
        notes: &mut Vec<String>,
    ) -> Result<Self, NetworkError> {
        let (listed, mut names) = (settings.areas.len(), Vec::new());
        let (count, one_way_ms) = match &settings.latency {
            Latency::Uniform(UniformLatency { within_ms, between_ms }) => {
                let count = listed.max(1);
                let delay = |pair: usize| if pair / count == pair % count { *within_ms } else { *between_ms };
                (count, (0..count * count).map(delay).collect())
            }
            Latency::Matrix(rows) => (rows.one_way_ms.len(), rows.one_way_ms.concat()),
            Latency::File(file) => {
                let (sites, one_way_ms) = from_file(file, &settings.areas, notes)?;
                names = sites;
                (names.len(), one_way_ms)
            }
        };
        under("network", check_servers(settings, count))?;
        names.resize(count, String::new());
        let unlisted = names.into_iter().map(|name| Area { name, ..Area::default() });
        let list = if listed == 0 { unlisted.collect() } else { settings.areas.clone() };
        let running = |class| {
            let add = |sum: &mut f64, area: &Area| {
                *sum += area.weight_for(class);
                Some(*sum)
            };
            list.iter().scan(0.0, add).collect()
        };
        let in_turn = || (0..count as u32).collect();
        Ok(Self {
            seed,
            servers: if settings.server_areas.is_empty() { in_turn() } else { settings.server_areas.clone() },
            jitter: settings.jitter,
            one_way_s: one_way_ms.into_iter().map(|ms: f64| ms / 1e3).collect(),
            running_weights: (0..classes).map(running).collect(),
            list,
        })
    }

    /// The area that a machine is in.
    #[inline(always)]
    pub(super) fn of(&self, kind: HostKind, class: u8) -> usize {
        if self.list.len() == 1 { 0 } else { self.among_several(kind, class) }
    }

    fn among_several(&self, kind: HostKind, class: u8) -> usize {
        match kind {
            HostKind::Server(number) => self.servers[number as usize % self.servers.len()] as usize,
            HostKind::Peer(id) => {
                let (running, last) = (&self.running_weights[usize::from(class)], self.list.len() - 1);
                let drawn = AREA.unit(self.seed, id.into(), 0) * running[last];
                running.partition_point(|&sum| sum <= drawn).min(last)
            }
        }
    }

    /// A machine's area, and the share of its packets that escape random loss in either direction.
    #[inline(always)]
    pub(super) fn site(&self, kind: HostKind, machine: &Machine) -> Site {
        let area = self.of(kind, machine.class);
        let intact = (1.0 - machine.loss_share) * (1.0 - self.list[area].loss_share);
        Site { area, latency_s: machine.latency_s, intact }
    }

    /// The share of a class's players that are in an area.
    pub(super) fn share(&self, area: usize, class: usize) -> f64 {
        super::ratio(self.list[area].weight_for(class), self.running_weights[class][self.list.len() - 1])
    }

    /// An area's name, or its number if the name would not tell it from the others.
    pub(super) fn label(&self, area: usize) -> String {
        let name = &self.list[area].name;
        let is_telling =
            name.parse::<usize>().is_err() && self.list.iter().filter(|it| it.name == *name).count() == 1;
        if is_telling && !name.is_empty() { name.clone() } else { area.to_string() }
    }

    /// The mean of the areas' random loss over the players of a class.
    pub(super) fn mean_loss(&self, class: usize) -> f64 {
        let lost: f64 = self.list.iter().map(|area| area.weight_for(class) * area.loss_share).sum();
        super::ratio(lost, self.running_weights[class][self.list.len() - 1])
    }

    fn fixed_s(&self, from: Site, to: Site) -> f64 {
        from.latency_s + self.one_way_s[from.area * self.list.len() + to.area] + to.latency_s
    }

    fn jitters(&self, from: Site, to: Site) -> [&Jitter; 3] {
        [&self.jitter, &self.list[from.area].jitter, &self.list[to.area].jitter]
    }

    pub(super) fn mean_s(&self, from: Site, to: Site) -> f64 {
        self.fixed_s(from, to) + self.jitters(from, to).iter().map(|jitter| jitter.mean_ms).sum::<f64>() / 1e3
    }

    pub(super) fn draw_s(&self, from: Site, to: Site, random: &mut Stream) -> f64 {
        let jitters = self.jitters(from, to).into_iter().filter(|jitter| jitter.mean_ms > 0.0);
        self.fixed_s(from, to) + jitters.map(|jitter| jitter.draw_s(random)).sum::<f64>()
    }
}

/// Where a machine is on the network.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub area: usize,
    pub latency_s: f64,
    pub intact: f64,
}

/// The names of the areas and the delays between them: those of the sites that `areas` names, or of all sites.
fn from_file(
    file: &LatencyFile,
    areas: &[Area],
    notes: &mut Vec<String>,
) -> Result<(Vec<String>, Vec<f64>), NetworkError> {
    let matrix = read_latency(&file.path, &file.format)?;
    notes.extend(matrix.warnings);
    let names = &matrix.names;
    if areas.is_empty() {
        return Ok((matrix.names, matrix.one_way_ms));
    }
    let site_of = |(at, area): (usize, &Area)| {
        names.iter().position(|name| *name == area.name).ok_or_else(|| {
            let (name, some) = (&area.name, &names[..names.len().min(8)]);
            let reason =
                format!("{name:?} is not a site of {}, whose first are {some:?}", file.path.display());
            Invalid::new(format!("network.areas.{at}.name"), reason)
        })
    };
    let sites = areas.iter().enumerate().map(site_of).collect::<Result<Vec<_>, _>>()?;
    let pairs = sites.iter().flat_map(|from| sites.iter().map(move |to| from * names.len() + to));
    Ok((
        sites.iter().map(|&site| names[site].clone()).collect(),
        pairs.map(|pair| matrix.one_way_ms[pair]).collect(),
    ))
}
