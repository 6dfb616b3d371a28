//! A whole architecture in one file, with no short cut: players are dealt to a row of servers, and each update goes
//! along the row from its first server to its last.

use crate::architecture::{
    BalanceError, Blueprint, Deployment, DeploymentSpec, Footprint, RegionReport, Review, Tick, TickStart,
};
use crate::hosting::{
    Address, Assignment, Audience, Host, HostId, HostKind, HostState, Outbox, Placement, Route, Update,
};
use crate::metrics::Readings;
use crate::validate::Checked;
use crate::{Scenario, Simulation};

const SERVERS: HostId = 3;

struct Row;

struct RowAtWork {
    hosts: Vec<Host>,
    assignment: Assignment,
}

impl Blueprint for Row {
    fn validate(&self, _: Option<u64>) -> Checked {
        Ok(())
    }

    fn footprint(&self, _: u64) -> Footprint {
        Footprint { player_bytes: 200, cell_bytes: Some(0), hosts: Vec::new() }
    }

    fn deploy(&self, spec: DeploymentSpec<'_>) -> Result<Box<dyn Deployment>, BalanceError> {
        let host = |id| {
            let machine = spec.hardware.server_machine(id);
            Host { kind: HostKind::Server(id), state: HostState::Working, machine, hosts_players: true }
        };
        Ok(Box::new(RowAtWork { hosts: (0..SERVERS).map(host).collect(), assignment: Assignment::default() }))
    }
}

impl Deployment for RowAtWork {
    fn place(
        &mut self,
        tick: &TickStart<'_>,
        outbox: &mut Outbox,
        _: &mut Readings,
    ) -> Result<(), BalanceError> {
        self.assignment.host = tick.world.ids().iter().map(|id| id % SERVERS).collect();
        self.assignment.is_host = vec![false; tick.world.len()];
        // The last server asks the first for the time.
        outbox.from(Address::Host(SERVERS - 1)).to(Address::Host(0), 20).to(Address::Host(SERVERS - 1), 20);
        Ok(())
    }

    fn placement(&self) -> Placement<'_> {
        Placement::new(&self.hosts, &self.assignment)
    }

    fn route(&self, _: &Tick<'_>, update: &Update, audience: &Audience, route: &mut Route) {
        let host_of = |slot: u32| self.assignment.host[slot as usize];
        let own = route.start(host_of(update.sender));
        let mut stops = vec![if route.host(own) == 0 { own } else { route.forward(own, 0) }];
        for next in 1..SERVERS {
            stops.push(route.forward(stops[stops.len() - 1], next));
        }
        for &receiver in &audience.receivers {
            route.deliver(stops[host_of(receiver) as usize], receiver, true);
        }
    }

    fn review(&mut self, _: &Tick<'_>, _: &mut Readings) -> Result<Review, BalanceError> {
        Ok(Review::default())
    }

    fn regions(&self) -> Vec<RegionReport> {
        Vec::new()
    }
}

#[test]
fn it_gives_the_figures_worked_by_hand_under_both_networks() {
    for model in ["Fast", "Packets"] {
        let text = format!(
            "(time: (duration_s: 12, warmup_s: 2), players: (count: 30), interest: Everyone(), architecture: ClientServer(),
              updates: (payload_bytes: 70, send: EveryTick),
              hardware: (server: (up_mbps: 1e6, down_mbps: 1e6, latency_ms: 5), players: [(up_mbps: 1e6, down_mbps: 1e6, latency_ms: 10)]),
              network: (model: {model}, link_header_bytes: 2, cpu: (update_us: 0, copy_us: 0)))"
        );
        let scenario = Scenario::from_ron(&text).unwrap();
        let mut builder = Simulation::builder(&scenario);
        builder.blueprint = &Row;
        let summary = builder.build().unwrap().run().unwrap();
        // Up and down take 15 ms each. Two senders in three need 10 ms to the first server, and the mean receiver 10 more.
        // Each of 300 updates a second is copied 2 + 2/3 times, and the time takes 20 messages of 50 bytes.
        let expected = [
            ("delay_mean_ms", 30.0 + 20.0 / 3.0 + 10.0),
            ("delay_p99_ms", 60.0),
            ("host_to_host_bytes_per_s", 800.0 * 100.0 + 1000.0),
            ("player_in_bytes_per_s", 300.0 * 29.0 * 100.0),
            ("served_share", 1.0),
        ];
        for (name, value) in expected {
            let found = summary.metric(name).unwrap();
            assert!((found / value - 1.0).abs() < 0.01, "{model}: {name} is {found}, not {value}");
        }
    }
}
