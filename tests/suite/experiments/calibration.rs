//! `hexpeer calibrate`, on load tests that are worked out here from known costs.

use crate::cli::sandbox::Sandbox;

const GAME: &str =
    "(time: (duration_s: 1.5, warmup_s: 0.5), mobility: Static(), interest: StaticLists(size: 10),
    updates: (send: Periodic(rate_hz: 10)), architecture: ClientServer(), hardware: (server: (cpu_speed: 1)),
    network: (forwarding: Loop(tick_hz: 20), link_header_bytes: 0))";
const HEADER: &str = "players.count,interest.size,server_cpu_share,server_out_bytes_per_s";
const TESTS: [(f64, f64); 6] =
    [(20.0, 5.0), (40.0, 20.0), (60.0, 10.0), (80.0, 40.0), (100.0, 5.0), (120.0, 30.0)];

/// The CPU's share and the bytes. A tick takes 0.7 ms, 42.5 µs for a client, and 0.65 µs for each 12.5 bytes that it is sent.
fn truth((players, list): (f64, f64)) -> [f64; 2] {
    let tick_us = 700.0 + players * (42.5 + 0.65 * (list - 1.0));
    [20.0 * tick_us / 1e6, 20.0 * players * (28.0 + 6.0 + 12.5 * (list - 1.0))]
}

fn with_tests(header: &str, row: impl Fn((f64, f64), [f64; 2]) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("game.ron", GAME);
    sandbox
        .write("tests.csv", &format!("{header}\n{}\n", TESTS.map(|test| row(test, truth(test))).join("\n")));
    sandbox
}

fn plain() -> Sandbox {
    with_tests(HEADER, |(players, list), [cpu, bytes]| format!("{players},{list},{cpu},{bytes}"))
}

#[test]
fn it_predicts_five_times_the_players_and_gives_capacity_a_range() {
    let sandbox = plain();
    sandbox.write("planned.csv", "players.count,interest.size,server_cpu_share\n600,20,never read\n");
    let said = sandbox.ok("calibrate game.ron tests.csv --predict planned.csv --out fit");
    assert!(said.contains("cannot be told apart") && said.contains("To separate them"), "{said}");
    let predicted = &sandbox.table("fit/predictions.csv")[0];
    for (name, known) in ["server_cpu_share", "server_out_bytes_per_s"].into_iter().zip(truth((600.0, 20.0)))
    {
        let [low, value, high] =
            ["_low", "", "_high"].map(|end| predicted[&format!("{name}{end}")].parse::<f64>().unwrap());
        assert!(
            (value / known - 1.0).abs() < 0.03 && low < known && known < high && high < 1.6 * low,
            "{predicted:?}"
        );
    }
    let fitted = sandbox.json("fit/calibration.json");
    let mut fitted = fitted["fitted"].as_array().unwrap().iter();
    let delta = fitted.find(|it| it["key"] == "network.forwarding.sizes.delta_bytes").unwrap();
    assert!(
        (delta["value"].as_f64().unwrap() - 12.5).abs() < 0.2 && delta["is_determined"] == true,
        "{delta}"
    );
    assert_eq!(sandbox.table("fit/fit.csv").len(), TESTS.len());
    assert!(sandbox.read("fit/report.html").contains("Predictions"));

    sandbox.ok("capacity fit/scenario.ron --require server_cpu_share<=0.3 --seeds 1 --out limit");
    let (limit, known) = (sandbox.json("limit/capacity.json"), (15_000.0 - 700.0) / (42.5 + 0.65 * 9.0));
    let [low, players, high] =
        [&limit["range"][0], &limit["players"], &limit["range"][1]].map(|it| it.as_f64().unwrap());
    assert!((players / known - 1.0).abs() < 0.03 && low < known && known < high, "{limit}");
}

#[test]
fn other_names_units_gaps_and_threads_change_nothing() {
    let clean = plain();
    clean.ok("calibrate game.ron tests.csv --threads 1 --out fit");
    let kept = with_tests(
        "Load tests, week 12\n\nbots;Interest.Size;CPU %;out (KBIT/S);tester",
        |(players, list), [cpu, bytes]| {
            format!("{players};{list};{};{};QA\r\n{players};{list};n/a;;QA\r", 100.0 * cpu, bytes / 125.0)
                .replace('.', ",")
        },
    );
    let names = ["bots=players.count", "CPU %=server_cpu_share", "out (KBIT/S)=server_out_bytes_per_s"];
    let ended = kept
        .command("calibrate game.ron tests.csv --out fit")
        .args(names.map(|it| format!("--column={it}")))
        .output()
        .unwrap();
    assert!(ended.status.success(), "{ended:?}");
    let [clean, kept] = [clean, kept].map(|it| it.json("fit/calibration.json"));
    assert_eq!(kept["ignored"], serde_json::json!(["tester"]));
    for (clean, kept) in clean["fitted"].as_array().unwrap().iter().zip(kept["fitted"].as_array().unwrap()) {
        let ratio = kept["value"].as_f64().unwrap() / clean["value"].as_f64().unwrap();
        assert!((ratio - 1.0).abs() < 0.01, "{clean} against {kept}");
    }
}

#[test]
fn what_cannot_be_fitted_gets_a_message_and_no_number() {
    let refused = |sandbox: Sandbox, more: &str, status, cause: &str| {
        let said = sandbox.exits(status, &format!("calibrate game.ron tests.csv {more} --out fit"));
        assert!(said.contains(cause) && !sandbox.path("fit/scenario.ron").exists(), "{said}");
    };
    refused(with_tests(HEADER, |_, [cpu, bytes]| format!("50,10,{cpu},{bytes}")), "", 2, "too few rows");
    let falling = |(players, list): (f64, f64), [cpu, bytes]: [f64; 2]| {
        format!("{players},{list},{},{}", 1e-4 / cpu / cpu, 1e10 / bytes)
    };
    refused(with_tests(HEADER, falling), "", 1, "cannot fit");
    let percent = |(players, list): (f64, f64), [cpu, bytes]: [f64; 2]| {
        format!("{players},{list},{},{bytes}", 100.0 * cpu)
    };
    refused(with_tests(HEADER, percent), "", 2, "per cent");
    refused(plain(), "--fit players.count", 2, "cannot be fitted");
    let sandbox = plain();
    sandbox.write("fit/fit.csv", "my,own\n");
    sandbox.exits(2, "calibrate game.ron tests.csv --out fit");
    assert_eq!(sandbox.read("fit/fit.csv"), "my,own\n");
}
