//! Population curves.

use super::*;

#[test]
fn the_columns_are_found_in_any_usual_layout() {
    for (text, format) in [
        ("0,5\n60,7\n", "()"),
        ("when,ccu\n160,7\n100,5\n", "()"),
        ("players,when\n5,0\n7,60\n", "()"),
        ("ccu,when\n5,10:00:00\n7,10:01:00\n", "()"),
        ("datetime,ccu\n2021-01-04 17:25:22,5\n2021-01-04 17:26:22,7\n", "()"),
        ("2021-01-04 17:25:22,5\n2021-01-04 17:26:22,7\n", "()"),
        ("Date,Time,Players\n2021-01-04,23:59:30,5\n2021-01-05,00:00:30,7\n", "()"),
        ("Export,2024,12\nrow,Time,Players\n1,0,5\n2,60,7\n", "()"),
        ("minute,Chess,Go\n0,1,5\n1,,7\n", r#"(players: "go", seconds_per_unit: 60)"#),
        ("0 1 5\n60 2 7\n", r#"(header: ["time", "queued", "players"])"#),
        ("Time,online\n1718000000000,5\n1718000060000,7\n", "()"),
        ("id,created_at,player_count\n1,1746000000,5\n2,1746000060,7\n", "()"),
        ("timestamp,datetime,players\n1746000000,2025-04-30 08:00,5\n1746000060,2025-04-30 08:01,7\n", "()"),
        ("time,online,max_players,players_online\n0,1,20,5\n60,1,20,7\n", "()"),
        ("date,hour,minute,users\n2025-05-06,23,59,5\n2025-05-07,0,0,7\n", "()"),
        ("time,players\nmin,count\n3,5\n4,7\n", "()"),
        ("time,players\n0 s,0.005 K\n1 min,7 players\n", "()"),
        ("[[1718000000000, 5], [1718000060000, 7]]", "()"),
        (r#"{"minute": [0, 1], "players": [5, 7]}"#, "()"),
        (r#"{"time": {"0": 0, "1": 60}, "players": {"0": 5, "1": 7}}"#, "()"),
        (r#"{"game": "go", "data": {"2021-01-04T10:00Z": 5, "2021-01-04T10:01Z": 7}}"#, "()"),
        ("0,4\n0,6\n60,7\n", "(duplicates: Mean)"),
    ] {
        assert_eq!(curve(text, format).unwrap().points, [(0.0, 5.0), (60.0, 7.0)], "{text}");
    }
}

#[test]
fn dates_are_found_however_they_are_spread_or_squeezed() {
    for (text, apart_h) in [
        ("date,players\n20240229,5\n20240301,7\n", 24.0),
        ("month,players\n202402,5\n202403,7\n", 29.0 * 24.0),
        ("Month,Players\nMarch 2024,7\nFebruary 2024,5\n", 29.0 * 24.0),
        ("date,players\n45351,5\n45352.5,7\n", 36.0),
        ("Date,Hour,Players\n2025-05-06,23,5\n2025-05-07,1,7\n", 2.0),
        ("date,hour,players\n20250531,23,5\n20250601,1,7\n", 2.0),
        ("date,hour,players\n45808,23,5\n45809,1,7\n", 2.0),
        ("date,players\n-,-\n20240229.0,5\n\"20,240,301\",7\n", 24.0),
        ("date,utc_hour,players\n2025-05-06,23,5\n2025-05-07,1,7\n", 2.0),
        ("day,hour,players\n1,23,5\n2,1,7\n", 2.0),
        ("year,month,day,players\n2024,2,29,5\n2024,3,1,7\n", 24.0),
        ("Datum;Uhrzeit;Spieler\n31.05.2025;23:00;5\n01.06.2025;01:00;7\n", 2.0),
        ("Sat May 31 23:00:00 UTC 2025,5\nSun Jun  1 01:00:00 UTC 2025,7\n", 2.0),
    ] {
        assert_eq!(curve(text, "()").unwrap().points, [(0.0, 5.0), (apart_h * 3600.0, 7.0)], "{text}");
    }
}

#[test]
fn realms_are_summed_or_picked_but_never_mixed() {
    let polls = |head: &str, late_s: u32| {
        let poll =
            |at: u32| format!("oak,{},{}\nelm,{},{}\n", at * 100, 1000 + at * 100, at * 100 + late_s, 50);
        format!("{head},time,players\n{}", (0..4).map(poll).collect::<String>())
    };
    for (head, late_s) in [("realm", 10), ("realm", 0), ("grove", 10)] {
        assert_refused(curve(polls(head, late_s), "()"), 1, "several series");
    }
    let summed = curve(polls("realm", 10), r#"(series: "realm")"#).unwrap().points;
    let expected = |time_s: f64| 1050.0 + time_s.min(300.0);
    assert!(
        summed.len() == 8 && summed.iter().all(|&(at_s, sum)| (sum - expected(at_s)).abs() < 1e-9),
        "{summed:?}"
    );
    assert_eq!(curve(polls("realm", 10), r#"(only: {"realm": "oak"})"#).unwrap().points[3], (300.0, 1300.0));
    assert_eq!(curve(polls("realm", 10), r#"(series: "")"#).unwrap().points[1], (10.0, 50.0));
    assert_refused(curve(polls("realm", 10) + "Total,0,9\n", r#"(series: "realm")"#), 10, "count twice");
    assert_refused(curve("0,90\n10,91\n20,92\n30,93\n1,5\n11,6\n21,7\n31,8\n", "()"), 5, "restarts");
}

#[test]
fn a_realm_adds_nothing_long_before_it_opens() {
    let text = "realm,time,players\na,0,10\na,10,10\na,20,10\na,30,10\nb,20,4\nb,30,6\n";
    assert_eq!(
        curve(text, r#"(series: "realm")"#).unwrap().points,
        [(0.0, 10.0), (10.0, 10.0), (20.0, 14.0), (30.0, 16.0)]
    );
}

#[test]
fn labels_that_follow_the_clock_or_the_count_are_no_series() {
    let row = |day: usize| {
        let (name, players) =
            (["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"][day % 7], if day % 7 > 4 { 900 } else { 100 });
        format!("{},{name},{players},{}\n", day * 86_400, if players > 500 { "busy" } else { "calm" })
    };
    let text = format!("time,weekday,players,load\n{}", (0..28).map(row).collect::<String>());
    assert_eq!(curve(text, "()").unwrap().points.len(), 28);
}

#[test]
fn blanks_and_gaps_are_counted_and_zeros_are_kept() {
    let read = curve("time,players\n0,\n1,5\n2,0\n3,6\n4,n/a\n5,7\n", "()").unwrap();
    assert_eq!(read.points, [(0.0, 5.0), (1.0, 0.0), (2.0, 6.0), (4.0, 7.0)]);
    assert!(read.warnings[0].ends_with("no number of players: 2"), "{:?}", read.warnings);
    assert!(read.warnings[1].ends_with("the longest 2 s): 1"), "{:?}", read.warnings);
}

#[test]
fn grouped_thousands_are_read_or_asked_about() {
    assert_eq!(curve("0;1.500\n1;1.200.000\n", "()").unwrap().points, [(0.0, 1500.0), (1.0, 1.2e6)]);
    let text = "time,players\n0,\"1,500\"\n1,900\n";
    assert_refused(curve(text, "()"), 2, "`decimal_comma`");
    assert_eq!(curve(text, "(decimal_comma: false)").unwrap().points[0].1, 1500.0);
}

#[test]
fn a_faulty_curve_is_refused_with_its_cause() {
    for (text, line, cause) in [
        ("time,Chess,Go\n0,1,5\n1,2,7\n", 1, "set `players`"),
        ("time,online\n0,1\n1,0\n", 1, "only 0 and 1"),
        ("time,Peak Players,Avg Players\n0,9,5\n1,9,7\n", 1, "set `players`"),
        ("date,time,players\n2025-05-06,23,5\n2025-05-07,1,7\n", 1, "starts again"),
        ("date,hour,players\n2025-05-06,23,5\n2025-05-07,n/a,7\n", 3, "from 0 to 24"),
        ("row,players\n1,5\n2,7\n", 1, "set `time`"),
        ("t,created,players\n1,1746000000,5\n2,1746000600,7\n", 1, "\"created\""),
        ("0,1,5\n1,2,7\n", 1, "`header`"),
        ("time,players\nsoon,4\n0,5\n1,6\n", 2, "soon"),
        ("time,players\n0,many\n1,5\n2,6\n", 2, "many"),
        ("0,5\n1,-2\n", 2, "allowed: 0 to"),
        ("0,5\n1e11,2\n", 2, "limit"),
        ("0,5\n1,6\n0,7\n", 3, "`duplicates`"),
        ("time,players\n0,5\n", 0, "two times"),
        ("0,0\n1,0\n", 0, "zero"),
    ] {
        assert_refused(curve(text, "()"), line, cause);
    }
}
