//! Every architecture's messages, second by second, worked by hand.

use std::ops::RangeInclusive;

use super::{assert_near, run, series};
use crate::engine::{standing, trace};

// Each kind of message has a size of its own on the wire, 30 bytes of headers included.
const UPDATE: u32 = 100;
const CONTROL: u32 = 1000;
const RECORD: u32 = 1200;
const STATE: u32 = 1400;
/// A request and a record, which is what a load and a save each take.
const TRANSACTION: u32 = CONTROL + RECORD;
const DATABASE: &str = "database: (servers: Fixed(1), save_period_s: 1, record_bytes: 1170)";

/// The player at 90 and those at 80 and 110 hear each other: four deliveries. Two zones meet near 100.
const LINE: [[f64; 2]; 5] = [[0.0, 0.0], [80.0, 0.0], [90.0, 0.0], [110.0, 0.0], [200.0, 0.0]];

/// Bytes that leave players, pass between servers, and leave servers for players.
type Bytes = [u32; 3];

fn scenario(mobility: &str, architecture: &str, failures: &str) -> String {
    format!(
        "(time: (duration_s: 15, warmup_s: 0, tick_hz: 1), world: (cell_radius_m: 10), {mobility},
          hosting: (control_bytes: 970, handoff_bytes: 1370, handoff_stall_ms: 0, report_bytes: 0, crash_timeout_s: 3, failures: [{failures}]),
          updates: (payload_bytes: 70, send: EveryTick), interest: Radius(radius_m: 25), architecture: {architecture}, balancer: Static())"
    )
}

fn bytes(text: &str) -> Vec<Bytes> {
    let rows = series(text, ["player_out_bytes_per_s", "host_to_host_bytes_per_s", "server_out_bytes_per_s"]);
    rows.into_iter()
        .map(|[up, between, out]| [up, between, out - between].map(|sum| sum.round() as u32))
        .collect()
}

/// A host that fails at second 5, is given up at 8, and recovers at 12.
struct Outage {
    text: String,
    bytes: Vec<Bytes>,
    _folder: tempfile::TempDir,
}

impl Outage {
    fn of(spots: &[[f64; 2]], architecture: &str, host: u32) -> Self {
        let (_folder, mobility) = standing(spots);
        let text = scenario(&mobility, architecture, &format!("At(host: {host}, fail_s: 5, recover_s: 12)"));
        Self { bytes: bytes(&text), text, _folder }
    }

    /// The bytes of each of these seconds. A shorter list leaves out the last figures: while a host is down
    /// unnoticed, what the others lose by it is spread evenly over their deliveries, and not followed pair by pair.
    #[track_caller]
    fn has(&self, seconds: RangeInclusive<usize>, wanted: &[u32]) -> &Self {
        for second in seconds {
            assert_eq!(&self.bytes[second][..wanted.len()], wanted, "second {second} of {:?}", self.bytes);
        }
        self
    }

    #[track_caller]
    fn is_otherwise(&self, wanted: Bytes) -> &Self {
        self.has(0..=4, &wanted).has(13..=14, &wanted)
    }

    /// The shares of players without a host and of deliveries lost in these seconds; both are 0 before and after.
    #[track_caller]
    fn suffers(&self, seconds: RangeInclusive<usize>, unserved: f64, lost: f64) {
        for (second, found) in series(&self.text, ["unserved_share", "loss_share"]).into_iter().enumerate() {
            let wanted = if seconds.contains(&second) { [unserved, lost] } else { [0.0; 2] };
            // Loss is estimated from 256 deliveries; a failover may also stall players for some milliseconds.
            assert!(
                found[0] == wanted[0] && (found[1] - wanted[1]).abs() < 0.08,
                "second {second}: {found:?}"
            );
        }
    }
}

#[test]
fn a_lone_server_sends_nothing_while_it_is_down() {
    Outage::of(&LINE, "ClientServer()", 0)
        .is_otherwise([5 * UPDATE, 0, 4 * UPDATE])
        .has(5..=11, &[5 * UPDATE, 0, 0])
        .suffers(5..=11, 1.0, 1.0);
}

#[test]
fn zones_copy_across_their_border_and_take_state_from_the_players_of_a_lost_server() {
    // 80, 90 and 110 are near enough to the border to be copied. Server 1 has 110 and 200.
    Outage::of(&LINE, "Zoned(servers: Fixed(2))", 1)
        .is_otherwise([5 * UPDATE, 3 * UPDATE, 4 * UPDATE])
        .has(5..=7, &[5 * UPDATE, 2 * UPDATE])
        .has(8..=8, &[5 * UPDATE + 2 * STATE, 0, 4 * UPDATE + 2 * CONTROL])
        .has(9..=11, &[5 * UPDATE, 0, 4 * UPDATE])
        .has(12..=12, &[5 * UPDATE, 3 * UPDATE + 2 * STATE, 4 * UPDATE + 2 * CONTROL])
        .suffers(5..=7, 0.4, 0.5);
}

#[test]
fn hard_borders_copy_nothing() {
    Outage::of(&LINE, "Zoned(servers: Fixed(2), borders: Hard(loading_s: 0))", 1)
        .is_otherwise([5 * UPDATE, 0, 2 * UPDATE])
        .has(5..=7, &[5 * UPDATE, 0, 2 * UPDATE])
        .has(8..=8, &[5 * UPDATE + 2 * STATE, 0, 4 * UPDATE + 2 * CONTROL])
        .has(9..=11, &[5 * UPDATE, 0, 4 * UPDATE])
        .has(12..=12, &[5 * UPDATE, 2 * STATE, 2 * UPDATE + 2 * CONTROL])
        .suffers(5..=7, 0.4, 0.0);
}

#[test]
fn mirrors_copy_everything_and_send_all_state_to_one_that_recovers() {
    // Mirror 2 has only the player at 90, who is at one end of every delivery.
    Outage::of(&LINE, "Mirrored(servers: Fixed(3))", 2)
        .is_otherwise([5 * UPDATE, 5 * 2 * UPDATE, 4 * UPDATE])
        .has(5..=7, &[5 * UPDATE, 4 * 2 * UPDATE])
        .has(8..=8, &[5 * UPDATE + CONTROL, 5 * UPDATE, 4 * UPDATE + CONTROL])
        .has(9..=11, &[5 * UPDATE, 5 * UPDATE, 4 * UPDATE])
        .has(12..=12, &[5 * UPDATE + CONTROL, 5 * 2 * UPDATE + 5 * STATE, 4 * UPDATE + CONTROL])
        .suffers(5..=7, 0.2, 1.0);
}

#[test]
fn a_lost_shards_players_wait_for_it() {
    // Six players in earshot, three on each shard: 3 × 2 deliveries on each.
    let huddle = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|x| [x, 0.0]);
    Outage::of(&huddle, "Sharded(servers: Fixed(2))", 1)
        .is_otherwise([6 * UPDATE, 0, 12 * UPDATE])
        .has(5..=11, &[6 * UPDATE, 0, 6 * UPDATE])
        .suffers(5..=11, 0.5, 0.5);
}

#[test]
fn proxies_pass_every_packet_on_and_hide_a_change_of_server() {
    let architecture = "Zoned(servers: Fixed(2), proxies: (servers: Fixed(2)))";
    let steady = [5 * UPDATE, (5 + 3 + 4) * UPDATE, 4 * UPDATE];
    // The players' states pass through their proxies, and the greetings end there.
    Outage::of(&LINE, architecture, 1)
        .is_otherwise(steady)
        .has(8..=8, &[5 * UPDATE + 2 * STATE, (5 + 4) * UPDATE + 2 * (STATE + CONTROL), 4 * UPDATE])
        .has(9..=11, &[5 * UPDATE, (5 + 4) * UPDATE, 4 * UPDATE])
        .suffers(5..=7, 0.4, 0.5);
    // Host 3 is the proxy of the players at 80 and 110, who connect to the other and later back.
    let reconnecting = [steady[0] + 2 * CONTROL, steady[1], steady[2] + 2 * CONTROL];
    Outage::of(&LINE, architecture, 3)
        .is_otherwise(steady)
        .has(8..=8, &reconnecting)
        .has(9..=11, &steady)
        .has(12..=12, &reconnecting)
        .suffers(5..=7, 0.4, 1.0);
}

#[test]
fn a_database_takes_saves_and_restores_the_players_of_a_lost_server() {
    let architecture = format!("Zoned(servers: Fixed(2), {DATABASE})");
    let steady = [5 * UPDATE, 3 * UPDATE + 5 * TRANSACTION, 4 * UPDATE];
    // In second 8, three players are saved and the other two loaded.
    Outage::of(&LINE, &architecture, 1)
        .is_otherwise(steady)
        .has(5..=7, &[5 * UPDATE, 2 * UPDATE + 3 * TRANSACTION])
        .has(8..=8, &[5 * UPDATE, (3 + 2) * TRANSACTION, 4 * UPDATE + 2 * CONTROL])
        .suffers(5..=7, 0.4, 0.5);
    // Without the database, saves get no answer and play goes on.
    Outage::of(&LINE, &architecture, 2)
        .is_otherwise(steady)
        .has(5..=11, &[5 * UPDATE, 3 * UPDATE + 5 * RECORD, 4 * UPDATE])
        .suffers(5..=11, 0.0, 0.0);
}

#[test]
fn logins_and_logouts_cost_what_each_architecture_says() {
    // A visitor whom nobody hears is online in seconds 2 and 3.
    let residents = (0..).zip(LINE).flat_map(|(id, [x, y])| [(0.0, id, x, y), (60.0, id, x, y)]);
    let (_folder, mobility) = trace(residents.chain([(2.0, 5, 40.0, 0.0), (3.0, 5, 40.0, 0.0)]));
    for (architecture, between_on_login, between_on_logout) in [
        ("ClientServer()", 0, 0),
        ("Zoned(servers: Fixed(2))", 0, 0),
        ("Sharded(servers: Fixed(1))", 0, 0),
        ("Mirrored(servers: Fixed(3))", 2 * STATE, 2 * CONTROL),
        ("Zoned(servers: Fixed(2), proxies: ())", 2 * CONTROL, CONTROL),
        (
            "Zoned(servers: Fixed(2), database: (save_period_s: 1e6, record_bytes: 1170))",
            TRANSACTION,
            TRANSACTION,
        ),
    ] {
        let bytes = bytes(&scenario(&mobility, architecture, ""));
        let extra = |second: usize, usual: usize| [0, 1, 2].map(|at| bytes[second][at] - bytes[usual][at]);
        assert_eq!(extra(2, 3), [CONTROL, between_on_login, CONTROL], "{architecture}");
        assert_eq!(extra(4, 5), [CONTROL, between_on_logout, 0], "{architecture}");
    }
}

#[test]
fn a_probe_pings_every_mirror_once() {
    let (_folder, mobility) = standing(&LINE);
    let architecture = "Mirrored(servers: Fixed(3), migration: Damped(interval_s: 1))";
    let pings = 5 * 3 * CONTROL;
    assert_eq!(
        bytes(&scenario(&mobility, architecture, ""))[1..],
        [[5 * UPDATE + pings, 10 * UPDATE, 4 * UPDATE + pings]; 14]
    );
}

#[test]
fn the_bill_adds_up_hours_and_both_kinds_of_traffic() {
    let (_folder, mobility) = standing(&LINE);
    let prices = "server_usd_per_hour: 3600, egress_usd_per_gb: 1e6, between_servers_usd_per_gb: 1e5";
    let summary = run(&scenario(&mobility, &format!("Mirrored(servers: Fixed(3), prices: ({prices}))"), ""));
    assert_near(&summary, "server_hours", 3.0 * 15.0 / 3600.0, 1e-9);
    // Two of each hundred bytes are the link's, which nobody bills.
    assert_near(&summary, "egress_gb", 15.0 * 392.0 / 1e9, 1e-9);
    assert_near(&summary, "cost_usd", 15.0 * (3.0 + 0.392 + 0.098), 1e-3);
}

#[test]
fn logins_wait_their_turn_at_the_database() {
    // Ten log in at once, and it does two a second: they are done after 0.5, 1, ... 5 s, and 20 ms on the wire.
    let logins = (0..10).flat_map(|id| [(5.0, id + 1, 0.0, 0.0), (60.0, id + 1, 0.0, 0.0)]);
    let (_folder, mobility) = trace(logins.chain([(0.0, 0, 200.0, 0.0), (60.0, 0, 200.0, 0.0)]));
    let database = "database: (servers: Fixed(1), transactions_per_s: 2, save_period_s: 1000)";
    let text = scenario(&mobility, &format!("Zoned(servers: Fixed(1), {database})"), "");
    // They ask at some moment of their tick.
    assert_near(&run(&text.replace("tick_hz: 1", "tick_hz: 100")), "record_wait_mean_ms", 2770.0, 10.0);
}

#[test]
fn saves_are_spread_over_their_period_at_any_tick_rate() {
    let bytes_per_s = |seconds: u32, tick_hz: u32| {
        let summary = run(&format!(
            "(time: (duration_s: {seconds}, warmup_s: 0, tick_hz: {tick_hz}), players: (count: 200), mobility: Static(),
              architecture: Zoned(servers: Fixed(1), database: (save_period_s: 60)), network: (samples_per_tick: 1))"
        ));
        summary.metric("host_to_host_bytes_per_s").unwrap()
    };
    assert!((bytes_per_s(15, 50) / bytes_per_s(60, 1) - 1.0).abs() < 0.05);
}
