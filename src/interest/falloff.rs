//! A send rate that falls with distance: far players get only some of a player's updates.

use serde::{Deserialize, Serialize};

use super::radius::RadiusScheme;
use super::scheme::{Scene, Scheme};
use super::turnover::{THOROUGH, watched_radius};
use crate::hosting::{Audiences, Traffic};
use crate::metrics::Readings;
use crate::random::{Purpose, Stream};
use crate::validate::{Checked, require, within};
use crate::world::{Slot, World};

pub(super) const PHASE: Purpose = Purpose::named("first update to go far");
const MOST_BANDS: usize = 8;

/// Rings of distance, each of which gets fewer updates than the one inside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Falloff {
    /// From the inside out. Nobody beyond the last hears anything.
    pub bands: Vec<Band>,
}

/// One ring of [`Falloff`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Band {
    /// Its outer edge, which is part of it.
    pub radius_m: f64,
    /// It gets one update in this many: a multiple of the figure of the band inside it.
    pub every: u32,
}

impl Default for Falloff {
    fn default() -> Self {
        Self {
            bands: [(15.0, 1), (30.0, 2), (50.0, 4)].map(|(radius_m, every)| Band { radius_m, every }).into(),
        }
    }
}

impl Default for Band {
    fn default() -> Self {
        Self { radius_m: 50.0, every: 1 }
    }
}

impl Falloff {
    pub(super) fn validate(&self) -> Checked {
        let count = self.bands.len();
        require((1..=MOST_BANDS).contains(&count), "bands", || {
            format!("has {count} bands; allowed: 1 to {MOST_BANDS}")
        })?;
        for (at, &Band { radius_m, every }) in self.bands.iter().enumerate() {
            let [radius_field, every_field] = ["radius_m", "every"].map(|name| format!("bands.{at}.{name}"));
            within(&radius_field, radius_m, 0.0, 1e12)?;
            within(&every_field, every, 1, 1_000_000)?;
            let Some(inner) = self.bands[..at].last() else {
                require(every == 1, &every_field, || {
                    format!(
                        "is {every}; the first band gets every update, so write 1 and lower the rate in `updates.send`"
                    )
                })?;
                continue;
            };
            require(radius_m > inner.radius_m, &radius_field, || {
                format!("is {radius_m}, not beyond the band before it, which ends at {}", inner.radius_m)
            })?;
            require(every % inner.every == 0, &every_field, || {
                format!("is {every}; allowed: a multiple of the band before it, which has {}", inner.every)
            })?;
        }
        Ok(())
    }
}

/// Each of a player's updates goes as far as one band, so the count is that of one radius for each band.
pub(super) struct FalloffScheme {
    /// Each band's `every`, and interest as far as its edge.
    bands: Vec<(u32, Box<dyn Scheme>)>,
    /// The ticks in which each player has sent, from a random start. The updates of one tick go equally far.
    turns: Vec<u32>,
    band_of: Vec<u8>,
    of_band: Audiences,
}

impl FalloffScheme {
    pub(super) fn new(settings: &Falloff) -> Self {
        let band = |(at, band): (usize, &Band)| -> (u32, Box<dyn Scheme>) {
            match at + 1 == settings.bands.len() {
                true => (band.every, Box::new(watched_radius(band.radius_m, THOROUGH))),
                false => (band.every, Box::new(RadiusScheme::new(band.radius_m))),
            }
        };
        let bands = settings.bands.iter().enumerate().map(band).collect();
        Self { bands, turns: Vec::new(), band_of: Vec::new(), of_band: Audiences::default() }
    }

    fn take_turns(&mut self, scene: &Scene<'_>) {
        let (world, cycle) = (scene.world, self.bands.last().map_or(1, |band| band.0));
        scene.follow(&mut self.turns, u32::MAX);
        for (turn, &id) in self.turns.iter_mut().zip(world.ids()).filter(|(turn, _)| **turn == u32::MAX) {
            *turn = (PHASE.bits(world.seed(), id.into(), 0) % u64::from(cycle)) as u32;
        }
        self.band_of.clear();
        for (turn, &sends) in self.turns.iter_mut().zip(scene.sends()) {
            *turn = (*turn + u32::from(sends > 0)) % cycle;
            self.band_of.push(self.bands.iter().rposition(|band| *turn % band.0 == 0).unwrap_or(0) as u8);
        }
    }
}

impl Scheme for FalloffScheme {
    fn hear(
        &mut self,
        scene: &Scene<'_>,
        audiences: &mut Audiences,
        traffic: &mut Traffic,
        readings: &mut Readings,
    ) -> u64 {
        self.take_turns(scene);
        scene.silence(audiences);
        let (mut assignment, mut hidden) = (scene.assignment.clone(), 0);
        for (band, (_, scheme)) in (0..).zip(&mut self.bands) {
            let senders = scene.sends().iter().zip(&self.band_of);
            assignment.gated_sends =
                senders.map(|(&sends, &of)| if of == band { sends } else { 0 }).collect();
            hidden += scheme.hear(
                &Scene { assignment: &assignment, ..*scene },
                &mut self.of_band,
                traffic,
                readings,
            );
            for (slot, &of) in self.band_of.iter().enumerate() {
                audiences.heard[slot] += self.of_band.heard(slot);
                if of == band {
                    audiences.audience[slot] = self.of_band.audience[slot];
                    audiences.copies[slot] = self.of_band.copies[slot];
                }
            }
        }
        hidden
    }

    fn list(&self, world: &World, layer: u32, sender: Slot, audience: &mut Vec<Slot>) -> Option<f64> {
        self.bands[usize::from(self.band_of[sender as usize])].1.list(world, layer, sender, audience)
    }

    fn receiver(&self, scene: &Scene<'_>, sender: Slot, stream: &mut Stream) -> Option<Slot> {
        self.bands[usize::from(self.band_of[sender as usize])].1.receiver(scene, sender, stream)
    }
}
