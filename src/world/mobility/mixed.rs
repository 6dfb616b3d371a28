//! Several models, each for a share of the players.

use serde::{Deserialize, Serialize};

use super::{Leg, Mobility, MobilityModel, Walker};
use crate::random::Purpose;
use crate::validate::{Checked, require, under, within};
use crate::world::Terrain;
use crate::world::draws::Weights;
use crate::world::limits::LIST;

const PART: Purpose = Purpose::named("mixed part");
/// The golden ratio's fraction. Its multiples spread so evenly that any run of ids has nearly the exact shares.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// Each player follows one of several models, for its whole session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Mixed {
    /// The models and their shares.
    pub parts: Vec<MixedPart>,
}

impl Default for Mixed {
    fn default() -> Self {
        let models = [Mobility::Hotspots(Default::default()), Mobility::Parties(Default::default())];
        Self { parts: models.map(|model| MixedPart { share: 0.5, model }).into() }
    }
}

/// One model of a mix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MixedPart {
    /// Its weight among the parts; the weights need not add up to 1.
    pub share: f64,
    /// Any model but `Mixed` and `Trace`.
    pub model: Mobility,
}

impl Default for MixedPart {
    fn default() -> Self {
        Self { share: 1.0, model: Mobility::default() }
    }
}

impl Mixed {
    fn party_sizes(&self) -> impl Iterator<Item = u32> {
        self.parts.iter().filter_map(|part| {
            if let Mobility::Parties(parties) = &part.model { Some(parties.size) } else { None }
        })
    }

    pub(super) fn validate(&self) -> Checked {
        require((1..=LIST).contains(&self.parts.len()), "parts", || {
            format!("has {} entries; allowed: 1 to {LIST}", self.parts.len())
        })?;
        for (index, part) in self.parts.iter().enumerate() {
            under(format_args!("parts.{index}"), part.validate())?;
        }
        require(self.parts.iter().any(|part| part.share > 0.0), "parts", || "needs a share above 0".into())?;
        require(self.party_sizes().min() == self.party_sizes().max(), "parts", || {
            "has parties of different sizes; give all the same size".into()
        })
    }

    pub(super) fn model(
        &self,
        seed: u64,
        size_m: [f64; 2],
        terrain: Option<&Terrain>,
    ) -> impl MobilityModel + use<> {
        Model {
            models: self.parts.iter().map(|part| part.model.model(seed, size_m, terrain)).collect(),
            weights: Weights::new(self.parts.iter().map(|part| part.share)),
            together: self.party_sizes().next().unwrap_or(1),
            offset: PART.bits(seed, 0, 0),
        }
    }
}

impl MixedPart {
    fn validate(&self) -> Checked {
        within("share", self.share, 0.0, 1e9)?;
        require(!matches!(self.model, Mobility::Mixed(_) | Mobility::Trace(_)), "model", || {
            "cannot be part of a mix; allowed: any model but Mixed and Trace".into()
        })?;
        under("model", self.model.validate())
    }
}

struct Model {
    models: Vec<Box<dyn MobilityModel>>,
    weights: Weights,
    /// So many consecutive ids share a model, which keeps parties whole.
    together: u32,
    offset: u64,
}

impl Model {
    fn of(&self, id: u32) -> &dyn MobilityModel {
        let turn = GOLDEN.wrapping_mul((id / self.together).into()).wrapping_add(self.offset);
        self.models[self.weights.pick((turn >> 11) as f64 / (1_u64 << 53) as f64)].as_ref()
    }
}

impl MobilityModel for Model {
    fn first_leg(&self, walker: &mut Walker) -> Leg {
        self.of(walker.id).first_leg(walker)
    }

    fn next_leg(&self, walker: &mut Walker) -> Leg {
        self.of(walker.id).next_leg(walker)
    }

    fn travel_speed_mps(&self, walker: &mut Walker) -> f64 {
        self.of(walker.id).travel_speed_mps(walker)
    }

    fn leg_back(&self, walker: &mut Walker, speed_mps: f64) -> Leg {
        self.of(walker.id).leg_back(walker, speed_mps)
    }

    fn party_of(&self, id: u32) -> Option<u32> {
        self.of(id).party_of(id)
    }

    fn uses_memory(&self) -> bool {
        self.models.iter().any(|model| model.uses_memory())
    }
}
