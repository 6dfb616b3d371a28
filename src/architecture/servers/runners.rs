//! The players whose machines run entities for the servers.

use rand::RngExt;

use super::machines::Machines;
use crate::architecture::deployment::{any_moment_s, has_come, noticed_s};
use crate::architecture::{DeploymentSpec, Tick};
use crate::hosting::{Address, Asked, Assignment, Outbox, Probe, Report, Topic};
use crate::interest::Herd;
use crate::metrics::Readings;
use crate::metrics::catalogue::server_loop::*;
use crate::plane::apart_m2;
use crate::random::{Purpose, Stream};
use crate::world::{NO_SLOT, Slot, World};

const RUNNER: Purpose = Purpose::named("runner of an entity");
/// The entities of a kind whose reaction is timed in a tick, if they are awake.
const TIMED: usize = 32;
/// The draws that look for a player who is not in a login queue.
const MOST_DRAWS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Runner {
    /// It has never had one.
    Unassigned,
    Player(Slot),
    /// Its runner has gone, which is known from this time on.
    Gone(f64),
}

pub(super) struct Runners {
    timeout_s: f64,
    /// By herd, and then by entity; empty for those that servers run.
    runners: Vec<Vec<Runner>>,
    /// For each timed entity: the entities that it stands for, and its runner's time to think.
    asked: Asked<Vec<[f64; 2]>>,
}

/// One herd in one tick.
struct Round<'a> {
    tick: &'a Tick<'a>,
    herd: &'a Herd,
    assignment: &'a Assignment,
    machines: &'a Machines,
}

impl Runners {
    pub(super) fn new(spec: &DeploymentSpec<'_>) -> Self {
        Self { timeout_s: spec.hosting.crash_timeout_s, runners: Vec::new(), asked: Asked::default() }
    }

    /// Hands entities over, and sends what their runners perceive and decide.
    pub(super) fn run(
        &mut self,
        tick: &Tick<'_>,
        assignment: &Assignment,
        machines: &Machines,
        outbox: &mut Outbox,
        readings: &mut Readings,
    ) {
        let (world, herds) = (tick.world, &tick.entities.herds);
        let Some(server_loop) = tick
            .platform
            .settings
            .server_loop()
            .filter(|_| herds.iter().any(|it| it.kind.run_by_players.is_some()))
        else {
            return;
        };
        self.runners.resize(herds.len(), Vec::new());
        let new_slots = if world.tick() == 0 || world.edits().keeps_slots() {
            Vec::new()
        } else {
            world.edits().new_slots()
        };
        let random = &mut RUNNER.stream(world.seed(), 0, world.tick());
        let (mut loads, mut timed, mut probes) = (vec![0.0; world.len()], Vec::new(), Vec::new());
        for (herd, runners) in herds.iter().zip(&mut self.runners) {
            let Some(rules) = herd.kind.run_by_players else { continue };
            match runners.is_empty() {
                true => runners.resize(herd.world.len(), Runner::Unassigned),
                false => herd.world.edits().apply(runners, Runner::Unassigned),
            }
            let round = Round { tick, herd, assignment, machines };
            round.follow_players(runners, &new_slots, self.timeout_s, outbox);
            readings.count(NPC_HANDOVERS, round.assign(runners, random, outbox));

            let (mut awake, mut idle, mut in_sight) = (0.0, 0.0, 0.0);
            for (entity, &runner) in
                (0..).zip(&*runners).filter(|&(entity, _)| herd.is_awake[entity as usize])
            {
                awake += 1.0;
                let Runner::Player(slot) = runner else {
                    idle += 1.0;
                    continue;
                };
                in_sight += f64::from(
                    apart_m2(world.at_m(slot), herd.world.at_m(entity)) <= herd.range_m * herd.range_m,
                );
                loads[slot as usize] += round.thinking_s(slot) * server_loop.tick_hz;
                let Some([server, player]) = round.ends(entity, slot) else { continue };
                for _ in 0..herd.changes_now(entity, server_loop.tick_hz) {
                    outbox
                        .from(server)
                        .to(player, rules.sense_bytes.into())
                        .to(server, herd.kind.delta_bytes.ceil() as u64);
                }
            }
            readings.ratio(NPC_IDLE_SHARE, idle, awake);
            readings.ratio(NPC_IN_SIGHT_SHARE, in_sight, awake);
            for _ in 0..TIMED {
                let entity = random.random_range(0..runners.len() as Slot);
                if let (Runner::Player(slot), true) =
                    (runners[entity as usize], herd.is_awake[entity as usize])
                {
                    let hosts = vec![herd.owner(entity).unwrap_or(assignment.host[slot as usize])];
                    probes.push(Probe::round_trip(Topic::Thinking, slot, hosts, any_moment_s(world, random)));
                    timed.push([runners.len() as f64 / TIMED as f64, round.thinking_s(slot)]);
                }
            }
        }
        readings.peak(NPC_RUNNER_LOAD_PEAK, loads.into_iter().fold(0.0, f64::max));
        self.asked.ask(timed, probes, &mut outbox.probes);
    }

    pub(super) fn review(&mut self, report: &Report, readings: &mut Readings) {
        for (timed, answers) in self.asked.answered(report, Topic::Thinking) {
            for ([entities, thinking_s], answer) in timed.into_iter().zip(answers) {
                let weight = entities * answer.survival;
                readings.ratio(NPC_REACTION_MEAN_MS, 1e3 * (answer.delay_s + thinking_s) * weight, weight);
            }
        }
    }
}

impl Round<'_> {
    fn world(&self) -> &World {
        self.tick.world
    }

    fn thinking_s(&self, runner: Slot) -> f64 {
        let machine = &self.tick.platform.classes[usize::from(self.world().classes()[runner as usize])].1;
        self.herd.kind.cost_us / 1e6 / machine.capacity[0]
    }

    /// An entity's server, if that works, and its runner.
    fn ends(&self, entity: Slot, runner: Slot) -> Option<[Address; 2]> {
        let server = self.herd.owner(entity).unwrap_or(self.assignment.host[runner as usize]);
        let player = Address::Player(self.world().ids()[runner as usize]);
        self.machines.works(server).then_some([Address::Host(server), player])
    }

    fn full_bytes(&self) -> u64 {
        self.herd.kind.full_bytes.ceil() as u64
    }

    /// A runner that leaves in good order sends its entities back.
    fn follow_players(
        &self,
        runners: &mut [Runner],
        new_slots: &[Slot],
        timeout_s: f64,
        outbox: &mut Outbox,
    ) {
        let (world, departed) = (self.world(), &self.world().edits().departed);
        for (entity, runner) in (0..).zip(runners).filter(|_| !new_slots.is_empty()) {
            let Runner::Player(old) = *runner else { continue };
            if new_slots[old as usize] != NO_SLOT {
                *runner = Runner::Player(new_slots[old as usize]);
                continue;
            }
            let gone = departed[departed.partition_point(|gone| gone.slot < old)];
            *runner = Runner::Gone(if gone.crashed { noticed_s(world, timeout_s) } else { 0.0 });
            if !gone.crashed {
                outbox.send(
                    Address::Player(gone.id),
                    Address::Host(self.herd.owner(entity).unwrap_or(0)),
                    self.full_bytes(),
                );
            }
        }
    }

    /// Finds a runner for each entity that is known to lack one. Gives the number that have had another.
    fn assign(&self, runners: &mut [Runner], random: &mut Stream, outbox: &mut Outbox) -> u64 {
        let (world, mut handovers) = (self.world(), 0);
        for (entity, runner) in (0..).zip(runners).filter(|_| world.len() > 0) {
            if matches!(*runner, Runner::Player(_))
                || matches!(*runner, Runner::Gone(at_s) if !has_come(world.time_s(), at_s))
            {
                continue;
            }
            let mut drawn = (0..MOST_DRAWS).map(|_| random.random_range(0..world.len() as Slot));
            let Some(slot) = drawn.find(|&slot| self.assignment.layer_of(slot) != Assignment::WAITING) else {
                continue;
            };
            handovers += u64::from(std::mem::replace(runner, Runner::Player(slot)) != Runner::Unassigned);
            if let Some([server, player]) = self.ends(entity, slot).filter(|_| world.tick() > 0) {
                outbox.send(server, player, self.full_bytes());
            }
        }
        handovers
    }
}
