//! Traces in tables.

use super::*;

fn times_s(times: &[&str], format: &str) -> Result<Vec<f64>, FileError> {
    let rows: String = times.iter().zip(0..).map(|(time, x)| format!("{time};{x};0\n")).collect();
    let mut path = path_of(&trace(format!("time;x;y\n{rows}"), &format!("Table({format})"))?, 0);
    path.sort_by(|a, b| a[1].total_cmp(&b[1]));
    Ok(path.iter().map(|sample| sample[0]).collect())
}

#[test]
fn unsorted_rows_become_tracks_in_the_order_of_their_ids() {
    let read = trace("y,note,id,time,x\n4,a,10,7,-3\n0,b,9,5,1\n2,,10.0,6,-1\n", "Table()").unwrap();
    assert_eq!(read.names, ["9", "10"]);
    assert_eq!((read.origin_m, read.size_m), ([-3.0, 0.0], [4.0, 4.0]));
    assert_eq!(path_of(&read, 1), [[1.0, -1.0, 2.0], [2.0, -3.0, 4.0]]);
    assert_eq!((read.tracks[1].online_from_s, read.tracks[1].online_until_s), (1.0, 2.0));
    assert!(read.warnings.is_empty());
}

#[test]
fn ids_that_a_float_would_merge_stay_apart() {
    for ids in [["76561198000000001", "76561198000000002"], ["1.1", "1.10"], ["#1", "#2"]] {
        let text = format!("id,time,x,y\n{},0,0,0\n# rest, then\n{},0,1,1\n", ids[0], ids[1]);
        assert_eq!(trace(text, "Table()").unwrap().names, ids);
    }
}

#[test]
fn a_file_without_a_header_is_named_and_scaled_by_settings() {
    let format =
        r#"Table(header: ["t", "id", "x", "y"], time: "t", seconds_per_unit: 0.5, metres_per_unit: 2)"#;
    let read = trace("10\t1.0\t1\t2\n14\t1.0\t3\t4\n", format).unwrap();
    assert_eq!(path_of(&read, 0), [[0.0, 2.0, 4.0], [2.0, 6.0, 8.0]]);
    assert_refused(trace("10,1,1,2\n", "Table()"), 1, "give `header`");
    assert_refused(trace("10,1,oops,2\n14,1,3,4\n", format), 1, "oops");
}

#[test]
fn far_coordinates_and_late_times_keep_their_digits() {
    let text = "time,x,y\n1700000000001,-900000000.001,5e6\n1700000000003,-900000000,5e6\n";
    let last = trace(text, "Table(seconds_per_unit: 0.001)").unwrap().samples[1];
    assert_eq!(last.time_s, 0.002);
    assert!((last.at_m[0] - 0.001).abs() < 1e-6);
}

#[test]
fn clocks_and_dates_become_seconds() {
    for (times, format, apart_s) in [
        (["03:11:01", "03:12:02.5"], "", 61.5),
        (["11:59:00 AM", "12:01:00 PM"], "", 120.0),
        (["23:59:00", "24:01:00"], "", 120.0),
        (["23:59:00", "00:01:00"], "past_midnight: true", 120.0),
        (["01:00", "01:30"], "short_times: MinutesSeconds", 30.0),
        (["01:00", "01:30"], "short_times: HoursMinutes", 1800.0),
        (["2024-02-28", "2024-03-01"], "", 172_800.0),
        (["2024-03-31T01:30:00+01:00", "2024-03-31T01:30:00Z"], "", 3600.0),
        (["12/01/2024 10:00", "13/01/2024 10:01"], "", 86_460.0),
        (["01/12/2024", "01/13/2024"], "", 86_400.0),
        (["01/02/2024", "01/03/2024"], "day_first: true", 29.0 * 86_400.0),
        (["01/02/2024", "01/03/2024"], "day_first: false", 86_400.0),
        (["31/12/23", "01/01/24"], "", 86_400.0),
        (["Tue May  6 12:00:00 UTC 2025", "Tue May  6 14:01:00 CEST 2025"], "", 60.0),
        (["Tue, 06 May 2025 12:00:00 +0100", "Tuesday, May 6th, 2025 11:01 AM"], "", 60.0),
        (["2024/02/28 23:59:59.5", "29.02.2024 00:00"], "", 0.5),
        (["January 2021", "Mar 2021"], "", 59.0 * 86_400.0),
        (["Dec-20", "Jan-21"], "", 31.0 * 86_400.0),
        (["2021-01", "2021-02"], "", 31.0 * 86_400.0),
        (["20210131", "20210201"], "", 86_400.0),
        (["20210131235900", "20210201000100"], "", 120.0),
        (["59s", "1m 2s"], "", 3.0),
        (["31 Dec 2023", "Jan 1, 2024"], "", 86_400.0),
    ] {
        assert_eq!(times_s(&times, format).unwrap(), [0.0, apart_s], "{times:?}");
    }
}

#[test]
fn a_date_column_goes_with_times_of_day() {
    let read = trace("Date,Time,x,y\n2024-01-02,09:00:00,1,1\n2024-01-01,10:00:00,0,0\n", "Table()").unwrap();
    assert_eq!(path_of(&read, 0), [[0.0, 0.0, 0.0], [82_800.0, 1.0, 1.0]]);
}

#[test]
fn an_ambiguous_file_names_the_setting_that_settles_it() {
    assert_refused(times_s(&["01/02/2024", "01/03/2024"], ""), 2, "`day_first`");
    assert_refused(times_s(&["2024-01-01", "01/02/2024", "01/03/2024"], ""), 3, "`day_first`");
    assert_refused(times_s(&["24-01-05", "24-01-06"], ""), 3, "four digits");
    assert_refused(times_s(&["May 16 10:00:00", "May 17 10:00:00"], ""), 2, "with its year");
    assert_refused(times_s(&["01:00", "01:30"], ""), 2, "`short_times`");
    assert_refused(times_s(&["23:59:00", "00:01:00"], ""), 3, "`past_midnight`");
    assert_refused(times_s(&["999", "1.001"], ""), 3, "`decimal_comma`");
    assert_refused(times_s(&["1", "1"], ""), 3, "`duplicates`");
    let text = "time\tx\ty\n0\t1,234\t0\n";
    assert_refused(trace(text, "Table()"), 2, "`decimal_comma`");
    assert_eq!(trace(text, "Table(decimal_comma: true)").unwrap().origin_m[0], 1.234);
    assert_eq!(trace(text, "Table(decimal_comma: false)").unwrap().origin_m[0], 1234.0);
}

#[test]
fn two_positions_at_one_time_are_settled_as_asked() {
    for (rule, x) in [("First", 4.0), ("Last", 2.0), ("Mean", 3.0)] {
        let read = trace("time,x,y\n0,4,0\n0,2,0\n", &format!("Table(duplicates: {rule})")).unwrap();
        assert_eq!((path_of(&read, 0), read.warnings.len()), (vec![[0.0, x, 0.0]], 1));
    }
    assert_eq!(trace("time,x,y\n0,4,0\n0,4,0\n", "Table()").unwrap().samples.len(), 1);
}

#[test]
fn a_long_gap_is_a_logout() {
    let read = trace("time,x,y\n0,0,0\n5,1,0\n11,2,0\n12,3,0\n", "Table(logout_gap_s: 5)").unwrap();
    let stays: Vec<_> = read.tracks.iter().map(|t| (t.player, t.online_from_s, t.online_until_s)).collect();
    assert_eq!(stays, [(0, 0.0, 5.0), (0, 11.0, 12.0)]);
}

#[test]
fn rows_with_no_position_are_counted_if_left_out() {
    let read = trace("time,x,y\n0,0,0\n1,,\n2,NA,1\n", "Table(skip_missing: true)").unwrap();
    assert_eq!(
        (read.samples.len(), read.warnings),
        (1, vec!["rows left out for having no x or y: 2".to_owned()])
    );
}

#[test]
fn a_faulty_row_is_refused_with_its_line_and_cause() {
    for (row, cause) in [
        ("1,a,,0", "`skip_missing`"),
        ("1,a,inf,0", "not a finite number"),
        ("1,,0,0", "id is blank"),
        ("1,Total,0,0", "totals"),
        ("1,a,0,5,0,5", "6 cells"),
        ("#N/A,a,0,0", "#N/A"),
        ("#REF!,a,0,0", "#REF!"),
        ("1,\"a,0,0", "quote"),
        ("1,a,2e9,0", "limit"),
        ("1,a,0,2e7", "limit"),
        ("1e11,a,0,0", "limit"),
    ] {
        assert_refused(trace(format!("time,id,x,y\r\n0,a,0,0\r\n\r\n{row}\r\n"), "Table()"), 4, cause);
    }
    assert_refused(trace("time x y z\n0 1 2 3\n1 2 3\n", "Table()"), 3, "3 cells");
    assert_refused(trace("time,x,y\n0,0,0\n", r#"Table(id: "who")"#), 1, "\"who\"");
    assert_refused(trace("time,x,y\n", "Table()"), 0, "no rows");
    assert_refused(trace("", "Table(seconds_per_unit: NaN)"), 0, "seconds_per_unit");
}

#[test]
fn what_is_not_text_or_is_too_large_is_refused() {
    assert_refused(trace(b"PK\x03\x04\0\0", "Table()"), 0, "not text");
    assert_refused(trace(b"time,id,x,y\n0,Jos\xe9,0,0\n", "Table()"), 2, "UTF-8");
    let text = "x".repeat(101);
    // The second gzip member hides the first one's size.
    for bytes in [text.clone().into_bytes(), gzipped(&text), [gzipped(&text), gzipped("")].concat()] {
        assert_refused(in_file(&bytes, |path| internal::read_text(path, 100)), 0, "limit of 100 bytes");
        assert_eq!(in_file(&bytes, |path| internal::read_text(path, 101)).unwrap(), text);
    }
}

#[test]
fn a_damaged_gzip_file_is_refused() {
    let rows: String = (0..5000).map(|time| format!("{time},{},0\n", time * 7919 % 1000)).collect();
    let whole = gzipped(format!("time,x,y\n{rows}"));
    let mut wrong_sum = whole.clone();
    wrong_sum[whole.len() - 6] ^= 1;
    for bytes in [&whole[..whole.len() / 2], &whole[..whole.len() - 4], &wrong_sum] {
        assert!(
            in_file(bytes, |path| internal::read_text(path, 1 << 20)).is_err(),
            "{} of {} bytes",
            bytes.len(),
            whole.len()
        );
    }
    assert_eq!(trace(whole, "Table()").unwrap().samples.len(), 5000);
}
