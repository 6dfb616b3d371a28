//! The kinds of entity beside players: non-player characters, and objects.

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use super::{
    FixedSize, Mobility, PlayerSettings, UpdateSettings, World, WorldError, WorldSettings, WorldSize,
    WorldSpec, limits,
};
use crate::random::Purpose;
use crate::validate::{Checked, Invalid, require, under, within};

const KIND: Purpose = Purpose::named("kind of entity");

/// The most kinds of entity in a run, players included.
pub(crate) const KINDS: usize = 8;

/// Entities that a server's loop simulates, and sends to the players near them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EntityKind {
    /// Free text.
    pub name: String,
    /// How many there are.
    pub amount: Amount,
    /// How they move. Hotspots are the players' own, given the same settings.
    pub mobility: Mobility,
    /// How often one has a change to send; at most once in a server's tick. 0 for an object that never changes.
    pub rate_hz: f64,
    /// A change to one that the client has in view.
    pub delta_bytes: f64,
    /// One that comes into view, or goes to another server.
    pub full_bytes: f64,
    /// What one costs the reference core in each tick while it is awake, on top of the loop's `entity_us`.
    pub cost_us: f64,
    /// Under a budget: how fast its priority grows, with a player's at 1.
    pub importance: f64,
    /// How far it shows. `None`: as far as players do, or 50 m if interest does not go by distance.
    pub range_m: Option<f64>,
    /// Whether it costs nothing while no player is in range.
    pub sleeps: bool,
    /// Players' machines decide what they do, and pay `cost_us` in the server's place.
    pub run_by_players: Option<RunByPlayers>,
}

/// Each entity is given to a player drawn at random, and to another when that one goes (Moraal 5.2). The server keeps
/// its state. For each change it tells the runner what the entity perceives, and gets `delta_bytes` back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RunByPlayers {
    /// What an entity perceives.
    pub sense_bytes: u32,
}

impl Default for RunByPlayers {
    fn default() -> Self {
        Self { sense_bytes: 128 }
    }
}

/// How many entities of a kind there are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Amount {
    /// In the whole world.
    Count(u64),
    /// On each square kilometre.
    PerKm2(f64),
    /// For each of `players.count`, or of a trace's most players.
    PerPlayer(f64),
}

impl Default for EntityKind {
    fn default() -> Self {
        Self {
            name: String::new(),
            amount: Amount::PerPlayer(1.0),
            mobility: Mobility::default(),
            rate_hz: 5.0,
            delta_bytes: 16.0,
            full_bytes: 64.0,
            cost_us: 0.0,
            importance: 1.0,
            range_m: None,
            sleeps: true,
            run_by_players: None,
        }
    }
}

impl EntityKind {
    pub(crate) fn validate(&self) -> Checked {
        match self.amount {
            Amount::Count(count) => within("amount", count, 0, limits::PLAYERS)?,
            Amount::PerKm2(each) | Amount::PerPlayer(each) => within("amount", each, 0.0, 1e9)?,
        }
        require(!matches!(self.mobility, Mobility::Trace(_)), "mobility", || {
            "is a trace, which only players can follow".into()
        })?;
        under("mobility", self.mobility.validate())?;
        within("rate_hz", self.rate_hz, 0.0, 10_000.0)?;
        within("delta_bytes", self.delta_bytes, 0.0, 1e6)?;
        within("full_bytes", self.full_bytes, 0.0, 1e6)?;
        within("cost_us", self.cost_us, 0.0, 1e7)?;
        within("run_by_players.sense_bytes", self.run_by_players.map_or(1, |it| it.sense_bytes), 1, 1 << 20)?;
        within("importance", self.importance, 1e-3, 1e3)?;
        within("range_m", self.range_m.unwrap_or(0.0), 0.0, 1e12)
    }

    /// The part of `cost_us` that a server pays.
    pub(crate) fn server_cost_us(&self) -> f64 {
        if self.run_by_players.is_some() { 0.0 } else { self.cost_us }
    }

    pub(crate) fn count(&self, players: u64, [width_m, height_m]: [f64; 2]) -> u64 {
        match self.amount {
            Amount::Count(count) => count,
            Amount::PerKm2(each) => (each * width_m * height_m / 1e6).round() as u64,
            Amount::PerPlayer(each) => (each * players as f64).round() as u64,
        }
    }

    /// The entities of a scenario's nth kind, as a world of their own on the players' ground. `None` if there are none.
    pub(crate) fn world(
        &self,
        nth: usize,
        spec: &WorldSpec,
        players: &World,
        level: Level,
    ) -> Result<Option<World>, WorldError> {
        let size_m @ [width_m, height_m] = players.grid().size_m();
        let count = self.count(players.nominal_players(), size_m);
        let field = format!("entities.{nth}");
        under(
            &field,
            require(count <= limits::PLAYERS, "amount", || {
                format!("makes {count} entities; allowed: up to {}", limits::PLAYERS)
            }),
        )?;
        let spec = WorldSpec {
            seed: KIND.bits(spec.seed, nth as u64, 0),
            world: &WorldSettings {
                size: WorldSize::Fixed(FixedSize { width_m, height_m }),
                cell_radius_m: spec.world.cell_radius_m,
                ..WorldSettings::default()
            },
            players: &PlayerSettings { count, ..PlayerSettings::default() },
            mobility: &self.mobility,
            events: &[],
            updates: &UpdateSettings::default(),
            homes: None,
            ..*spec
        };
        let (terrain, model) = (
            players.terrain(),
            self.mobility.model(players.seed(), size_m, players.terrain().map(AsRef::as_ref)),
        );
        let make = || {
            spec.validate()?;
            terrain.into_iter().try_for_each(|terrain| spec.check_places(terrain))?;
            World::on_terrain(&spec, level, Some(model), terrain.cloned(), Vec::new())
        };
        (count > 0).then(make).transpose().map_err(|error| match error {
            WorldError::Invalid(fault) => {
                Invalid::new(format!("{field}.{}", fault.field), fault.reason).into()
            }
            other => other,
        })
    }
}
