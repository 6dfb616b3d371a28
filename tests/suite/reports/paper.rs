//! Differences, figures and tables for a paper.

use super::{assert_has, page};
use crate::cli::sandbox::Sandbox;

const DELAYS_MS: [[f64; 5]; 3] =
    [[12.1, 11.4, 13.0, 12.6, 11.9], [12.9, 12.0, 13.1, 13.6, 12.2], [22.2, 21.3, 23.05, 22.6, 21.95]];

/// A sweep of three designs, whose mean delays have been replaced by a fixed table.
fn fixed() -> Sandbox {
    let (sandbox, sweep) =
        (Sandbox::new(), "sweep small.ron --vary architecture=ClientServer,Zoned,Hybrid --seeds 5 --out s");
    sandbox.ok(sweep);
    for (run, delay_ms) in sandbox.table("s/runs.csv").iter().zip(DELAYS_MS.as_flattened()) {
        let file = format!("s/runs/{}/summary.json", run["run"]);
        let mut summary = sandbox.json(&file);
        summary["metrics"]["delay_mean_ms"] = (*delay_ms).into();
        sandbox.write(&file, &serde_json::to_string_pretty(&summary).unwrap());
    }
    sandbox.ok(sweep);
    sandbox
}

#[test]
fn differences_match_scipys_ttest_rel() {
    let sandbox = fixed();
    let mut rows = sandbox.table("s/differences.csv");
    let equal = rows.iter().find(|row| row["metric"] == "updates").unwrap();
    assert_eq!([&equal["difference"], &equal["p"]], ["0", ""]);
    rows.retain(|row| row["metric"] == "delay_mean_ms");
    let pairs: Vec<_> = rows
        .iter()
        .map(|row| format!("{} {} {}", row["architecture"], row["against"], row["same_players"]))
        .collect();
    assert_eq!(pairs, ["Zoned ClientServer true", "Hybrid ClientServer true", "Hybrid Zoned true"]);
    // Zoned's is the largest p of the three, and Hybrid's against ClientServer the least.
    let known = [
        [
            0.56,
            0.10717550703401313,
            1.0128244929659864,
            -0.08598472609785934,
            0.02644873063917489,
            0.02644873063917489,
        ],
        [
            10.02,
            9.925846165582579,
            10.11415383441742,
            9.885683195405752,
            7.87123507034391e-10,
            3.0 * 7.87123507034391e-10,
        ],
    ];
    for (row, known) in rows.iter().zip(known) {
        for (column, known) in
            ["difference", "low", "high", "low_corrected", "p", "p_holm"].into_iter().zip(known)
        {
            assert!((row[column].parse::<f64>().unwrap() / known - 1.0).abs() < 1e-7, "{column} of {row:?}");
        }
    }
    assert_has(&page(&sandbox, "s"), &["Differences along architecture", "Hybrid less ClientServer"]);
    let said = sandbox.ok("plot s --x architecture --y delay_mean_ms --against Zoned --out t.md");
    assert_has(
        &said,
        &["ClientServer less Zoned is −0.56 ± 0.646 ms (p = 0.0264, significant at 5%)", "3 comparisons"],
    );
    assert_has(&sandbox.read("t.md"), &["| ClientServer | −0.56 [−1.21; 0.09], p = 0.0264 |"]);
}

#[test]
fn a_plot_draws_any_axis_in_four_formats_and_spares_the_users_files() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "sweep small.ron --vary players.count=50,100 --vary interest.radius_m=20,40,80 --seeds 2 --out s",
    );
    assert_has(&page(&sandbox, "s"), &["by interest.radius_m"]);
    let plot = "plot s --x interest.radius_m --y updates --by players.count";
    for kind in ["svg", "pdf", "tex", "md", "pdf"] {
        sandbox.ok(&format!("{plot} --x-label 50%_of_$x&y --out figures/f.{kind}"));
    }
    assert_has(&sandbox.read("figures/f.svg"), &["width=\"85.0mm", "100 players", "50%_of_$x&amp;y"]);
    assert_has(&sandbox.read("figures/f.tex"), &[r"50\%\_of\_\$x\&y &", r"80 & 1,000 & 2,000 \\"]);
    assert_has(&sandbox.read("figures/f.md"), &["| 20 | 1,000 | 2,000 |", "Means over 2 seeds"]);
    let pdf = String::from_utf8_lossy(&std::fs::read(sandbox.path("figures/f.pdf")).unwrap()).into_owned();
    assert!(
        pdf.starts_with("%PDF")
            && pdf.contains("DejaVuSansCondensed")
            && pdf.contains("/FontFile")
            && !pdf.contains("/Subtype /Image")
    );
    sandbox.ok(&format!("{plot} --where players.count=1e2 --out one.md"));
    assert_has(&sandbox.read("one.md"), &["| 20 | 2,000 |"]);

    sandbox.write("paper.tex", "mine");
    for (arguments, cause) in [
        (format!("{plot} --out paper.tex"), "did not write"),
        (format!("{plot} --out f.png"), "must end in"),
        (format!("{plot} --where players.count=7 --out f.svg"), "50, 100"),
        ("plot s --x seed --y updates --out f.svg".into(), "which varies players.count, interest.radius_m"),
        ("plot s --x players.count --y loss_share --y-scale log --out f.svg".into(), "logarithmic"),
        ("plot s --x players.count --y server_tick_hz_mean --out f.svg".into(), "no value"),
    ] {
        assert_has(&sandbox.exits(2, &arguments), &[cause]);
    }
    assert_eq!(sandbox.read("paper.tex"), "mine");
}

#[test]
fn no_interval_leaves_its_metrics_range_and_a_crossing_has_one() {
    let sandbox = Sandbox::new();
    let tight = "--set hardware.server=(up_mbps:3,buffer_bytes:3000) --vary players.count=40..120:20 --require loss_share<=0.05";
    sandbox.ok(&format!("sweep small.ron {tight} --seeds 2 --out s"));
    let points = sandbox.table("s/points.csv");
    let column = |name: &str| points.iter().map(|point| point[name].parse().unwrap()).collect::<Vec<f64>>();
    assert!(
        column("loss_share")
            .iter()
            .zip(column("loss_share_low"))
            .any(|(mean, low)| *mean > 0.0 && low == 0.0)
    );
    assert!(column("served_share_high").iter().all(|high| *high <= 1.0));
    assert_has(&page(&sandbox, "s"), &["allowing for the seeds, the limit lies", "somewhere along its bar"]);
}

#[test]
fn a_capacity_page_judges_by_the_worst_seed_throughout() {
    let sandbox = Sandbox::new();
    sandbox.ok("capacity small.ron --require deliveries<=5000 --seeds 3 --out c");
    let (html, capacity) = (page(&sandbox, "c"), sandbox.json("c/capacity.json"));
    for trial in capacity["trials"].as_array().unwrap() {
        let runs = sandbox
            .table("c/runs.csv")
            .into_iter()
            .filter(|run| run["players.count"].parse().ok() == trial["players"].as_u64());
        let worst = runs.map(|run| run["deliveries"].parse::<f64>().unwrap()).fold(0.0, f64::max);
        assert_eq!(trial["broken"][0][1].as_f64(), (worst > 5000.0).then_some(worst));
        assert_has(&html, &[&format!("data-value=\"{worst:.1}\"")]);
    }
}
