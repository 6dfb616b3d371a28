//! Pools of servers: traffic worked by hand, handoffs, failures and refused plans.

use hexpeer::Simulation;
use hexpeer::balance::{Balancer, PolicyFailure};
use hexpeer::hosting::{LoadView, Plan};

use super::{read, scenario, standing, start, trace};

const FREE: &str = "control_bytes: 0, report_bytes: 0";

fn two_servers(mobility: &str, hosting: &str) -> String {
    format!(
        "(time: (duration_s: 20, warmup_s: 0, tick_hz: 1), world: (cell_radius_m: 10), {mobility}, hosting: ({FREE}, {hosting}),
          updates: (payload_bytes: 70, send: EveryTick), interest: Radius(radius_m: 25), architecture: Zoned(servers: Fixed(2)), balancer: Static())"
    )
}

#[test]
fn bytes_match_a_case_worked_by_hand() {
    // The border lies near x = 100. The players at 90 and 110 hear each other across it, and 80 hears 90.
    // The one at 80 is also within 25 m of the hexagon that holds 110, so it sends a copy that nobody needs.
    let (_folder, mobility) = standing(&[0.0, 80.0, 90.0, 110.0, 200.0].map(|x| [x, 0.0]));
    let summary = start(&two_servers(&mobility, "")).run().unwrap();
    let close = |name: &str, packets: f64| {
        assert!((summary.metric(name).unwrap() - 100.0 * packets).abs() < 0.5, "{name} in {summary:?}")
    };
    assert_eq!(summary.metric("deliveries"), Some(20.0 * 4.0));
    close("player_in_bytes_per_s", 4.0);
    close("host_to_host_bytes_per_s", 3.0);
    close("server_out_bytes_per_s", 7.0);
}

#[test]
fn hysteresis_spares_a_player_that_hovers_on_a_border() {
    let hovering =
        (0..20).map(|second| (f64::from(second), 0, if second % 2 == 0 { 93.0 } else { 98.0 }, 0.0));
    let (_folder, mobility) = trace(hovering.chain([(0.0, 1, 0.0, 0.0), (0.0, 2, 200.0, 0.0)]));
    let walked =
        |hosting: &str| start(&two_servers(&mobility, hosting)).run().unwrap().metric("handoffs_walked");
    assert_eq!(walked(""), Some(19.0));
    assert_eq!(walked("border_hysteresis_m: 2.5"), Some(1.0));
    assert_eq!(walked("border_hysteresis_m: 3"), Some(0.0));
}

#[test]
fn a_handoff_loses_the_deliveries_of_its_stall() {
    let hovering =
        (0..20).map(|second| (f64::from(second), 0, if second % 2 == 0 { 93.0 } else { 98.0 }, 0.0));
    let (_folder, mobility) = trace(hovering.chain([
        (0.0, 1, 0.0, 0.0),
        (0.0, 2, 200.0, 0.0),
        (0.0, 3, 90.0, 0.0),
        (20.0, 3, 90.0, 0.0),
    ]));
    let loss = |stall_ms: u32| {
        start(
            &two_servers(&mobility, &format!("handoff_stall_ms: {stall_ms}"))
                .replace("EveryTick", "Periodic(rate_hz: 50)"),
        )
        .run()
        .unwrap()
        .metric("loss_share")
        .unwrap()
    };
    assert!(loss(0) < 1e-9);
    assert!((loss(400) - 0.4 * 19.0 / 20.0).abs() < 0.025);
}

#[test]
fn a_failed_servers_players_wait_for_the_timeout_move_and_come_home() {
    let (_folder, mobility) = standing(&[0.0, 10.0, 20.0, 200.0].map(|x| [x, 0.0]));
    let mut simulation = start(&two_servers(
        &mobility,
        "crash_timeout_s: 3, failures: [At(host: 0, fail_s: 5, recover_s: 12)]",
    ));
    while let Some(readings) = simulation.step().unwrap() {
        let second = readings.tick();
        assert_eq!(read(readings, "unserved_share"), if (5..8).contains(&second) { 0.75 } else { 0.0 });
        assert_eq!(read(readings, "handoffs_moved"), if second == 8 || second == 12 { 3.0 } else { 0.0 });
        assert_eq!(read(readings, "failovers"), f64::from(second == 8));
        assert_eq!(read(readings, "hosts_mean"), if (5..12).contains(&second) { 1.0 } else { 2.0 });
    }
}

#[test]
fn random_failures_keep_a_lone_server_down_for_the_expected_share() {
    let summary = start(
        "(time: (duration_s: 4000, warmup_s: 0, tick_hz: 1), players: (count: 1), architecture: ClientServer(),
          hosting: (failures: [Random(mean_up_s: 3, mean_down_s: 1)]))",
    )
    .run()
    .unwrap();
    assert!((summary.metric("unserved_share").unwrap() - 0.25).abs() < 0.03);
}

struct Orders(fn(&LoadView, &mut Plan));

impl Balancer for Orders {
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let mut plan = Plan::default();
        self.0(view, &mut plan);
        Ok(plan)
    }
}

#[test]
fn a_valid_plan_is_carried_out_and_any_other_is_refused_with_its_reason() {
    let (_folder, mobility) = standing(&[0.0, 10.0, 20.0, 200.0].map(|x| [x, 0.0]));
    let scenario =
        scenario(&two_servers(&mobility, "crash_timeout_s: 0, failures: [At(host: 0, fail_s: 15)]"));
    let run =
        |orders| Simulation::builder(&scenario).balancer(Box::new(Orders(orders))).build().unwrap().run();
    let all_to_one = run(|view, plan| (0..view.patches.len()).for_each(|patch| plan.send(patch, 1))).unwrap();
    assert_eq!(
        (all_to_one.metric("handoffs_moved"), all_to_one.metric("unserved_share")),
        (Some(3.0), Some(0.0))
    );
    let refusal = |orders| run(orders).unwrap_err().to_string();
    assert!(refusal(|view, plan| plan.send(view.patches.len(), 0)).contains("but the view has"));
    assert!(refusal(|_, plan| plan.send(0, 2)).contains("region 2"));
    assert!(refusal(|_, plan| [0, 1].into_iter().for_each(|to| plan.send(0, to))).contains("twice"));
    assert!(
        refusal(|_, plan| plan.send(0, 0))
            .contains("at 15 s was refused: it sends players to region 0, which has no working host")
    );
}

#[test]
fn a_balancer_shares_out_a_single_crowded_cell() {
    let mut simulation = start(
        "(time: (duration_s: 8, warmup_s: 0, tick_hz: 2), world: (size: Fixed(width_m: 10, height_m: 10), cell_radius_m: 100), players: (count: 400),
          updates: (send: EveryTick), architecture: Zoned(servers: Fixed(4)), balancer: Central(), hardware: (server: (up_mbps: 100)))",
    );
    let mut last = 1.0;
    while let Some(readings) = simulation.step().unwrap() {
        last = read(readings, "overloaded_share");
    }
    assert_eq!(last, 0.0, "{:?}", simulation.regions());
}
