//! Delay and loss for each network area and each class of player, which a mean over everyone would hide.

use std::collections::BTreeMap;

use super::trip::Trip;
use super::{Load, Model};
use crate::hosting::{HostKind, Path};
use crate::metrics::{Group, GroupId};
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

pub(super) struct Groups {
    areas: Vec<Sample>,
    classes: Vec<Sample>,
    /// The samples in a tick that the smallest group calls for.
    pub samples_wanted: usize,
}

impl Groups {
    pub(super) fn new(model: &Model) -> Self {
        let class_shares = model.classes.iter().map(|(share, _)| *share);
        let area_share = |area| {
            class_shares
                .clone()
                .enumerate()
                .map(|(class, share)| share * model.areas.share(area, class))
                .sum()
        };
        let shares = (0..model.areas.list.len()).map(area_share).chain(class_shares.clone());
        let smallest = shares.filter(|share| *share > 0.0).fold(1.0, f64::min);
        Self {
            areas: vec![Sample::default(); model.areas.list.len()],
            classes: vec![Sample::default(); model.classes.len()],
            samples_wanted: (SAMPLES_A_GROUP / (2.0 * smallest)).ceil() as usize,
        }
    }

    /// Each sample stands for `each` deliveries.
    pub(super) fn add(&mut self, model: &Model, load: &Load, paths: &[Path], trips: &[Trip], each: f64) {
        for (path, trip) in paths.iter().zip(trips) {
            let ends = [path.sender as usize, path.receiver as usize];
            let class = |slot: usize| load.world.classes()[slot];
            let areas = ends.map(|slot| model.areas.of(HostKind::Peer(load.world.ids()[slot]), class(slot)));
            let (delay_ms, arrived) = (trip.delay_s() * 1e3, each * trip.survival);
            for (samples, ends) in
                [(&mut self.areas, areas), (&mut self.classes, ends.map(|it| class(it).into()))]
            {
                for &group in &ends[..1 + usize::from(ends[0] != ends[1])] {
                    let sample = &mut samples[group];
                    (sample.size, sample.due) = (sample.size + 1, sample.due + each);
                    sample.arrived += arrived;
                    sample.delay_sum_ms += delay_ms * arrived;
                    sample.delays_ms.add(delay_ms, arrived);
                }
            }
        }
    }

    /// The groups that have any sample.
    pub(super) fn summary(&self, model: &Model) -> BTreeMap<GroupId, Group> {
        let areas = self.areas.iter().enumerate().map(|(at, it)| (GroupId::area(&model.areas.label(at)), it));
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
