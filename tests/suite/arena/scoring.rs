//! What a policy is shown, and what it is charged for.

use std::sync::mpsc::{self, Sender};

use hexpeer::Simulation;
use hexpeer::balance::{Balancer, PolicyFailure};
use hexpeer::hosting::{LoadView, Plan};

use super::TOWN;
use crate::engine::{read, scenario, standing, start, trace};

/// Calls a function on every view.
struct Script<F>(F);

impl<F: FnMut(&LoadView) -> Plan + Send> Balancer for Script<F> {
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(self.0(view))
    }
}

/// The border lies near x = 100, and nobody is near enough to it for a copy to cross.
fn far_apart(mobility: &str, hosting: &str) -> String {
    format!(
        "(time: (duration_s: 20, warmup_s: 0, tick_hz: 1), world: (cell_radius_m: 10), {mobility},
          hosting: (control_bytes: 0, {hosting}), updates: (send: EveryTick), interest: Radius(radius_m: 5),
          architecture: Zoned(servers: Fixed(2)), balancer: Static())"
    )
}

fn with(text: &str, policy: impl FnMut(&LoadView) -> Plan + Send + 'static) -> Simulation {
    Simulation::builder(&scenario(text)).balancer(Box::new(Script(policy))).build().unwrap()
}

fn watching(seen: Sender<LoadView>) -> impl FnMut(&LoadView) -> Plan + Send {
    move |view| {
        seen.send(view.clone()).unwrap();
        Plan::default()
    }
}

#[test]
fn reports_come_once_a_period_and_show_the_world_as_it_was_a_delay_ago() {
    // One more player joins every second, so a count of players tells its own time.
    let joiners =
        (0..20).flat_map(|id| [id as f64, 20.0].map(|time| (time, id, 200.0 * (id % 2) as f64, 0.0)));
    let ((_folder, mobility), (seen, views)) = (trace(joiners), mpsc::channel());
    with(&far_apart(&mobility, "report_period_s: 4, report_delay_s: 3"), watching(seen)).run().unwrap();
    let views: Vec<LoadView> = views.iter().collect();
    let fresh = views.iter().filter(|view| view.is_fresh).map(|view| view.time_s);
    assert_eq!(fresh.collect::<Vec<_>>(), [3.0, 7.0, 11.0, 15.0, 19.0]);
    assert_eq!(views.len(), 17);
    for view in views {
        let players: u32 = view.regions.iter().map(|region| region.players).sum();
        assert_eq!(view.measured_at_s, ((view.time_s - 3.0) / 4.0).floor() * 4.0);
        assert_eq!(f64::from(players), view.measured_at_s + 1.0);
    }
}

#[test]
fn a_report_costs_bytes_for_each_patch_with_players_unless_the_policy_needs_none() {
    let (_folder, mobility) = standing(&[0.0, 160.0, 180.0, 200.0, 200.0].map(|x| [x, 0.0]));
    let text = far_apart(&mobility, "report_period_s: 4, report_bytes: 50");
    let bytes = |run: Simulation| 20.0 * run.run().unwrap().metric("host_to_host_bytes_per_s").unwrap();
    // Server 0 collects. Server 1 sends it five reports of three patches, each with 30 bytes of headers.
    let sent = bytes(with(&text, |_| Plan::default()));
    assert!((sent - 5.0 * (3.0 * 50.0 + 30.0)).abs() < 0.01, "{sent}");
    assert_eq!(bytes(start(&text)), 0.0);
}

#[test]
fn a_move_costs_each_players_state_and_a_stall_on_the_next_tick() {
    let (_folder, mobility) = standing(&[0.0, 1.0, 2.0, 200.0].map(|x| [x, 0.0]));
    let text = far_apart(&mobility, "report_bytes: 0, handoff_bytes: 700, handoff_stall_ms: 2000");
    let mut simulation = with(&text, |view| {
        Plan::towards(view, (0..view.patches.len()).filter(|_| view.time_s == 6.0).map(|patch| (patch, 1)))
    });
    while let Some(readings) = simulation.step().unwrap() {
        let (second, moved) = (readings.tick(), if readings.tick() == 7 { 3.0 } else { 0.0 });
        assert_eq!(read(readings, "handoffs_moved"), moved);
        assert!((read(readings, "host_to_host_bytes_per_s") - moved * 730.0).abs() < 0.01, "at {second} s");
        let is_stalled = (7..9).contains(&second);
        assert!((read(readings, "loss_share") - f64::from(is_stalled)).abs() < 1e-6, "at {second} s");
    }
}

#[test]
fn hysteresis_trades_walked_handoffs_for_copies_and_changes_no_delivery() {
    let run = |hysteresis_m: u32| {
        let mut town = scenario(TOWN);
        town.hardware.server.up_mbps = 1000.0;
        town.balancer = Some(hexpeer::balance::Policy::Static(Default::default()));
        (town.hosting.border_hysteresis_m, town.hosting.handoff_bytes) = (hysteresis_m.into(), 0);
        let summary = Simulation::new(&town).unwrap().run().unwrap();
        ["handoffs_walked", "host_to_host_bytes_per_s", "deliveries"]
            .map(|name| summary.metric(name).unwrap())
    };
    let (without, with) = (run(0), run(40));
    assert!(with[0] < without[0] && with[1] > without[1] && with[2] == without[2], "{without:?} {with:?}");
}

#[test]
fn a_views_loads_are_the_utilisations_that_the_network_finds() {
    let (mut town, (seen, views)) = (scenario(TOWN), mpsc::channel());
    (town.hosting.handoff_bytes, town.hosting.control_bytes, town.hosting.report_bytes) = (0, 0, 0);
    town.hardware.server_scales = vec![1.0, 3.0];
    let mut simulation =
        Simulation::builder(&town).balancer(Box::new(Script(watching(seen)))).build().unwrap();
    // The network's fade by 1/e in a tick of a second.
    let (kept, mut span, mut sums) = ((-1.0_f64).exp(), 0.0, [0.0; 4]);
    while simulation.step().unwrap().is_some() {
        span = span * kept + 1.0;
        for ((host, region), sum) in (0..).zip(&views.try_recv().unwrap().regions).zip(&mut sums) {
            let found = simulation.utilisation(host).unwrap();
            *sum = *sum * kept + region.utilisation();
            assert!((*sum / span - found).abs() <= 1e-3 * found, "{region:?} against {found}");
        }
    }
}

#[test]
fn the_bound_is_below_the_peak_under_every_send_rule() {
    for send in ["EveryTick", "Periodic(rate_hz: 3)", "Poisson(rate_hz: 2)", "DeadReckoning(heartbeat_s: 1)"]
    {
        let text = format!(
            "(time: (duration_s: 8, warmup_s: 4, tick_hz: 20), players: (count: 200), updates: (send: {send}),
              architecture: ClientServer())"
        );
        let summary = start(&text).run().unwrap();
        let share =
            summary.metric("utilisation_bound").unwrap() / summary.metric("utilisation_peak").unwrap();
        assert!((0.99..=1.0 + 1e-9).contains(&share), "{send}: {share}");
    }
}

#[test]
fn a_run_says_when_its_balancer_is_not_the_scenarios() {
    assert_eq!(with(TOWN, |_| Plan::default()).summary().plugged_in, ["balancer"]);
    assert_eq!(Simulation::new(&scenario(TOWN)).unwrap().summary().plugged_in, [""; 0]);
}

#[test]
fn a_policy_sees_the_updates_that_a_throttle_holds_back() {
    let text = "(time: (duration_s: 20, warmup_s: 0, tick_hz: 10), players: (count: 50), mobility: Static(), interest: Everyone(),
                 updates: (send: EveryTick), hardware: (server: (up_mbps: 2)), architecture: Zoned(servers: Fixed(2), overload: LowerRate()))";
    let policy = |view: &LoadView| {
        let updates_per_s: f64 = view.patches.iter().map(|patch| patch.updates_per_s).sum();
        assert!((updates_per_s - 500.0).abs() < 1e-6, "{updates_per_s} at {} s", view.time_s);
        Plan::default()
    };
    assert!(with(text, policy).run().unwrap().metric("withheld_share").unwrap() > 0.5);
}

#[test]
fn there_is_no_bound_where_another_assignment_could_hide_more_pairs() {
    let bound = |settings: &str| {
        let time = "time: (duration_s: 1, warmup_s: 0), players: (count: 50)";
        let summary =
            start(&format!("({time}, architecture: Zoned(servers: Fixed(2), {settings}))")).run().unwrap();
        summary.metric("utilisation_bound").is_some()
    };
    let cases = ["", "borders: Hard()", "instancing: Layers()", "overload: LoginQueue()"];
    assert_eq!(cases.map(bound), [true, false, false, false]);
}
