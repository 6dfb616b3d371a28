//! The settings that make a world, and the checks that span several of them.

use super::{Event, Mobility, PlayerClass, PlayerSettings, TimeSettings, UpdateSettings, WorldSettings};
use super::{Homes, Population, Sessions, Terrain, WorldError, limits};
use crate::validate::{Checked, require, under};

#[derive(Clone)]
pub(crate) struct WorldSpec<'a> {
    pub seed: u64,
    pub time: &'a TimeSettings,
    pub world: &'a WorldSettings,
    pub players: &'a PlayerSettings,
    pub mobility: &'a Mobility,
    pub events: &'a [Event],
    pub updates: &'a UpdateSettings,
    pub classes: &'a [PlayerClass],
    /// If any network area has a daily cycle.
    pub homes: Option<Homes>,
}

impl WorldSpec<'_> {
    /// Reads no file and allocates nothing big.
    pub(crate) fn validate(&self) -> Checked {
        under("time", self.time.validate())?;
        under("world", self.world.validate())?;
        self.world
            .map
            .iter()
            .try_for_each(|map| map.ensure_apart(2.0 * self.world.cell_radius_m, "a cell"))?;
        under("players", self.players.validate())?;
        under("mobility", self.mobility.validate())?;
        let is_counted = !matches!(self.mobility, Mobility::Trace(_))
            && !matches!(self.players.population, Population::Poisson(_));
        require(is_counted || self.homes.is_none(), "network.areas", || {
            "cannot have daily cycles with a trace or a Poisson population, which decide themselves who is online".into()
        })?;
        under("updates", self.updates.validate())?;
        require(self.events.len() <= limits::LIST, "events", || {
            format!("has {} entries; allowed: up to {}", self.events.len(), limits::LIST)
        })?;
        for (index, event) in self.events.iter().enumerate() {
            under(format_args!("events.{index}"), event.validate())?;
        }
        let sends = self.updates.send.fixed_rate_hz(self.time.tick_hz).unwrap_or(0.0) / self.time.tick_hz;
        require(sends <= limits::SENDS_A_TICK, "updates.send.rate_hz", || {
            format!(
                "makes {sends:.0} updates a tick; allowed: up to {}; raise time.tick_hz",
                limits::SENDS_A_TICK
            )
        })?;
        if let Mobility::Trace(trace) = self.mobility {
            require(self.world.map.is_none() || trace.copies() == 1, "mobility.tiles", || {
                "cannot repeat a trace across a map".into()
            })?;
            return require(self.events.is_empty(), "events", || {
                "cannot change a trace, which says who is online and where; remove the events".into()
            });
        }
        if self.world.map.is_none() {
            self.validate_space(self.world.size_m(self.players.count))?;
        }
        self.validate_logins()
    }

    /// Reads or makes the map, and checks what depends on it.
    pub(super) fn terrain(&self, notes: &mut Vec<String>) -> Result<Option<Terrain>, WorldError> {
        let Some(map) = &self.world.map else { return Ok(None) };
        let terrain = map.terrain(&self.world.portals, notes)?;
        let side_m = terrain.size_m().into_iter().fold(0.0, f64::max);
        require(side_m <= limits::SIDE_M, "world.map", || {
            format!("is {side_m:.0} m across; allowed: up to {} m", limits::SIDE_M)
        })?;
        self.validate_space(terrain.size_m())?;
        self.check_places(&terrain)?;
        Ok(Some(terrain))
    }

    /// Refuses hotspots and gatherings at which nobody can stand.
    pub(crate) fn check_places(&self, terrain: &Terrain) -> Checked {
        under("mobility", self.mobility.check_places(terrain))?;
        self.events.iter().enumerate().try_for_each(|(index, event)| match event {
            Event::Gather(gather) => terrain.check_place(&format!("events.{index}.at"), gather.at),
            _ => Ok(()),
        })
    }

    fn validate_space(&self, size_m: [f64; 2]) -> Checked {
        require(size_m[0] <= limits::SIDE_M, "world.size.area_m2", || {
            format!("makes the world {:.0} m wide; allowed: up to {} m", size_m[0], limits::SIDE_M)
        })?;
        self.world.grid(size_m)?;
        let legs = 1.0 / (self.time.tick_hz * self.mobility.typical_leg_s(size_m));
        require(legs <= limits::LEGS_A_TICK, "mobility", || {
            format!(
                "turns a player about {legs:.0} times a tick; allowed: up to {}; raise time.tick_hz, or make the legs longer",
                limits::LEGS_A_TICK
            )
        })
    }

    fn validate_logins(&self) -> Checked {
        let (mean_s, tick_s) = (self.players.sessions.mean_s(), 1.0 / self.time.tick_hz);
        require(mean_s + limits::SAME_TIME_S >= tick_s, "players.sessions", || {
            format!("last {mean_s} s on average, less than a tick of {tick_s} s; raise time.tick_hz")
        })?;
        let most = self.most_players().unwrap_or(0);
        let field = if self.wave_players() > 0.0 { "events" } else { "players.population" };
        require(most <= limits::PLAYERS, field, || {
            format!("may put {most} players online; allowed: up to {}", limits::PLAYERS)
        })?;
        let rate_per_s = self.players.arrivals_per_s().unwrap_or(self.players.count as f64 / mean_s);
        let logins = (most as f64 + rate_per_s * self.time.duration_s).round();
        require(logins <= limits::LOGINS, "time.duration_s", || {
            format!("makes about {logins} logins; allowed: up to {} in a run", limits::LOGINS)
        })
    }

    pub(super) fn wave_players(&self) -> f64 {
        let share = |event: &Event| if let Event::LoginWave(wave) = event { wave.share } else { 0.0 };
        self.events.iter().map(|event| (share(event) * self.players.count as f64).round()).sum()
    }

    /// The most players that can be online at once, for random arrivals all but surely. `None` for a trace.
    pub(crate) fn most_players(&self) -> Option<u64> {
        if matches!(self.mobility, Mobility::Trace(_)) {
            return None;
        }
        let count = self.players.count as f64;
        let regulars = self.players.arrivals_per_s().map_or(count, |rate_per_s| {
            let settled = count.max(rate_per_s * self.players.sessions.mean_s());
            let mean = settled.min(count + rate_per_s * self.time.duration_s);
            mean + 6.0 * mean.sqrt()
        });
        Some((regulars + self.wave_players()) as u64)
    }

    /// Settings that have no effect in this run, for the user to see.
    pub(super) fn idle_settings(&self) -> Vec<String> {
        let (players, mut notes) = (self.players, Vec::new());
        let endless = players.sessions == Sessions::Endless;
        if matches!(self.mobility, Mobility::Trace(_)) {
            if !endless
                || players.population != Population::Constant
                || players.count != PlayerSettings::default().count
            {
                notes.push(
                    "a trace sets who is online, so players.count, sessions and population are ignored"
                        .into(),
                );
            }
        } else if endless && players.crash_share > 0.0 && players.population == Population::Constant {
            notes.push("players.crash_share has no effect, as players.sessions is Endless".into());
        }
        if self.world.map.is_some() && self.world.size != WorldSettings::default().size {
            notes.push("the map sets the world's size, so world.size is ignored".into());
        }
        let last_tick = self.time.ticks() - 1;
        for (index, event) in self.events.iter().enumerate() {
            if super::settings::first_tick_from(event.at_s(), self.time.tick_hz) > last_tick {
                notes.push(format!("events.{index} is at {} s, after the last tick", event.at_s()));
            }
        }
        notes
    }
}
