//! What `hexpeer inspect` and a run say of a file, and what a file decides about the run.

use crate::cli::sandbox::Sandbox;

/// Two players that walk at 5 m/s for 8 s.
const WALK: &str = "t_ms,player,x,y\n0,a,0,0\n0,b,0,10\n8000,a,24,32\n8000,b,24,42\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("walk.csv", WALK);
    sandbox.write("walk.ron", r#"(mobility: Trace(path: "walk.csv"), architecture: ClientServer)"#);
    sandbox
}

#[track_caller]
fn assert_says(said: &str, facts: &[&str]) {
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    facts.iter().for_each(|fact| assert!(said.contains(fact), "{fact} is not in {said}"));
}

#[test]
fn inspect_tells_each_kind_of_file_and_what_it_holds() {
    let sandbox = sandbox();
    let walk =
        ["a trace", "\"t_ms\" in units of 0.001 s", "players 2", "span 8 s", "24 by 42 m", "speed 5 m/s"];
    for (name, text, facts) in [
        ("a.csv", WALK, &walk[..]),
        ("a.tcl", super::scripts::NS2, &["players 2", "span 22 s"]),
        ("a.movements", super::scripts::BONNMOTION, &["players 2", "span 10 s"]),
        ("a.txt", super::scripts::ONE, &["players 2", "span 2 s"]),
        ("a.trj", super::scripts::OPNET, &["players 1", "2,000 by 2,000 m"]),
        (
            "a.csv",
            "date,ccu\n2024-01-01,5\n2024-01-04,70\n",
            &["a population curve", "or 3 days", "players 5 to 70"],
        ),
        (
            "a.csv",
            ",a,b,c\na,0,10,20\nb,10,0,90\nc,20,80,0\n",
            &["sites 3", "median latency 10 ms", "45 ms one way, from \"b\" to \"c\""],
        ),
        ("a.csv", "host,fail_s,recover_s\n0,5,9\n", &["an outage log", "outages 1", "span 9 s"]),
    ] {
        sandbox.write(name, text);
        assert_says(&sandbox.ok(&format!("inspect {name}")), facts);
    }
    assert_says(&sandbox.ok("inspect walk.csv Table(seconds_per_unit:0.01)"), &["span 80 s"]);
    assert_says(&sandbox.exits(2, "inspect walk.csv Tabel"), &["FORMAT", "Table"]);
    sandbox.write("bare.csv", &"0,1,2,3\n".repeat(9));
    assert_says(&sandbox.exits(2, "inspect bare.csv"), &["give a FORMAT"]);
}

#[test]
fn a_run_says_what_it_read_and_does_not_outlast_its_trace() {
    let sandbox = sandbox();
    assert_says(
        &sandbox.ok("run walk.ron --out open"),
        &["walk.csv was read as a trace", "players: 2", "speed: 5 m/s"],
    );
    let summary = sandbox.json("open/summary.json");
    assert!(summary["ticks"] == 80 && summary["metrics"]["players_mean"] == 2.0, "{summary}");
    for (settings, duration) in [
        ("walk.ron --set time.duration_s=60", "60.0"),
        ("walk.ron --set time.duration_s=30 --set time=(tick_hz:2)", "8.0"),
        ("walk.ron --set mobility.repeat=true", "60.0"),
        ("walk.ron --set mobility.time_shift_s=3", "5.0"),
        ("walk.ron --set mobility.format.seconds_per_unit=0.01", "60.0"),
        (r#"default --set mobility=Trace(path:"walk.csv")"#, "8.0"),
    ] {
        assert_says(&sandbox.ok(&format!("show {settings}")), &[&format!("time: ( duration_s: {duration},")]);
    }
    assert_says(
        &sandbox.exits(2, "run walk.ron --set time.warmup_s=9"),
        &["time.warmup_s", "ends with the trace"],
    );
}

#[test]
fn sumo_vehicles_are_online_as_their_activity_file_says() {
    let sandbox = sandbox();
    let car = |id, at_s| {
        format!(
            "$node_({id}) set X_ 0\n$node_({id}) set Y_ {id}\n$ns_ at {at_s} \"$node_({id}) setdest 50 {id} 5\"\n"
        )
    };
    let stay = |id, from_s, to_s| {
        format!(
            "$ns_ at {from_s} \"$g({id}) start\"; # SUMO-ID: v{id}\n$ns_ at {to_s} \"$g({id}) stop\"; # SUMO-ID: v{id}\n"
        )
    };
    sandbox.write("cars.tcl", &(car(2, 100) + &car(10, 106)));
    // A stop at 0 is what SUMO writes for a vehicle that never leaves.
    sandbox.write("activity.tcl", &(stay(10, 106, 0) + &stay(2, 100, 4 + 100)));
    let cars = r#"run walk.ron --set time=(duration_s:10,tick_hz:1) --set mobility.path=cars.tcl --set mobility.format=Ns2"#;
    sandbox.ok(&format!("{cars} --out always"));
    sandbox.ok(&format!("{cars} --set mobility.format.activity=activity.tcl --out timed"));
    let player_ticks =
        |folder| sandbox.json(&format!("{folder}/summary.json"))["metrics"]["player_ticks"].as_f64();
    assert_eq!([player_ticks("always"), player_ticks("timed")], [Some(20.0), Some(4.0 + 4.0)]);
}

#[test]
fn a_run_between_unmeasured_sites_needs_leave_to_guess() {
    let sandbox = sandbox();
    sandbox.write("pings.csv", "from,to,ms\na,b,10\nb,c,30\n");
    let run = r#"run walk.ron --overwrite --out o --set network.latency=File(path:"pings.csv")"#;
    assert_says(&sandbox.exits(2, run), &["\"a\" and \"c\"", "`fill_by_routes: true`"]);
    assert_says(
        &sandbox.ok(&format!("{run} --set network.latency.format.fill_by_routes=true")),
        &["read as latencies"],
    );
    sandbox.ok(&format!(r#"{run} --set network.areas=[(name:"a"),(name:"b")]"#));
}

#[test]
fn a_scenario_with_curly_quotes_or_a_hash_comment_is_told_so() {
    for (text, line, cause) in [
        ("(\nname: “My game”,\n)", 2, "curly quote"),
        ("(name: \"My game”)", 1, "curly quote"),
        ("(mobility: Trace(path: ‘a.csv’))", 1, "curly quote"),
        ("# My game\n(seed: 1)", 1, "write `//`"),
        ("(\nseed: 1, # lucky\n)", 2, "write `//`"),
        ("(\nseed: 1 #lucky\n)", 2, "write `//`"),
    ] {
        let error = hexpeer::Scenario::from_ron(text).unwrap_err();
        assert!(error.line == Some(line) && error.reason.contains(cause), "{error}");
    }
    assert_eq!(hexpeer::Scenario::from_ron("(name: \"“#1”\")").unwrap().name, "“#1”");
}
