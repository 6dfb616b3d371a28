//! What reports say. scripts/check-reports.sh tries their controls in a browser.

mod diagnosis;
mod paper;
mod replay;

use std::fs;

use crate::cli::sandbox::Sandbox;

const ZONED: &str = "--set architecture=Zoned(servers:Fixed(4))";

/// A folder's report, with its text as a reader sees it.
fn page(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.read(&format!("{folder}/report.html")).replace("&#x2f;", "/")
}

fn charts(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let files = fs::read_dir(sandbox.path(folder).join("charts")).unwrap();
    files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        let finding = text.split("class=\"finding").nth(1).and_then(|rest| rest.split("</header>").next());
        assert!(text.contains(part), "`{part}` is missing from:\n{}", finding.unwrap_or(text));
    }
}

#[test]
fn a_run_leads_with_what_broke_and_when_and_each_chart_is_a_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("run small.ron --out calm");
    assert_has(&sandbox.ok("report calm"), &["calm/report.html"]);
    assert_has(&page(&sandbox, "calm"), &["Nothing saturated", "hexpeer run scenario.ron", "ClientServer"]);

    // The server's uplink has room for the first hundred players, and not for those who log in at 1 s.
    let metrics = &sandbox.json("calm/summary.json")["metrics"];
    let up_mbps = 1.5 * 8e-6 * metrics["server_out_bytes_per_s"].as_f64().unwrap();
    let wave = "--set events=[LoginWave(at_s:1,share:1,over_s:0)]";
    sandbox.ok(&format!("run small.ron --set hardware.server.up_mbps={up_mbps} {wave} --out r"));
    sandbox.ok("report r");
    let html = page(&sandbox, "r");
    assert_has(&html, &["The server uplink saturated at 1.1 s"]);
    assert_has(&sandbox.read("r/charts/delay.svg"), &["Time (s)", "Delay (ms)", "p99", "Login wave"]);
    let files = charts(&sandbox, "r");
    for chart in ["traffic", "players", "resources", "delay-distribution", "delay-breakdown", "map"] {
        assert!(files.contains(&format!("{chart}.svg")), "{chart}");
    }
    assert_eq!(files.len(), html.matches("<svg").count());
    sandbox.ok("report r");
    assert!(page(&sandbox, "r") == html);
}

#[test]
fn a_replaced_run_keeps_no_stale_report_and_leaves_the_users_files() {
    let sandbox = Sandbox::new();
    sandbox.ok("run small.ron --out r");
    sandbox.ok("report r");
    sandbox.write("r/charts/mine.svg", &sandbox.read("r/charts/delay.svg"));
    sandbox.ok("run small.ron --set players.count=1 --out r --overwrite");
    assert_has(&page(&sandbox, "r"), &["No update had anybody to hear it"]);
    assert!(sandbox.path("r/charts/mine.svg").exists() && !sandbox.path("r/charts/delay.svg").exists());
}

#[test]
fn a_sweep_gives_the_exponent_and_the_crossing_of_a_known_law() {
    let sandbox = Sandbox::new();
    // Everybody hears everybody, so 20 ticks make 20 n (n - 1) deliveries: 198,000, 796,000 and 3,192,000.
    let flags = "--set interest.radius_m=5000 --vary players.count=100,200,400 --require deliveries<=1e6";
    assert_has(&sandbox.ok(&format!("sweep small.ron {flags} --seeds 2 --out s")), &["s/report.html"]);
    assert_has(&page(&sandbox, "s"), &["passes up to 200 players and fails at 400 players", "3,192,000"]);
    let chart = sandbox.read("s/charts/deliveries.svg");
    assert_has(&chart, &["exponent 2.01", "Required: ≤ 1,000,000", "Crosses", "Players, log scale"]);
}

#[test]
fn a_sweep_in_progress_is_reported_as_far_as_it_has_come() {
    let sandbox = Sandbox::new();
    let sweep = "sweep small.ron --vary players.count=50,100,200,400 --out s";
    sandbox.ok(&format!("{sweep} --shard 1/2"));
    // A sweep that is still going has written no tables.
    ["s/runs.csv", "s/points.csv"].iter().for_each(|file| fs::remove_file(sandbox.path(file)).unwrap());
    sandbox.ok("report s");
    assert_has(&page(&sandbox, "s"), &["2 of 4 runs are still to do", "So far", "<svg"]);
    fs::remove_dir_all(sandbox.path("s/runs")).unwrap();
    sandbox.ok("report s");
    assert_has(&page(&sandbox, "s"), &["No run has finished yet"]);
    sandbox.ok(sweep);
    assert!(!page(&sandbox, "s").contains("still to do"));
}

#[test]
fn a_comparison_names_the_leaderboards_winner_and_holds_a_replay_of_each_policy() {
    let sandbox = Sandbox::new();
    let crowd = "--set mobility=Hotspots(count:1,share:0.9,spread_m:40) --set time.duration_s=20";
    let flags = format!("{ZONED} {crowd} --set hardware.server.up_mbps=12 --policies Static,KdTree");
    assert_has(&sandbox.ok(&format!("compare small.ron {flags} --seeds 2 --out c")), &["c/report.html"]);
    let (html, board) = (page(&sandbox, "c"), sandbox.table("c/leaderboard.csv"));
    let overload = format!("data-value=\"{}\"", board[1]["overloaded_share"]);
    let winner = format!("{} does best", board[0]["policy"]);
    assert_has(&html, &[&winner, &overload, "data-label=\"Static\"", "data-label=\"KdTree\""]);
    assert_has(&sandbox.read("c/charts/pareto-handoffs_chosen.svg"), &["KdTree", "On the Pareto front"]);
}

#[test]
fn a_check_rings_its_regressions_and_no_others() {
    let sandbox = Sandbox::new();
    let sweep = "sweep small.ron --vary players.count=100,200 --seeds 3";
    sandbox.ok(&format!("{sweep} --out old"));
    sandbox.ok(&format!("{sweep} --out new"));
    sandbox.ok("check new --baseline old");
    assert_has(&page(&sandbox, "new"), &["The check passed", "Baseline"]);
    assert!(!page(&sandbox, "new").contains("Failed the check"));
    sandbox.ok(&format!("{sweep} --set hardware.server.latency_ms=40 --out new"));
    sandbox.exits(1, "check new --baseline old");
    assert_has(&page(&sandbox, "new"), &["The check failed"]);
    assert_has(&sandbox.read("new/charts/delay_p99_ms.svg"), &["Baseline", "Failed the check"]);
    assert!(!sandbox.read("new/charts/host_out_bytes_per_s.svg").contains("Failed the check"));
}

#[test]
fn a_capacity_search_shows_its_answer() {
    let sandbox = Sandbox::new();
    sandbox.ok("capacity small.ron --set hardware.server.up_mbps=2 --require utilisation_peak<=1 --out c");
    let players = sandbox.json("c/capacity.json")["players"].to_string();
    assert_has(&page(&sandbox, "c"), &[&format!("<dd>{players}</dd>"), "<dd>server uplink</dd>"]);
}

#[test]
fn users_text_stays_text_in_pages_and_charts() {
    let sandbox = Sandbox::new();
    let text = r#""x<q>\"'&</script>{{7*7}}\u{1}""#;
    let steps = format!(r#"[(label: {text}, set: {{}}), (label: "b", set: {{}})]"#);
    let experiment = |axes: &str| format!(r#"(name: {text}, scenario: "small.ron", vary: [{axes}])"#);
    let named = format!("Variants(name: {text}, variants: {steps})");
    sandbox.write("rows.ron", &experiment(&named));
    sandbox.write(
        "curves.ron",
        &experiment(&format!(r#"{named}, Values(key: "players.count", values: [50, 100])"#)),
    );
    sandbox.write(
        "policies.ron",
        &experiment(&format!(r#"{named}, Variants(name: "policy", variants: {steps})"#)),
    );
    sandbox.ok(&format!("run small.ron --set name={text} --out run"));
    sandbox.ok("report run");
    sandbox.ok("sweep rows.ron --out rows");
    sandbox.ok("sweep curves.ron --out curves");
    sandbox.ok("sweep curves.ron --out check");
    sandbox.ok("check check --baseline curves");
    sandbox.ok(&format!("compare policies.ron {ZONED} --out comparison"));
    for folder in ["run", "rows", "curves", "check", "comparison"] {
        let html = page(&sandbox, folder);
        assert_has(&html, &["x&lt;q&gt;&quot;&#x27;&amp;&lt;/script&gt;{{7*7}}"]);
        assert_eq!(html.matches("<script").count(), html.matches("</script>").count());
        assert!(!html.contains("<q>"), "{folder}");
        for chart in charts(&sandbox, folder) {
            let svg = sandbox.read(&format!("{folder}/charts/{chart}"));
            assert!(!svg.contains("<q>") && !svg.contains('\u{1}'), "{folder}: {chart}");
        }
    }
    assert_has(&sandbox.read("curves/charts/delay_p99_ms.svg"), &["x&lt;q&gt;"]);
}

#[test]
fn an_incomplete_damaged_or_newer_folder_is_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.exits(2, "report absent"), &["absent is not a folder"]);
    assert_has(&sandbox.exits(2, "report ."), &["holds no results"]);
    sandbox.ok("run small.ron --out r");
    sandbox.ok("sweep small.ron --vary players.count=50,100 --out s");
    sandbox.ok("check s --baseline b --accept");
    let refusal = |file: &str, damage: &dyn Fn(&str) -> String| {
        let whole = sandbox.read(file);
        sandbox.write(file, &damage(&whole));
        let said = sandbox.exits(2, &format!("report {}", &file[..1]));
        sandbox.write(file, &whole);
        assert_has(&said, &[file]);
        said
    };
    for file in ["r/summary.json", "r/replay.json", "s/experiment.json", "s/check.json"] {
        assert_has(&refusal(file, &|_| r#"{"format": 2}"#.into()), &["use a newer hexpeer"]);
        refusal(file, &|text| text[..text.len() / 2].into());
    }
    let cut = |text: &str| text.split_inclusive('\n').take(8).collect();
    assert_has(&refusal("r/ticks.csv", &cut), &["has 7 ticks, but summary.json has 20"]);
    fs::remove_file(sandbox.path("r/replay.json")).unwrap();
    sandbox.ok("report r");
    assert_has(&page(&sandbox, "r"), &["no replay.json"]);
    fs::remove_file(sandbox.path("r/summary.json")).unwrap();
    assert_has(&sandbox.exits(2, "report r"), &["still going, was interrupted or failed"]);
}
