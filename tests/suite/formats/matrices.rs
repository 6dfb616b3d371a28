//! Latency matrices.

use super::*;

const ONE_WAY: &str = "(round_trip: false)";

#[test]
fn every_layout_gives_the_same_delays() {
    let (letters, numbers) = (["a", "b", "c"], ["0", "1", "2"]);
    for (text, names) in [
        ("0,10,20\n11,0,30\n21,31,0\n", numbers),
        (",10,20\n11,,30\n21,31,\n", numbers),
        (",a,b,c,\na,0,10,20,\nb,11,0,30,\nc,21,31,0,\n", letters),
        ("from,a,b,c\na,-,10,20\nb,11,-,30\nc,21,31,-\n", letters),
        ("a b c\na 0 10 20\nb 11 0 30\nc 21 31 0\n", letters),
        ("a,b,c\n0,10,20\n11,0,30\n21,31,0\n", letters),
        ("a,0,10,20\nb,11,0,30\nc,21,31,0\n", letters),
        (",C,A,B\na,20,0,10\nb,30,11,0\nc,0,21,31\n", letters),
        ("from,to,ms\na,b,10\na,c,20\nb,a,11\nb,c,30\nc,a,21\nc,b,31\n", letters),
        ("a b 10\na c 20\nb a 11\nb c 30\nc a 21\nc b 31\n", letters),
        (
            "src,dst,min,avg,max\na,b,1,10,99\na,c,1,20,99\nb,a,1,11,99\nb,c,1,30,99\nc,a,1,21,99\nc,b,1,31,99\n",
            letters,
        ),
        (
            "Pings\n\n| | a | b | c |\n|:-|-:|-:|-:|\n| **a** | | 10 | 20 |\n| **b** | 11 | | 30 |\n| **c** | 21 | 31 | |\n",
            letters,
        ),
        (
            r#"{"a": {"b": 10, "c": 20}, "b": {"a": 11, "b": null, "c": 30}, "c": {"b": 31, "a": 21}}"#,
            letters,
        ),
        (r#"{"sites": ["a", "b", "c"], "delays": [[0, 10, 20], [11, 0, 30], [21, 31, 0]]}"#, letters),
        ("[[0, 10, 20], [11, 0, 30], [21, 31, 0]]", numbers),
        (",a,b,c\na,0ms,10ms,20 ms\nb,11ms,0ms,0.03s\nc,21ms,31ms,0ms\n", letters),
        ("site,a,b,c,Remarks\na,0,10,20,\nb,11,0,30,\"new, since 2024\"\nc,21,31,0,ok\n", letters),
        (
            "site,city,a,b,c,Average\na,Oslo,0,10,20,15\nb,Rome,11,0,30,20\nc,Bern,21,31,0,26\nAverage,,16,20,25\n",
            letters,
        ),
        (",Ash,Birch,Cedar\na,0,10,20\nb,11,0,30\nc,21,31,0\n", letters),
        (",NA,EU,SA\nNA,0,10,20\nEU,11,NA,30\nSA,21,31,0\n", ["NA", "EU", "SA"]),
        (",LON,NYC,SIN\nLON,0,10,20\nNYC,11,0,30\nSIN,21,31,0\n", ["LON", "NYC", "SIN"]),
        (",0,1,2\n0,0,10,20\n1,11,0,30\n2,21,31,0\n", numbers),
        ("\"0\",\"1\",\"2\"\n0,0,10,20\n1,11,0,30\n2,21,31,0\n", numbers),
    ] {
        let read = latency(text, ONE_WAY).unwrap();
        assert_eq!(read.one_way_ms, [0.0, 10.0, 20.0, 11.0, 0.0, 30.0, 21.0, 31.0, 0.0], "{text}");
        assert_eq!((read.names, read.facts.warnings), (names.map(String::from).to_vec(), vec![]), "{text}");
    }
}

#[test]
fn a_triangle_is_mirrored() {
    for text in [
        "0\n10 0\n20 30 0\n",
        "0,10,20\n,0,30\n,,0\n",
        ",a,b,c\na\nb,10\nc,20,30\n",
        "0 10 20\n0 30\n0\n",
        ",a,b,c\na,0,10,20\nb,0,30\nc,0\n",
        ",a,b,c\na,10,20\nb,30\nc\n",
        ",b,c\na,10,20\nb,30\n",
        ",a,b,c,Checked by\na,0,10,20,Ann\nb,0,30,,Bob\nc,0,,,Ann\n",
        ",a,b,c\na,,10,20\nb,,30,\nc,,,\n",
        "from,to,ms\na,b,10\na,c,20\nb,c,30\n",
    ] {
        let read = latency(text, ONE_WAY).unwrap();
        assert_eq!(read.one_way_ms, [0.0, 10.0, 20.0, 10.0, 0.0, 30.0, 20.0, 30.0, 0.0], "{text}");
    }
}

#[test]
fn units_are_converted_and_round_trips_halved() {
    assert_eq!(latency("2,80\n60,4\n", "()").unwrap().one_way_ms, [1.0, 40.0, 30.0, 2.0]);
    assert_eq!(latency("0,8000\n8000,0\n", "(unit: Microseconds)").unwrap().one_way_ms[1], 4.0);
    let in_seconds = "0,0.25\n0.25,0\n";
    assert_eq!(latency(in_seconds, "(unit: Seconds)").unwrap().one_way_ms[1], 125.0);
    assert_refused(latency(in_seconds, "()"), 0, "set `unit`");
    assert_eq!(latency(in_seconds, "(unit: Milliseconds)").unwrap().one_way_ms[1], 0.125);
}

#[test]
fn a_file_may_state_its_unit_and_that_it_is_one_way() {
    for (text, format, one_way_ms) in [
        ("One-way ms,a,b\na,0,8\nb,8,0\n", "()", 8.0),
        ("One-way ms,a,b\na,0,8\nb,8,0\n", "(round_trip: true)", 4.0),
        ("# one way delays in seconds\n0,0.008\n0.008,0\n", "()", 8.0),
        ("Latency in US regions\n,a,b\na,0,8\nb,8,0\n", "()", 4.0),
        ("site,a (µs),b (µs)\na,0,8000\nb,8000,0\n", "()", 4.0),
        ("from,to,owd_us\na,b,8000\n", "()", 8.0),
        ("from,to,rtt,unit\na,b,0.008,s\n", "()", 4.0),
        (r#"{"unit": "s", "kind": "one-way", "data": {"a": {"b": 0.008}, "b": {"a": 0.008}}}"#, "()", 8.0),
    ] {
        assert_eq!(latency(text, format).unwrap().one_way_ms, [0.0, one_way_ms, one_way_ms, 0.0], "{text}");
    }
    assert_refused(latency("# one way, from RTT\n0,8\n8,0\n", "()"), 0, "`round_trip`");
}

#[test]
fn rows_and_columns_may_be_different_sites() {
    let read = latency(",a,b,isle\na,,10,20\nb,10,,30\ncape,40,50,60\n", ONE_WAY).unwrap();
    assert_eq!(read.names, ["a", "b", "cape", "isle"]);
    assert_eq!(read.one_way_ms, [0, 10, 40, 20, 10, 0, 50, 30, 40, 50, 0, 60, 20, 30, 60, 0].map(f64::from));
    let apart = ",x,y\na,10,20\nb,30,40\n";
    assert_refused(latency(apart, "()"), 1, "`same_sites`");
    assert_eq!(latency(apart, "(same_sites: true)").unwrap().names, ["a", "b"]);
    let read = latency(apart, "(same_sites: false)").unwrap();
    assert_eq!((read.unmeasured_among(&["a", "x"]), read.unmeasured_among(&[])), (None, Some(["a", "b"])));
}

#[test]
fn repeated_pings_are_settled_as_asked() {
    let text = "from,to,ms\na,b,10\na,b,timeout\na,b,30\n";
    assert_refused(latency(text, "()"), 4, "`duplicates`");
    assert_eq!(latency(text, "(duplicates: Mean)").unwrap().one_way_ms[1], 10.0);
}

#[test]
fn unmeasured_pairs_are_filled_and_counted() {
    let read = latency("0,10,50,\n0,0,99,30\n50,99,0,5\n-1,31,6,0\n", ONE_WAY).unwrap();
    // From 0 to 3 is 10 + 30 through site 1, and back is 31 + 10. A measured 99 stays, though 35 is possible.
    let expected = [0, 10, 50, 40, 10, 0, 99, 30, 50, 99, 0, 5, 41, 31, 6, 0];
    assert_eq!(read.one_way_ms, expected.map(f64::from));
    assert!(
        read.facts.warnings[0]
            .contains("2 blank and 1 zero; 1 were taken from the reverse direction and 2 from")
    );
}

#[test]
fn numbers_that_may_be_names_are_asked_about() {
    let text = ",1,2\n1,,8\n2,8,\n";
    assert_refused(latency(text, "()"), 1, "`numbered`");
    assert_eq!(latency(text, "(numbered: true)").unwrap().one_way_ms, [0.0, 4.0, 4.0, 0.0]);
    assert_eq!(latency(text, "(numbered: false)").unwrap().names.len(), 3);
    assert_eq!(latency(",10,20\n10,,8\n20,8,\n", "()").unwrap().names.len(), 3);
}

#[test]
fn a_faulty_matrix_is_refused_with_its_cause() {
    for (text, line, cause) in [
        ("0,1,2\n1,0,3\n", 1, "not square"),
        ("0,1\n1,0\n2,3\n", 1, "not square"),
        ("0 1 2\n1 3\n2 3 0\n", 2, "not square"),
        (",a,b\na,0,1,2\nb,1,0\n", 2, "not square"),
        ("a,b,c\n0,1,2\n1,0,3\n", 2, "not square"),
        (",a,b\na,0,slow\nb,1,0\n", 2, "slow"),
        ("10,20,30\n40,50\n60\n", 1, "diagonal"),
        ("a,b,site\n0,1,a\n1,0,b\n", 1, "first column"),
        ("from,to,day,night\na,b,1,2\n", 1, "`delay`"),
        ("a,0,1\nA,1,0\n", 2, "used twice"),
        ("0,slow,2\n1,0,3\n2,3,0\n", 1, "slow"),
        ("0,1\n-5,0\n", 2, "allowed"),
        ("0,1,0\n1,0,0\n0,0,0\n", 1, "no delay between"),
        ("10\n20,30\n", 1, "diagonal"),
    ] {
        assert_refused(latency(text, "()"), line, cause);
    }
    assert_refused(latency("0,1\n".repeat(4001), "()"), 4001, "limit of 4000 sites");
}
