//! Traces as people publish them. Each is one known walk, written another way.

use super::*;

const TIMES_S: [f64; 4] = [0.0, 2.0, 4.0, 6.0];
const NAMES: [&str; 2] = ["ann", "bob"];

/// Where a player is. Both walk at 2.5 m/s.
fn place_m(player: usize, time_s: f64) -> [f64; 2] {
    [10.0 * player as f64 + 1.5 * time_s, 30.0 * player as f64 + 2.0 * time_s]
}

/// The walk's rows below `head`, each made from the time, the name, x and y.
fn walk(head: &str, mut row: impl FnMut(f64, &str, f64, f64) -> String) -> String {
    let mut text = format!("{head}\n");
    for (time_s, player) in TIMES_S.into_iter().flat_map(|time_s| [(time_s, 0), (time_s, 1)]) {
        let [x, y] = place_m(player, time_s);
        text += &(row(time_s, NAMES[player], x, y) + "\n");
    }
    text
}

fn plain(head: &str) -> String {
    walk(head, |t, id, x, y| format!("{t},{id},{x},{y}"))
}

#[track_caller]
fn assert_walk(read: Result<Trace, FileError>) {
    let read = read.unwrap();
    assert_eq!((read.tracks.len(), &read.warnings[..]), (2, &[][..]));
    for player in 0..2 {
        let expected = TIMES_S.map(|time_s| [time_s, place_m(player, time_s)[0], place_m(player, time_s)[1]]);
        let path = path_of(&read, player);
        let is_near =
            path.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-5);
        assert!(path.len() == 4 && is_near, "{path:?} from {:?}", read.columns);
    }
}

#[test]
fn a_time_is_in_the_unit_that_the_file_states() {
    for (head, scale, start) in [
        ("t_ms,id,x,y", 1e3, 0.0),
        ("timeMicros,id,x,y", 1e6, 0.0),
        ("Time (min),id,x,y", 1.0 / 60.0, 0.0),
        ("ms_since_start,id,x,y", 1e3, 0.0),
        ("# time in milliseconds\ntime,id,x,y", 1e3, 0.0),
        ("time,id,x,y\nms,,m,m", 1e3, 0.0),
        ("timestamp,id,x,y", 1e3, 1.7e12),
        ("created,id,x,y", 1.0, 1.7e9),
        ("# recorded at 25 fps\nframe,id,x,y", 25.0, 0.0),
        ("# tickrate: 64\ntick,id,x,y", 64.0, 640.0),
    ] {
        assert_walk(trace(
            walk(head, |t, id, x, y| format!("{},{id},{x},{y}", start + t * scale)),
            "Table()",
        ));
    }
    assert_walk(trace(
        walk("time,id,x,y", |t, id, x, y| format!("{}ms,{id},{x} m,{y} m", t * 1e3)),
        "Table()",
    ));
}

#[test]
fn steps_of_unknown_length_are_refused_until_a_setting_gives_it() {
    for head in ["tick,id,x,y", "Frame No,id,x,y", "time [ticks],id,x,y", "# 20 fps\ntime,id,x,y"] {
        let text = walk(head, |t, id, x, y| format!("{},{id},{x},{y}", t * 20.0));
        assert!(trace(&text, "Table()").unwrap_err().cause.contains("`seconds_per_unit`"), "{head}");
        assert_walk(trace(text, "Table(seconds_per_unit: 0.05)"));
    }
    assert_refused(trace("time,x,y\n45304.5,0,0\n", "Table()"), 2, "86400");
    assert_refused(trace("time,x,y\n1.718E+12,0,0\n", "Table()"), 2, "lost digits");
}

#[test]
fn a_length_is_in_the_unit_that_the_file_states() {
    for (head, scale) in [
        ("time,id,x/cm,y/cm", 100.0),
        ("time,id,pos_x_mm,pos_y_mm", 1e3),
        ("time,id,X [ft],Y [ft]", 1.0 / 0.3048),
        ("time,id,x (km),y", 1e-3),
        ("time,id,x,y\n[s],[-],[cm],[cm]", 100.0),
        ("# positions in cm, speeds in m/s\ntime,id,x,y", 100.0),
    ] {
        assert_walk(trace(
            walk(head, |t, id, x, y| format!("{t},{id},{},{}", x * scale, y * scale)),
            "Table()",
        ));
    }
    assert_refused(trace(plain("time,id,x_px,y_px"), "Table()"), 1, "`metres_per_unit`");
    assert_refused(trace(plain("time,id,x,y\ns,,rods,rods"), "Table()"), 1, "`metres_per_unit`");
}

#[test]
fn a_setting_stands_against_what_the_file_says() {
    assert_walk(trace(plain("t_ms,id,x_cm,y_cm"), "Table(seconds_per_unit: 1, metres_per_unit: 1)"));
    assert_walk(trace(plain("time,id,lon,lat"), "Table(metres_per_unit: 1)"));
    let flat_y = walk("time,id,x,y,z", |t, id, x, z| format!("{t},{id},{x},1,{z}"));
    assert_eq!(trace(flat_y, r#"Table(y: "y")"#).unwrap().size_m[1], 0.0);
}

#[test]
fn degrees_are_flattened() {
    // At 60° north a degree of latitude is 111,195 m, and one of longitude half of that.
    let rows = "0,59.999,179.999\n50,60.001,-179.999\n";
    for (head, format) in [
        ("time,lat,lon", "Table()"),
        ("time,Latitude (°),Longitude (°)", "Table()"),
        ("time,lat,lng", r#"Table(x: "lat", y: "lng")"#),
    ] {
        let size_m = trace(format!("{head}\n{rows}"), format).unwrap().size_m;
        assert_eq!(size_m.map(f64::round), [111.0, 222.0], "{head}");
    }
    let unnamed = "time,x,y\n0,10.000,59.999\n50,10.002,60.001\n";
    assert_refused(trace(unnamed, "Table()"), 0, "`degrees`");
    assert_eq!(trace(unnamed, "Table(degrees: true)").unwrap().size_m.map(f64::round), [111.0, 222.0]);
    assert_refused(trace("time,lat,lon\n0,20,0\n9,60,0\n", "Table()"), 0, "too many degrees");
}

#[test]
fn the_flatter_of_y_and_z_is_the_height() {
    assert_walk(trace(
        walk("time,id,x,y,z", |t, id, x, z| format!("{t},{id},{x},{},{z}", 64.0 + t / 9.0)),
        "Table()",
    ));
    assert_walk(trace(
        walk("time,id,x,y,z", |t, id, x, y| format!("{t},{id},{x},{y},{}", t / 9.0)),
        "Table()",
    ));
    assert_walk(trace(plain("time,id,x,z"), "Table()"));
    let steep = walk("time,id,x,y,z", |t, id, x, z| format!("{t},{id},{x},{},{z}", z / 2.0));
    assert_refused(trace(&steep, "Table()"), 1, "height");
    assert_walk(trace(steep, r#"Table(y: "z")"#));
}

#[test]
fn a_position_may_fill_one_cell() {
    for cell in
        ["\"(X, Y)\"", "(X, Y)", "\"[X,Y,0]\"", "\"Vector3(X, 1.8, Y)\"", "X Y", "POINT(X Y)", "x=X y=Y z=3"]
    {
        let row = |t, id: &str, x: f64, y: f64| {
            format!("{t},{id},{}", cell.replace('X', &x.to_string()).replace('Y', &y.to_string()))
        };
        assert_walk(trace(walk("time,id,position", row), "Table()"));
    }
    let two = walk("time,id,here,aim", |t, id, x, y| format!("{t},{id},({x} {y}),(1 0)"));
    assert_refused(trace(&two, "Table()"), 1, "`position`");
    assert_walk(trace(two, r#"Table(position: "here")"#));
}

#[test]
fn the_players_are_found_under_other_names_and_beside_row_numbers() {
    for name in ["player", "User ID", "avatar_name", "steamId", "name"] {
        assert_walk(trace(plain(&format!("time,{name},x,y")), "Table()"));
        let mut number = 0;
        let numbered = walk(&format!("id,time,{name},x,y"), |t, id, x, y| {
            number += 1;
            format!("{number},{t},{id},{x},{y}")
        });
        assert_walk(trace(numbered, "Table()"));
    }
    assert_walk(trace(
        walk("time,player_id,player_name,x,y", |t, id, x, y| format!("{t},{id}7,{id},{x},{y}")),
        "Table()",
    ));
    assert_refused(
        trace(walk("time,player,hero,x,y", |t, id, x, y| format!("{t},{id},elf,{x},{y}")), "Table()"),
        1,
        "set `id`",
    );
    assert_refused(trace(plain("time,who,x,y"), "Table()"), 1, "\"who\" may be");
    assert_refused(trace("id,time,x,y\n1,0,0,0\n2,1,1,1\n3,2,2,2\n", "Table()"), 1, "one sample");
}

#[test]
fn ids_that_a_spreadsheet_rounded_are_refused() {
    let with =
        |id: &'static str| walk("time,id,nick,x,y", move |t, name, x, y| format!("{t},{id},{name},{x},{y}"));
    assert_refused(trace(with("7.65612E+16"), "Table()"), 2, "lost digits");
    assert_refused(trace(with("76561198012345600"), "Table()"), 0, "15 digits");
    assert_walk(trace(with("7.65612E+16"), r#"Table(id: "nick")"#));
}

#[test]
fn a_name_is_one_player_however_its_accents_are_encoded() {
    let row =
        |t: f64, id: &str, x, y| format!("{t},{id}{},{x},{y}", if t < 3.0 { "\u{e9}" } else { "e\u{301}" });
    assert_walk(trace(walk("time,id,x,y", row), "Table()"));
}

#[test]
fn ids_that_differ_only_in_case_are_asked_about() {
    let text = plain("time,id,x,y").replace("6,ann", "6,ANN");
    assert_refused(trace(&text, "Table()"), 0, "`ids_ignore_case`");
    assert_walk(trace(&text, "Table(ids_ignore_case: true)"));
    assert_eq!(trace(text, "Table(ids_ignore_case: false)").unwrap().names.len(), 3);
    assert_walk(trace(plain("time,id,x,y").replace("ann", "BOB"), "Table()"));
}

#[test]
fn rounds_whose_clock_restarts_are_not_shuffled_together() {
    let rounds = |name: &str, late_s: f64| {
        walk(&format!("{name},time,id,x,y"), |t, id, x, y| format!("1,{t},{id},{x},{y}"))
            + &walk("", |t, id, x, y| format!("2,{},{id},{},{y}", t + late_s, x + 90.0))
    };
    assert_refused(trace(rounds("round", 0.5), "Table()"), 1, "column \"round\"");
    assert_refused(trace(rounds("part", 0.5), "Table()"), 11, "restarts");
    assert_refused(trace(rounds("part", 0.0), "Table()"), 11, "restarts");
    assert_walk(trace(rounds("part", 0.5), r#"Table(only: {"part": "1"})"#));
    assert_eq!(trace(rounds("round", 0.5), "Table(one_clock: true)").unwrap().samples.len(), 16);
    assert_eq!(trace(rounds("round", 7.0), "Table()").unwrap().span_s(), 13.0);
}

#[test]
fn rows_in_any_order_are_no_rounds() {
    use rand::{SeedableRng, seq::SliceRandom};
    let text = plain("time,id,x,y");
    let mut rows: Vec<_> = text.lines().skip(1).collect();
    for seed in 0..200 {
        rows.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(seed));
        assert_walk(trace(format!("time,id,x,y\n{}", rows.join("\n")), "Table()"));
    }
}

#[test]
fn a_long_silence_is_refused_until_a_setting_says_whether_it_is_a_logout() {
    let text = plain("time,id,x,y") + "3600,ann,0,0\n3602,ann,3,4\n";
    assert_refused(trace(&text, "Table()"), 0, "`logout_gap_s`");
    assert_eq!(trace(&text, "Table(logout_gap_s: 60)").unwrap().tracks.len(), 3);
    assert_eq!(trace(text, "Table(logout_gap_s: 4000)").unwrap().tracks.len(), 2);
}

#[test]
fn json_of_any_usual_shape_is_a_table() {
    let record = |t, id: &str, x, y| format!(r#"{{"time": {t}, "id": "{id}", "x": {x}, "y": {y}}}"#);
    let list = walk("", record).trim().replace('\n', ",\n");
    let samples =
        |player| TIMES_S.map(|t| format!(r#"{{"t": {t}, "pos": {:?}}}"#, place_m(player, t))).join(",");
    let frame = |t: f64| {
        let players = [0, 1].map(|it| format!(r#"{{"name": "{}", "at": {:?}}}"#, NAMES[it], place_m(it, t)));
        format!(r#"{{"time": {t}, "players": [{}]}}"#, players.join(","))
    };
    for text in [
        walk("", record),
        format!("[{list}]"),
        format!(r#"{{"map": "dust", "meta": {{"version": 2}}, "rows": [{list}]}}"#),
        walk("", |t, id, x, y| {
            format!(
                r#"{{"player": {{"id": "{id}"}}, "position": {{"y": {y}, "x": {x}}}, "t_ms": {}}}"#,
                t * 1e3
            )
        }),
        format!(r#"{{"ann": [{}], "bob": [{}]}}"#, samples(0), samples(1)),
        TIMES_S.map(frame).join("\n"),
    ] {
        assert_walk(trace(text, "Table()"));
    }
    assert_refused(
        trace(format!("[{}]", list.replacen("\"x\": 3", "\"x\": true", 1)), "Table()"),
        3,
        "\"true\"",
    );
    assert_refused(trace(format!("[{list}"), "Table()"), 8, "not valid JSON");
    let long_ids = "{\"time\":0,\"id\":76561198000000001,\"x\":0,\"y\":0}\n{\"time\":0,\"id\":76561198000000002,\"x\":1,\"y\":0}";
    assert_eq!(trace(long_ids, "Table()").unwrap().names, ["76561198000000001", "76561198000000002"]);
}

#[test]
fn a_folder_has_a_file_for_each_player() {
    let rows =
        |player, row: fn(f64, [f64; 2]) -> String| TIMES_S.map(|t| row(t, place_m(player, t))).join("\n");
    let ann = format!("time,x,y\n{}", rows(0, |t, [x, y]| format!("{t},{x},{y}")));
    let bob = format!("Y;X;Time\n{}", rows(1, |t, [x, y]| format!("{y};{x};{t}")));
    let read = |bob: &str| {
        let files = [("ann.csv", &ann[..]), ("bob.txt", bob), ("README.md", "Two walkers"), (".hidden", "")];
        in_folder(&files, |path| internal::read_trace(path, &settings("Table()")))
    };
    assert_eq!(read(&bob).unwrap().names, NAMES);
    assert_walk(read(&bob));
    let error = read(&bob.replace("34;13", "34;far")).unwrap_err();
    assert!(error.path.ends_with("bob.txt") && error.line == Some(3), "{error}");
    assert_refused(read(&bob.replace("Time", "Time (ms)")), 1, "same columns and units");
}

#[test]
fn a_layout_that_is_not_read_is_named() {
    assert_refused(trace("<?xml version=\"1.0\"?>\n<fcd-export>\n</fcd-export>\n", "Table()"), 0, "XML");
    for head in ["x1,y1,x2,y2", "ax,ay,bx,by", "x,y,x,y"] {
        assert_refused(
            trace(format!("time,{head}\n0,1,2,3,4\n"), "Table()"),
            1,
            "pair of columns for each player",
        );
    }
    assert_refused(trace("0,a,1,1\ntime,id,x,y\n1,a,2,2\n", "Table()"), 1, "above the header");
}
