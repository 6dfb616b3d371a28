//! `hexpeer sweep --sample`

use crate::cli::sandbox::Sandbox;

#[test]
fn a_sample_finds_each_settings_share_of_a_sum() {
    // A tick's time is tick_us + 100 × client_us and a constant, so the variances are as 3² to 1², and none.
    let (sandbox, cost) = (Sandbox::new(), "--vary network.forwarding.cost");
    let said = sandbox.ok(&format!(
        "sweep small.ron --set network.forwarding=Loop --set time.duration_s=0.3 --sample 64 {cost}.client_us=0..10 \
         {cost}.tick_us=0..3000 --vary hardware.server.latency_ms=1..100:log --require server_tick_ms_mean<=9 --out out"
    ));
    assert!(said.contains("variance of server_tick_ms_mean"), "{said}");
    let mut rows = sandbox.table("out/sensitivity.csv");
    rows.retain(|row| row["metric"] == "server_tick_ms_mean");
    assert_eq!((rows.len(), sandbox.table("out/runs.csv").len()), (3, 64));
    for (row, (setting, share)) in
        rows.iter().zip([("tick_us", 0.9), ("client_us", 0.1), ("latency_ms", 0.0)])
    {
        assert!(
            row["setting"].ends_with(setting) && (row["total"].parse::<f64>().unwrap() - share).abs() < 0.01,
            "{row:?}"
        );
    }
    assert!(
        sandbox.exits(2, "sweep small.ron --sample 4 --vary players.count=10..20 --out few").contains("8 to")
    );
}
