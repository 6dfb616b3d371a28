//! Delay and loss for each network area and each class of player, which a mean over everyone would hide.

use std::collections::BTreeMap;

use crate::metrics::{Group, GroupId};
use crate::platform::Platform;
use crate::stats::Histogram;

/// Samples of a tick that should begin or end in the smallest group.
const SAMPLES_A_GROUP: f64 = 8.0;

/// The sampled deliveries to or from one group's players.
#[derive(Clone, Default)]
struct Sample {
    size: u64,
    due: f64,
    arrived: f64,
    delay_sum_ms: f64,
    delays_ms: Histogram,
}

#[derive(Default)]
pub(super) struct Groups {
    areas: Vec<Sample>,
    classes: Vec<Sample>,
    /// The samples in a tick that the smallest group calls for.
    least_samples: usize,
}

/// The groups that one player is in.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Member {
    pub area: u16,
    pub class: u8,
}

impl Groups {
    pub(super) fn new(platform: &Platform) -> Self {
        let class_shares = platform.classes.iter().map(|(share, _)| *share);
        let area_share = |area| {
            class_shares
                .clone()
                .enumerate()
                .map(|(class, share)| share * platform.areas.share(area, class))
                .sum()
        };
        let shares = (0..platform.areas.list.len()).map(area_share).chain(class_shares.clone());
        let smallest = shares.filter(|share| *share > 0.0).fold(1.0, f64::min);
        Self {
            areas: vec![Sample::default(); platform.areas.list.len()],
            classes: vec![Sample::default(); platform.classes.len()],
            least_samples: (SAMPLES_A_GROUP / (2.0 * smallest)).ceil() as usize,
        }
    }

    /// How many deliveries to sample in a tick.
    pub(super) fn samples_wanted(&self, platform: &Platform, players: usize) -> usize {
        let enough = (256 + players / 2000).max(self.least_samples).min(4096);
        platform.settings.samples_per_tick.map_or(enough, |samples| samples as usize)
    }

    /// Adds a sample that stands for `due` deliveries between two players, of which some arrived.
    #[inline]
    pub(super) fn add(&mut self, ends: [Member; 2], delay_ms: f64, due: f64, arrived: f64) {
        let (areas, classes) =
            (ends.map(|end| usize::from(end.area)), ends.map(|end| usize::from(end.class)));
        for (samples, ends) in [(&mut self.areas, areas), (&mut self.classes, classes)] {
            for &group in &ends[..1 + usize::from(ends[0] != ends[1])] {
                let sample = &mut samples[group];
                (sample.size, sample.due) = (sample.size + 1, sample.due + due);
                sample.arrived += arrived;
                sample.delay_sum_ms += delay_ms * arrived;
                sample.delays_ms.add(delay_ms, arrived);
            }
        }
    }

    /// The groups that have any sample.
    pub(super) fn summary(&self, platform: &Platform) -> BTreeMap<GroupId, Group> {
        let areas =
            self.areas.iter().enumerate().map(|(at, it)| (GroupId::area(&platform.areas.label(at)), it));
        let classes = (0..=u8::MAX).zip(&self.classes).map(|(class, it)| (GroupId::class(class), it));
        let group = |sample: &Sample| Group {
            samples: sample.size,
            delay_mean_ms: (sample.arrived > 0.0).then(|| sample.delay_sum_ms / sample.arrived),
            delay_p99_ms: sample.delays_ms.quantile(0.99),
            loss_share: (1.0 - sample.arrived / sample.due).max(0.0),
        };
        areas.chain(classes).filter(|(_, it)| it.size > 0).map(|(id, sample)| (id, group(sample))).collect()
    }
}
