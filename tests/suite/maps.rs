//! Maps as users bring them, and what runs on them.

mod files;
mod hosting;

use crate::cli::sandbox::Sandbox;

fn moving_ai(rows: &[&str]) -> String {
    format!("type octile\nheight {}\nwidth {}\nmap\n{}\n", rows.len(), rows[0].len(), rows.join("\n"))
}

/// A sandbox whose map.ron runs for a second on these rows, 10 m to a tile.
fn on_map(rows: &[&str], settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("level.map", &moving_ai(rows));
    let world = r#"world: (map: MovingAi(path: "level.map", metres_per_tile: 10), cell_radius_m: 10)"#;
    sandbox.write(
        "map.ron",
        &format!("(time: (duration_s: 1, tick_hz: 1), {world}, architecture: ClientServer(), {settings})"),
    );
    sandbox
}

fn metric(sandbox: &Sandbox, arguments: &str, name: &str) -> f64 {
    sandbox.ok(&format!("run {arguments} --out out --overwrite"));
    sandbox.json("out/summary.json")["metrics"][name].as_f64().unwrap()
}

#[test]
fn a_wall_hides_and_water_does_not() {
    let sandbox =
        on_map(&[".W.@.", "....."], r#"mobility: Trace(path: "t.csv"), interest: Visible(radius_m: 45)"#);
    sandbox.write("t.csv", "time,id,x,y\n0,a,5,5\n0,b,25,5\n0,c,45,5\n9,a,5,5\n9,b,25,5\n9,c,45,5\n");
    assert_eq!(metric(&sandbox, "map.ron", "deliveries"), 2.0);
    assert_eq!(metric(&sandbox, "map.ron --set interest=Radius", "needless_share"), 4.0 / 6.0);
    assert!(!sandbox.ok("run map.ron --positions p.csv").contains("through walls"));
    assert_eq!(sandbox.table("p.csv")[2]["x"].parse(), Ok(45.0));
}

#[test]
fn a_flipped_trace_is_replayed_with_a_warning() {
    let sandbox = on_map(&["...", "@@@"], r#"mobility: Trace(path: "t.csv")"#);
    sandbox.write("t.csv", "time,id,x,y\n0,a,5,15\n9,a,25,12\n");
    let said = sandbox.ok("run map.ron --positions p.csv");
    assert!(said.contains("runs through walls") && said.contains("with y flipped, 0%"), "{said}");
    assert_eq!(sandbox.table("p.csv")[0]["y"].parse(), Ok(15.0));
    sandbox.write("t.csv", "time,id,x,y\n0,a,5,-5\n9,a,25,-2\n");
    assert!(sandbox.exits(2, "run map.ron").contains("is an axis flipped"));
}

#[test]
fn pockets_stay_empty_and_islands_keep_their_players() {
    let rows = ["......@....@.", "......@....@@", "......@....@@", "......@....@@"];
    let sandbox = on_map(&rows, "players: (count: 1000), mobility: RandomWaypoint()");
    let said = sandbox.ok("run map.ron --set time.duration_s=30 --positions p.csv");
    assert!(said.contains("closed-off pockets") && said.contains("2 parts"), "{said}");
    let mut sides = std::collections::BTreeMap::new();
    for row in sandbox.table("p.csv") {
        let x: f64 = row["x"].parse().unwrap();
        assert!(x < 110.0 && *sides.entry(row["id"].clone()).or_insert(x < 60.0) == (x < 60.0));
    }
    assert!((560..640).contains(&sides.values().filter(|&&is_west| is_west).count()));
}

#[test]
fn a_place_in_a_wall_is_refused_by_name_with_one_that_will_do() {
    for (settings, field) in [
        ("mobility: Hotspots(at: [(0.1, 0.5), (0.5, 0.5)])", "mobility.at.1"),
        ("mobility: Mixed(parts: [(model: Teleport(at: [(0.5, 0.5)]))])", "mobility.parts.0.model.at.0"),
        ("events: [Gather()]", "events.0.at"),
    ] {
        let said = on_map(&["....", "..@.", "...."], settings).exits(2, "run map.ron");
        assert!([field, "inside a wall", "(0.6250, 0.1667)"].iter().all(|it| said.contains(it)), "{said}");
    }
}

#[test]
fn settings_that_do_not_fit_the_map_are_refused() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        ("small.ron --set architecture=SectorNodes(sector_side_m:50)", "needs a world.map"),
        ("small.ron --set world.portals=[()]", "need a world.map"),
        ("town --set architecture.dungeon=()", "needs world.map: Joined"),
        ("town --set interest=Triangles(area_m2:0.01)", "make them larger"),
        ("dungeon --set interest.radius_m=200", "would reach from one map into the next"),
        (
            "dungeon --set world.portals=[(to:(map:1,at:(0,0)))]",
            "world.portals.0.to.at: is (0, 0), inside a wall",
        ),
    ] {
        let said = sandbox.exits(2, &format!("run {arguments}"));
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_run_on_a_map_repeats_on_any_threads_and_draws_its_walls() {
    let sandbox = Sandbox::new();
    let run = |threads: u32, scenario: &str| {
        let short = "--set time=(duration_s:3,tick_hz:1) --set players.count=5000";
        sandbox.ok(&format!("run {scenario} {short} --threads {threads} --out {threads}"));
        sandbox.read(&format!("{threads}/summary.json"))
    };
    assert_eq!(run(1, "dungeon"), run(3, "1/scenario.ron"));
    assert!(sandbox.json("1/replay.json")["obstacles"].as_array().unwrap().len() > 100);
}
