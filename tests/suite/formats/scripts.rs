//! The traces that other simulators write, against paths worked out by hand.

use super::*;

pub const NS2: &str = r#"# two nodes
$ns_ at 12 "$node_(0) setdest 30 0 4"
$ns_ at 2 "$node_(0) setdest 60 80 5"
$god_ set-dist 0 1 1
$ns_ at 4 "$node_(1) set X_ 9"
$node_(0) set X_ 0
$node_(0) set Y_ 0
$node_(0) set Z_ 0
$node_(1) set X_ -1
$node_(1) set Y_ 2
"#;
pub const BONNMOTION: &str = "10 1 2 20 3 4\n15 -1 0\n";
pub const ONE: &str = "5 7 0 10 0 10\n5 p1 1 2\n6 c2 5 5\n7 p1 3 4\n";
pub const OPNET: &str = "Version: 2\nPosition_Unit: Kilometers\nCoordinate_Method: absolute\nCoordinate_Count: 2\n\
                         # X, Y\n1 ,2 ,0 ,0h0m0.00s ,0h0m5.00s\n3 ,4 ,0 ,1h1m1.50s ,0h0m0.00s\n";

#[test]
fn an_ns2_move_starts_from_wherever_the_node_then_is() {
    let read = trace(NS2, "Ns2").unwrap();
    assert_eq!(path_of(&read, 0), [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [12.0, 30.0, 40.0], [22.0, 30.0, 0.0]]);
    assert_eq!(path_of(&read, 1), [[0.0, -1.0, 2.0], [4.0, -1.0, 2.0], [4.0, 9.0, 2.0]]);
    assert_eq!(read.tracks[1].online_until_s, f64::INFINITY);
}

#[test]
fn an_ns2_node_stops_at_speed_zero() {
    let read = trace(NS2.replace("30 0 4", "30 0 0"), "Ns2").unwrap();
    assert_eq!(path_of(&read, 0).last(), Some(&[12.0, 30.0, 40.0]));
}

#[test]
fn bonnmotion_reads_the_same_in_3d_and_gzipped() {
    let read = trace(BONNMOTION, "BonnMotion").unwrap();
    assert_eq!(path_of(&read, 0), [[0.0, 1.0, 2.0], [10.0, 3.0, 4.0]]);
    assert_eq!((path_of(&read, 1), read.tracks[1].online_from_s), (vec![[5.0, -1.0, 0.0]], 0.0));
    let in_3d = trace(gzipped("#3D\n10 1 2 7 20 3 4 8\n15 -1 0 9\n"), "BonnMotion").unwrap();
    assert_eq!((in_3d.samples, in_3d.warnings.len()), (read.samples, 1));
}

#[test]
fn a_one_node_is_online_while_it_is_sampled() {
    let read = trace(ONE, "One").unwrap();
    assert_eq!(read.names, ["c2", "p1"]);
    assert_eq!((read.tracks[0].online_from_s, read.tracks[0].online_until_s), (1.0, 1.0));
    assert_eq!(path_of(&read, 1), [[0.0, 1.0, 2.0], [2.0, 3.0, 4.0]]);
    assert_eq!(trace(ONE.replace("10\n", "10 0 0\n"), "One").unwrap().samples, read.samples);
}

#[test]
fn an_opnet_folder_has_a_node_for_each_file() {
    let older = "2\nlocale: C\n120.0\nMeters\nabsolute\n0 ,0 ,0 ,1\n5 ,6 ,0 ,1\n";
    let files = [("a.trj", OPNET), ("b.TRJ", older), ("notes.txt", "no node")];
    let read = in_folder(&files, |path| internal::read_trace(path, &settings("Opnet"))).unwrap();
    assert_eq!(read.names, ["a", "b"]);
    assert_eq!(path_of(&read, 0), [[0.0, 1e3, 2e3], [5.0, 1e3, 2e3], [3666.5, 3e3, 4e3]]);
    assert_eq!(path_of(&read, 1), [[0.0, 0.0, 0.0], [120.0, 5.0, 6.0]]);
}

#[test]
fn relative_opnet_trajectories_start_where_the_user_says() {
    let relative = OPNET.replace("absolute", "relative");
    let read = |format| {
        in_folder(&[("a.trj", &relative), ("b.trj", &relative)], |path| {
            internal::read_trace(path, &settings(format))
        })
    };
    assert_refused(read("Opnet"), 0, "`starts_m`");
    assert_refused(read(r#"Opnet(starts_m: {"c": (0, 0)})"#), 0, "no relative trajectory \"c\"");
    let placed = read(r#"Opnet(starts_m: {"b": (50, -7), "*": (0, 0)})"#).unwrap();
    assert_eq!([path_of(&placed, 0)[0], path_of(&placed, 1)[0]], [[0.0, 1e3, 2e3], [0.0, 1050.0, 1993.0]]);
    assert_eq!(trace(&relative, "Opnet").unwrap().size_m, [2e3, 2e3]);
    let in_degrees = relative.replace("Kilometers", "Degrees");
    assert_refused(trace(&in_degrees, "Opnet"), 0, "`latitude_deg`");
    assert_eq!(
        trace(in_degrees, "Opnet(latitude_deg: 60)").unwrap().size_m.map(f64::round),
        [111_195.0, 222_390.0]
    );
}

#[test]
fn a_move_in_3d_takes_as_long_as_its_slope() {
    let start = "$node_(0) set X_ 0\n$node_(0) set Y_ 0\n";
    let climb = "$ns_ at 0.0 \"$node_(0) setdest 3.0 4.0 22.0 1.0\"\n";
    let read = trace(format!("{start}$node_(0) set Z_ 10\n{climb}"), "Ns2").unwrap();
    assert_eq!(path_of(&read, 0), [[0.0, 0.0, 0.0], [13.0, 3.0, 4.0]]);
    assert_refused(trace(format!("{start}{climb}"), "Ns2"), 3, "no `set Z_`");
}

#[test]
fn what_happens_at_infinity_never_does() {
    let never = format!("{NS2}$ns_ at Infinity \"$node_(1) setdest 5.0 5.0 NaN\"\n");
    assert_eq!(trace(never, "Ns2"), trace(NS2, "Ns2"));
    assert_eq!(
        trace(BONNMOTION.replace("3 4", "3 4 Infinity 9 9"), "BonnMotion"),
        trace(BONNMOTION, "BonnMotion")
    );
    let at_once = trace(NS2.replace("30 0 4", "30 0 Infinity"), "Ns2").unwrap();
    assert_eq!(path_of(&at_once, 0)[2..], [[12.0, 30.0, 40.0], [12.0, 30.0, 0.0]]);
}

#[test]
fn a_faulty_activity_file_is_refused() {
    let read = |activity: &str| in_file(activity, |path| trace(NS2, &format!("Ns2(activity: {path:?})")));
    let start = |node| format!("$ns_ at 1.0 \"$g({node}) start\"; # SUMO-ID: car{node}\n");
    assert_refused(read(&start(0)), 5, "node 1 is not in the activity file");
    assert_refused(read(&[0, 1, 2].map(start).concat()), 0, "has no node 2");
    assert_refused(read(&(start(0) + "$ns_ at 0.5 \"$g(0) stop\"")), 1, "not after its stop");
    assert_refused(read(NS2), 2, "expected");
}

#[test]
fn a_degree_of_longitude_is_halved_at_sixty_north() {
    let read = trace("Position_Unit: Degrees\n10,59.5,0,0s,0s\n11,60.5,0,9s,0s\n", "Opnet").unwrap();
    assert_eq!(read.size_m.map(f64::round), [55_598.0, 111_195.0]);
}

#[test]
fn a_faulty_line_is_refused_with_its_cause() {
    for (format, text, line, cause) in [
        ("Ns2", NS2.replace("80 5", "80 -5"), 3, "negative"),
        ("Ns2", NS2.replace("setdest 60", "goto 60"), 3, "expected"),
        ("Ns2", NS2.replace("$node_(1) set Y_ 2", ""), 5, "no start position"),
        ("Ns2", NS2.replace("Z_ 0", "X_ 1"), 8, "second start position"),
        ("BonnMotion", "0 1 2\n0 1 2 3\n".into(), 2, "whole waypoints"),
        ("BonnMotion", "5 1 2 4 1 2\n".into(), 1, "time goes back"),
        ("One", "5 p1 1 2\n".into(), 1, "minT"),
        ("One", ONE.replace("5 5", "5"), 3, "time id x y"),
        ("Opnet", OPNET.replace("Count: 2", "Count: 3"), 4, "states 3 points"),
        ("Opnet", OPNET.replace("Kilometers", "Leagues"), 2, "unit"),
        ("Opnet", OPNET.replace("1h1m", "1d1m"), 7, "not a time"),
    ] {
        assert_refused(trace(text, format), line, cause);
    }
}
