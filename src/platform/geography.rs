//! Which area each machine is in, and what lies between two of them.

use super::settings::check_servers;
use super::{Area, Jitter, Latency, LatencyFile, NetworkError, NetworkSettings, UniformLatency};
use crate::formats::read_latency;
use crate::hosting::{HostKind, Machine};
use crate::random::Stream;
use crate::stats::ratio;
use crate::validate::{Invalid, under};
use crate::world::Homes;

/// One direction of an area's shared link: twice the area for the way up, and one more for the way down.
pub(crate) type Lane = usize;

/// The areas of a run.
pub(crate) struct Areas {
    pub list: Vec<Area>,
    servers: Vec<u32>,
    jitter: Jitter,
    has_jitter: bool,
    one_way_s: Vec<f64>,
    homes: Homes,
}

impl Areas {
    pub(crate) fn new(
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

        let in_turn = || (0..count as u32).collect();
        Ok(Self {
            servers: if settings.server_areas.is_empty() { in_turn() } else { settings.server_areas.clone() },
            jitter: settings.jitter,
            has_jitter: list
                .iter()
                .map(|area| area.jitter)
                .chain([settings.jitter])
                .any(|jitter| jitter.mean_ms > 0.0),
            one_way_s: one_way_ms.into_iter().map(|ms: f64| ms / 1e3).collect(),
            homes: homes(seed, &list, classes),
            list,
        })
    }

    /// The area that a machine is in.
    #[inline(always)]
    pub(crate) fn of(&self, kind: HostKind, class: u8) -> usize {
        if self.list.len() == 1 { 0 } else { self.among_several(kind, class) }
    }

    fn among_several(&self, kind: HostKind, class: u8) -> usize {
        match kind {
            HostKind::Server(number) => self.servers[number as usize % self.servers.len()] as usize,
            HostKind::Peer(id) => self.homes.of(id, class),
        }
    }

    /// A machine's area, and the share of its packets that escape random loss in either direction.
    #[inline(always)]
    pub(crate) fn site(&self, kind: HostKind, machine: &Machine) -> Site {
        let area = machine.area.map_or_else(|| self.of(kind, machine.class), usize::from);
        let intact = (1.0 - machine.loss_share) * (1.0 - self.list[area].loss_share);
        Site { area, latency_s: machine.latency_s, intact }
    }

    /// The share of a class's players that are in an area.
    pub(crate) fn share(&self, area: usize, class: usize) -> f64 {
        self.homes.share(area, class)
    }

    /// An area's name, or its number if the name would not tell it from the others.
    pub(crate) fn label(&self, area: usize) -> String {
        let name = &self.list[area].name;
        let is_telling =
            name.parse::<usize>().is_err() && self.list.iter().filter(|it| it.name == *name).count() == 1;
        if is_telling && !name.is_empty() { name.clone() } else { area.to_string() }
    }

    /// The area with this label.
    pub(crate) fn named(&self, label: &str) -> Option<usize> {
        (0..self.list.len()).find(|&area| self.label(area) == label)
    }

    /// The mean of the areas' random loss over the players of a class.
    pub(crate) fn mean_loss(&self, class: usize) -> f64 {
        let lost: f64 = self.list.iter().map(|area| area.weight_for(class) * area.loss_share).sum();
        ratio(lost, self.homes.weight(class))
    }

    pub(crate) fn has_shared_links(&self) -> bool {
        self.list.iter().any(|area| area.shared_link.is_some())
    }

    /// Two for each area, if any has a shared link.
    pub(crate) fn lane_count(&self) -> usize {
        if self.has_shared_links() { 2 * self.list.len() } else { 0 }
    }

    /// The lanes that a packet takes out of one area and into another.
    #[inline]
    pub(crate) fn lanes(&self, from: usize, to: usize) -> [Option<Lane>; 2] {
        let used = |area: usize| {
            self.list[area].shared_link.as_ref().is_some_and(|link| from != to || link.local_traffic)
        };
        [used(from).then_some(2 * from), used(to).then_some(2 * to + 1)]
    }

    #[inline(always)]
    fn fixed_s(&self, from: Site, to: Site) -> f64 {
        from.latency_s + self.one_way_s[from.area * self.list.len() + to.area] + to.latency_s
    }

    fn jitters(&self, from: Site, to: Site) -> [&Jitter; 3] {
        [&self.jitter, &self.list[from.area].jitter, &self.list[to.area].jitter]
    }

    pub(crate) fn mean_s(&self, from: Site, to: Site) -> f64 {
        self.fixed_s(from, to) + self.jitters(from, to).iter().map(|jitter| jitter.mean_ms).sum::<f64>() / 1e3
    }

    #[inline(always)]
    pub(crate) fn draw_s(&self, from: Site, to: Site, random: &mut Stream) -> f64 {
        self.fixed_s(from, to) + if self.has_jitter { self.draw_jitter_s(from, to, random) } else { 0.0 }
    }

    fn draw_jitter_s(&self, from: Site, to: Site, random: &mut Stream) -> f64 {
        let jitters = self.jitters(from, to).into_iter().filter(|jitter| jitter.mean_ms > 0.0);
        jitters.map(|jitter| jitter.draw_s(random)).sum()
    }
}

/// Which of these areas each player is in.
pub(crate) fn homes(seed: u64, areas: &[Area], classes: usize) -> Homes {
    let weights = |class| areas.iter().map(|area| area.weight_for(class)).collect();
    Homes::new(
        seed,
        (0..classes).map(weights).collect(),
        areas.iter().map(|area| area.daily.clone()).collect(),
    )
}

/// Where a machine is on the network.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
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
    file.ensure_measured(&matrix, areas)?;
    notes.extend(matrix.facts.notes(&file.path));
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
