//! `hexpeer verify`

use crate::cli::sandbox::Sandbox;

#[test]
fn it_passes_a_scenario_on_which_the_networks_agree_and_its_folder_reruns() {
    let sandbox = Sandbox::new();
    let said = sandbox.exits(0, "verify small.ron --set time.warmup_s=0.5 --seeds 3 --out out");
    assert!(said.contains("The networks agree") && said.contains("delay_p99_ms"), "{said}");
    let json = sandbox.json("out/verify.json");
    assert_eq!((&json["agrees"], &json["seeds"]), (&true.into(), &3.into()));
    let runs = sandbox.table("out/runs.csv");
    assert!((0..3).all(|seed| runs[seed]["world_hash"] == runs[3 + seed]["world_hash"]));
    let mean = |runs: &[std::collections::BTreeMap<String, String>]| {
        runs.iter().map(|run| run["delay_mean_ms"].parse::<f64>().unwrap()).sum::<f64>() / 3.0
    };
    let (fast, packets, delay) = (mean(&runs[..3]), mean(&runs[3..]), &json["metrics"]["delay_mean_ms"]);
    for (field, value) in [("fast", fast), ("packets", packets), ("error", fast / packets - 1.0)] {
        assert!((delay[field].as_f64().unwrap() - value).abs() < 1e-6, "{field}: {delay}");
    }
    assert!(sandbox.read("out/report.html").contains("Side by side"));
    assert!(
        sandbox.json(&format!("out/runs/{}/timing.json", runs[3]["run"]))["packets"].as_u64().unwrap() > 5000
    );
    sandbox.exits(0, "sweep out --out again");
    assert_eq!(sandbox.read("again/verify.json"), sandbox.read("out/verify.json"));
}

#[test]
fn it_fails_on_what_the_fast_network_leaves_out() {
    let sandbox = Sandbox::new();
    let nagle = "--set network.model=Packets --set network.transport=Tcp(nagle:true)";
    let said = sandbox.exits(1, &format!("verify small.ron {nagle} --seeds 2 --out out"));
    assert!(said.contains("DISAGREE on delay_mean_ms"), "{said}");
    assert_eq!(sandbox.json("out/verify.json")["agrees"], false);
}

#[test]
fn it_says_first_that_a_run_will_be_long_and_knows_its_memory() {
    let sandbox = Sandbox::new();
    let said =
        sandbox.exits(0, "verify small.ron --set players.count=2k --set time.duration_s=100000 --dry-run");
    assert!(said.contains("will take about") && said.contains("try --set time.duration_s="), "{said}");
    let crowd = "--set players.count=3k --set interest=Everyone --set hardware.server.up_mbps=1e6 --set network.cpu.copy_us=0";
    sandbox.exits(0, &format!("run small.ron {crowd} --memory 200M --out fast"));
    let said = sandbox.exits(2, &format!("run small.ron {crowd} --memory 200M --set network.model=Packets"));
    assert!(said.contains("network.model") && said.contains("on their way"), "{said}");
}
