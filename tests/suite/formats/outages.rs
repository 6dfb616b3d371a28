//! Lists of outages.

use super::*;

#[test]
fn outages_come_in_time_order_and_may_never_end() {
    let read = outages("host,fail_s,recover_s\n2,30,\n7,10,20.5\n2,10,30\n7,40,never\n").unwrap();
    let read: Vec<_> = read.iter().map(|row| (row.host, row.fail_s, row.recover_s)).collect();
    assert_eq!(read, [(2, 10.0, Some(30.0)), (7, 10.0, Some(20.5)), (2, 30.0, None), (7, 40.0, None)]);
    assert_eq!(outages("host,fail_s\n1,5\n").unwrap()[0].recover_s, None);
}

#[test]
fn a_faulty_outage_is_refused_with_its_cause() {
    for (row, cause) in [
        ("1.5,1,2", "whole"),
        ("-1,1,2", "allowed"),
        ("1,,2", "blank"),
        ("1,9,2", "not after"),
        ("web,7,9", "other hosts are numbers"),
    ] {
        assert_refused(outages(format!("host,fail_s,recover_s\n0,5,8\n{row}\n")), 3, cause);
    }
    assert_refused(outages("host,fail_s,recvoer_s\n0,5,8\n"), 1, "recover_s");
    assert_refused(outages("host,start,end\n0,14:05:00,14:06:00\n"), 2, "times of day");
    assert_refused(outages("host,start,duration\n0,2024-01-01 10:00,5\n"), 1, "no unit");
    assert_refused(outages("host,start,end\nall,1,2\n"), 2, "row of its own");
}

#[test]
fn a_log_as_operators_keep_it_gives_the_same_outages() {
    for text in [
        "host,fail_s,recover_s,cause\n1,120,,disk\n0,0,40,power\n0,10,20,fan\n0,30,60,\n0,0,40,again\n1,90,90,blip\n",
        "Server,Down at,Up at\nweb-2,2024-02-29 23:59,2024-03-01 00:00\nweb-10,2024-03-01 00:01,ongoing\n",
        "node,start_min,duration_s\n0,0,60\n1,2,\n",
        "host,start,downtime\n0,00:00:00,1m\n1,00:02:00,-\n",
        "host,fail_ms,recover_ms\n0,0,60000\n1,120000,never\n",
        "timestamp,host,status\n1700000000,a,DOWN\n1700000010,a,DOWN\n1700000020,b,UP\n1700000060,a,UP\n1700000120,b,DOWN\n",
        r#"[{"host": 0, "failed_at": 0, "recovered_at": 60}, {"host": 1, "failed_at": 120, "recovered_at": null}]"#,
    ] {
        let read: Vec<_> =
            outages(text).unwrap().iter().map(|row| (row.host, row.fail_s, row.recover_s)).collect();
        assert_eq!(read, [(0, 0.0, Some(60.0)), (1, 120.0, None)], "{text}");
    }
    assert_eq!(outages("host,fail_s,recover_s\n").unwrap(), []);
}

#[test]
fn a_host_is_down_whenever_any_of_its_rows_says_so() {
    use rand::{RngExt, SeedableRng};
    for seed in 0..100 {
        let mut random = rand_pcg::Pcg64::seed_from_u64(seed);
        let mut row = || [random.random_range(0..2), random.random_range(0..40), random.random_range(0..12)];
        let rows: Vec<[u32; 3]> = (0..8).map(|_| row()).collect();
        let text: String =
            rows.iter().map(|[host, at, length]| format!("{host},{at},{}\n", at + length)).collect();
        let read = outages(format!("host,fail_s,recover_s\n{text}")).unwrap();
        for (host, now) in (0..2).flat_map(|host| (0..52).map(move |now| (host, now))) {
            let is_down =
                rows.iter().any(|&[own, at, length]| own == host && (at..at + length).contains(&now));
            let covers =
                |it: &&OutageRow| it.host == host && (it.fail_s..it.recover_s.unwrap()).contains(&now.into());
            assert_eq!(read.iter().filter(covers).count(), usize::from(is_down), "{text}");
        }
    }
}
