//! Damaged files give an error or a sound result, never a panic or a hang.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

const PIECES: &str = ",|;|\t| |\n|\r|\"|#|-|.|:|/|0|9|1e308|-1e308|1e-320|NaN|inf|99999999999999999999|é|\u{feff}|\
                      \u{2212}|\0|12:30|2024-02-30|T|+25:00|PM|#3D|$node_(7)|Degrees|h|\n\n|,,|1,234|-0";

/// `HEXPEER_MUTATIONS` asks for a longer search.
fn rounds() -> u64 {
    std::env::var("HEXPEER_MUTATIONS").map_or(600, |rounds| rounds.parse().unwrap())
}

fn mutated(clean: &[u8], seed: u64) -> Vec<u8> {
    let (mut random, mut bytes) = (Pcg64::seed_from_u64(seed), clean.to_vec());
    let pieces: Vec<_> = PIECES.split('|').collect();
    for _ in 0..random.random_range(1..=4) {
        let start = random.random_range(0..=bytes.len());
        let end = bytes.len().min(start + random.random_range(0..12));
        let piece = pieces[random.random_range(0..pieces.len())].as_bytes().to_vec();
        let (replaced, new) = match random.random_range(0..8) {
            0 => (start..end, vec![]),
            1 => (start..bytes.len(), vec![]),
            2 => (start..start, bytes[start..end].repeat(random.random_range(1..40))),
            3 => (start..end.min(start + 1), vec![random.random()]),
            4 => (start..end, piece),
            5 => (start..end.min(start + 1), piece),
            _ => (start..start, piece),
        };
        bytes.splice(replaced, new);
    }
    bytes
}

fn assert_robust<T: Debug>(
    clean: &[u8],
    read: impl Fn(&[u8]) -> Result<T, FileError>,
    is_sound: fn(&T) -> bool,
) {
    assert!(is_sound(&read(clean).unwrap()));
    let mut refused = 0;
    for seed in 0..rounds() {
        let bytes = mutated(clean, seed);
        match read(&bytes) {
            Ok(value) => assert!(is_sound(&value), "{:?} gave {value:?}", String::from_utf8_lossy(&bytes)),
            Err(_) => refused += 1,
        }
    }
    assert!((1..rounds()).contains(&refused), "the mutations should reach both outcomes");
}

fn is_sound_trace(trace: &Trace) -> bool {
    let inside = |at_m: [f64; 2]| (0..2).all(|axis| (0.0..=trace.size_m[axis]).contains(&at_m[axis]));
    trace.origin_m.iter().chain(&trace.size_m).all(|value| value.is_finite())
        && trace.samples.iter().all(|sample| inside(sample.at_m) && (0.0..=1e10).contains(&sample.time_s))
        && !trace.tracks.is_empty()
        && trace.tracks.iter().all(|track| {
            (track.player as usize) < trace.names.len()
                && track.online_from_s <= track.online_until_s
                && !track.samples.is_empty()
                && trace.samples[track.samples.clone()].is_sorted_by_key(|sample| sample.time_s)
        })
}

#[test]
fn of_traces() {
    let lenient =
        r#"Table(header: ["time", "x", "y"], duplicates: Mean, skip_missing: true, logout_gap_s: 9)"#;
    for (clean, format) in [
        (spellings::TRACE.as_bytes(), "Table()"),
        (b"Day one\ntime;x;y\n13/01/2024 10:00:00+01:00;1,5;\"2\"\n14 Jan 2024 1:00 PM;3;4\n", "Table()"),
        (b"10:00:00 1 2\n10:00:00 2 3\n10:00:30.5 3 4\n", lenient),
        (b"| t_ms | player | pos |\n|---|---|---|\n| 0 | a | (1, 2, 3) |\n| 900 | a | (2, 2, 9) |\n", "Table()"),
        (br#"{"fps": 2, "rows": [{"frame": 0, "at": {"id": 1}, "lat": 1, "lon": 2}, {"frame": 1, "at": {"id": 1}, "lat": 1.001, "lon": 2}]}"#, r#"Table(id: "at.id")"#),
        (scripts::NS2.as_bytes(), "Ns2"),
        (scripts::BONNMOTION.as_bytes(), "BonnMotion"),
        (&gzipped(scripts::BONNMOTION), "BonnMotion"),
        (scripts::ONE.as_bytes(), "One"),
        (scripts::OPNET.as_bytes(), "Opnet"),
        (b"2\nlocale: C\n120.0\nDegrees\nabsolute\n0,0,0,1\n5,6,0,1\n", "Opnet"),
    ] {
        assert_robust(clean, |bytes| trace(bytes, format), is_sound_trace);
    }
}

#[test]
fn of_curves() {
    let is_sound = |curve: &Curve| {
        curve.points[0].0 == 0.0
            && curve.points.is_sorted_by(|a, b| a.0 < b.0)
            && curve.points.iter().all(|point| point.0.is_finite() && (0.0..=1e10).contains(&point.1))
    };
    for clean in [
        spellings::CURVE,
        "2024-01-01 10:00,5\n2024-01-02 10:00,\n2024-01-03 10:00,7\n",
        "date,hour,players\nMon 1 Jan 2024,23,1.5k\nTue 2 Jan 2024,0,900\n",
    ] {
        assert_robust(clean.as_bytes(), |bytes| curve(bytes, "()"), is_sound);
    }
    assert_robust(
        b"realm,time,players\na,0,5\nb,1,9\na,10,6\nb,11,8\n",
        |bytes| curve(bytes, r#"(series: "realm")"#),
        is_sound,
    );
}

#[test]
fn of_matrices() {
    let is_sound = |matrix: &LatencyMatrix| {
        let sites = matrix.names.len();
        let allowed =
            |at: usize, ms: f64| ms.is_finite() && (ms > 0.0 || ms == 0.0 && at / sites == at % sites);
        sites > 0
            && matrix.one_way_ms.len() == sites * sites
            && matrix.one_way_ms.iter().enumerate().all(|(at, &ms)| allowed(at, ms))
    };
    for clean in [
        spellings::MATRIX,
        "0\n10 0\n20 30 0\n",
        ",0,1\n0,0,5\n1,,0\n",
        "from,to,ms\na,b,5\nb,c,7\n",
        ",a,b,c\na,0,5,6\nb,0,7\nc,0\n",
        r#"{"a": {"b": 5}, "b": {"a": 6}}"#,
    ] {
        assert_robust(clean.as_bytes(), |bytes| latency(bytes, "()"), is_sound);
    }
    assert_robust(b",1,2\n1,,8\n2,8,\n", |bytes| latency(bytes, "(numbered: true)"), is_sound);
}

#[test]
fn of_outages() {
    let is_sound = |rows: &Vec<OutageRow>| {
        rows.iter()
            .all(|row| row.fail_s >= 0.0 && row.recover_s.is_none_or(|recover_s| recover_s > row.fail_s))
    };
    for clean in
        [spellings::OUTAGES, "time,host,event\n2024-01-01 10:00,web1,down\n2024-01-01 10:05,web1,up\n"]
    {
        assert_robust(clean.as_bytes(), |bytes| outages(bytes), is_sound);
    }
}
