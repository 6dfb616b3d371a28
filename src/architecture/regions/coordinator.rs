//! The balancer's rounds: load reports, the view made from them, and plans turned into transfers.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::survey::{Survey, Surveyor};
use super::{Measure, Territory, Transfer};
use crate::architecture::deployment::has_come;
use crate::architecture::{BalanceError, FirstPartition, HostingSettings, Tick};
use crate::balance::{Balancer, Ownership, PolicyFailure, bisect};
use crate::hosting::{Audiences, Host, HostId, HostState, LoadView, Outbox, Plan};
use crate::world::World;

pub(crate) struct Coordinator {
    /// A policy need not be `Sync`, and routes are made on all threads. The lock is never contended.
    balancer: Mutex<Box<dyn Balancer>>,
    pub decision_time: Duration,
    is_start_shared: bool,
    measure: Measure,
    reach_m: Option<f64>,
    period_ticks: u64,
    delay_s: f64,
    report_bytes: u32,
    /// Updates and player-ticks since the last report.
    sent: [u64; 2],
    /// By region: the patches with players in its last report.
    reported_patches: Vec<u32>,
    /// Reports on their way, each with the time of its measurement.
    in_transit: VecDeque<(f64, Survey)>,
    view: Option<(LoadView, Vec<Range<u64>>)>,
    transfers: Vec<Transfer>,
}

impl Coordinator {
    pub(crate) fn new(
        balancer: Box<dyn Balancer>,
        measure: Measure,
        reach_m: Option<f64>,
        settings: &HostingSettings,
        world: &World,
    ) -> Self {
        Self {
            balancer: Mutex::new(balancer),
            decision_time: Duration::ZERO,
            measure,
            is_start_shared: settings.first_partition == Some(FirstPartition::Shared),
            reach_m,
            period_ticks: ((settings.report_period_s * world.tick_hz()).round() as u64).max(1),
            delay_s: settings.report_delay_s,
            report_bytes: settings.report_bytes,
            sent: [0; 2],
            reported_patches: Vec::new(),
            in_transit: VecDeque::new(),
            view: None,
            transfers: Vec::new(),
        }
    }

    pub(crate) fn balancer(&self) -> MutexGuard<'_, Box<dyn Balancer>> {
        self.balancer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_by_place(&self) -> bool {
        self.balancer().ownership() == Ownership::ByPlace
    }

    /// Changes the first partition, or lets the policy do so. `audiences` is not needed where load is in players.
    pub(crate) fn start(
        &mut self,
        world: &World,
        territory: &Territory,
        audiences: Option<&Audiences>,
        updates_per_s: f64,
        capacities: &[f64],
    ) -> Result<(), BalanceError> {
        let surveyor = Surveyor {
            entity_loads: &[],
            world,
            territory,
            audiences,
            updates_per_s,
            measure: self.measure,
            capacities,
        };
        self.show(surveyor.survey(), 0.0, world, capacities);
        // A policy that never moves anyone is nothing but its first partition.
        match self.is_start_shared && self.balancer().needs_reports() {
            true => self.share_start(world)?,
            false => self.decide(world, |balancer, view| balancer.start(view))?,
        }
        (self.view, self.decision_time) = (None, Duration::ZERO);
        Ok(())
    }

    /// The policy is shown the partition that all start from, and its answer is set aside.
    fn share_start(&mut self, world: &World) -> Result<(), BalanceError> {
        // Super-peers' regions are cut by population already.
        let is_pool = matches!(self.measure, Measure::Work { .. });
        if is_pool && self.is_by_place() {
            self.decide(world, |_, view| Ok(bisect(view)))?;
        }
        self.view.iter_mut().for_each(|(view, _)| view.is_fresh = true);
        self.decide(world, |balancer, view| balancer.start(view).map(|_| Plan::default()))
    }

    /// The transfers of the last plan, and when the loads behind it were measured.
    pub(crate) fn take_transfers(&mut self) -> (Vec<Transfer>, f64) {
        (std::mem::take(&mut self.transfers), self.view.as_ref().map_or(0.0, |(view, _)| view.measured_at_s))
    }

    /// Each working host reports once a period, and they take turns.
    pub(crate) fn send_reports(&self, world: &World, hosts: &[Host], collector: HostId, outbox: &mut Outbox) {
        let turn = (world.tick() % self.period_ticks) as usize;
        for (id, &patches) in
            self.reported_patches.iter().enumerate().skip(turn).step_by(self.period_ticks as usize)
        {
            if hosts[id].state == HostState::Working {
                outbox.between_hosts(
                    id as HostId,
                    collector,
                    u64::from(self.report_bytes) * u64::from(patches.max(1)),
                );
            }
        }
    }

    /// Measures when a report is due, and asks the policy for a plan.
    pub(crate) fn balance(
        &mut self,
        tick: &Tick<'_>,
        territory: &Territory,
        capacities: impl Fn() -> Vec<f64>,
    ) -> Result<(), BalanceError> {
        if !self.balancer().needs_reports() {
            return Ok(());
        }
        let world = tick.world;
        // These are the demand: they include the updates that a throttle or a login queue holds back.
        self.sent[0] += world.updates();
        self.sent[1] += world.len() as u64;
        if world.tick().is_multiple_of(self.period_ticks) {
            let [updates, player_ticks] = std::mem::take(&mut self.sent);
            let updates_per_s = updates as f64 / player_ticks.max(1) as f64 * world.tick_hz();
            let (audiences, capacities) = (Some(tick.listener.audiences()), &capacities());
            let entity_loads = &super::entity_load::by_cell(tick);
            let survey = Surveyor {
                entity_loads,
                world,
                territory,
                audiences,
                updates_per_s,
                measure: self.measure,
                capacities,
            }
            .survey();
            self.reported_patches = vec![0; capacities.len()];
            survey.patches.iter().for_each(|patch| {
                self.reported_patches[patch.region as usize] += u32::from(patch.players > 0)
            });
            self.in_transit.push_back((world.time_s(), survey));
        }
        if self
            .in_transit
            .front()
            .is_some_and(|(measured_s, _)| has_come(world.time_s(), measured_s + self.delay_s))
            && let Some((measured_s, mut survey)) = self.in_transit.pop_front()
        {
            // The loads are old, but the balancer knows who owns what now.
            if let Some(atlas) = territory.atlas.as_ref().filter(|_| measured_s < world.time_s()) {
                survey
                    .patches
                    .iter_mut()
                    .zip(&survey.ranks)
                    .for_each(|(patch, ranks)| patch.region = atlas.owner(patch.cell, || ranks.start));
            }
            self.show(survey, measured_s, world, &capacities());
        }
        self.decide(world, |balancer, view| balancer.plan(view))
    }

    pub(crate) fn view(&self) -> Option<&LoadView> {
        self.view.as_ref().map(|(view, _)| view)
    }

    /// Takes a plan from outside as it would the policy's.
    pub(crate) fn order(&mut self, world: &World, plan: Plan) -> Result<(), BalanceError> {
        self.decide(world, |_, _| Ok(plan))
    }

    fn show(&mut self, survey: Survey, measured_at_s: f64, world: &World, capacities: &[f64]) {
        let mut view = LoadView::new(*world.grid(), capacities.iter().copied(), survey.patches);
        (view.measured_at_s, view.reach_m, view.copy_load) = (measured_at_s, self.reach_m, survey.copy_load);
        view.passages = world.cell_ground().map(|ground| ground.passages.clone());
        view.regions_split =
            matches!(self.measure, Measure::Players) && self.balancer().lets_regions_reshape();
        self.view = Some((view, survey.ranks));
    }

    fn decide(
        &mut self,
        world: &World,
        ask: impl FnOnce(&mut dyn Balancer, &LoadView) -> Result<Plan, PolicyFailure>,
    ) -> Result<(), BalanceError> {
        let Some((view, ranks)) = &mut self.view else { return Ok(()) };
        view.time_s = world.time_s();
        let asked = Instant::now();
        let plan = ask(&mut **self.balancer.get_mut().unwrap_or_else(PoisonError::into_inner), view)
            .map_err(|failure| BalanceError::Failed(view.time_s, failure))?;
        self.decision_time += asked.elapsed();
        plan.check(view).map_err(|error| BalanceError::Refused(view.time_s, error))?;
        for order in plan.moves.iter().filter(|order| view.patches[order.patch].region != order.to) {
            let patch = &view.patches[order.patch];
            self.transfers.push(Transfer {
                cell: patch.cell,
                ranks: ranks[order.patch].clone(),
                from: patch.region,
                to: order.to,
            });
        }
        plan.amend(view);
        view.is_fresh = false;
        Ok(())
    }
}
