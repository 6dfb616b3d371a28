use rand::RngExt;
use tempfile::NamedTempFile;

use super::*;
use crate::metrics::catalogue::world::{SPEED_MEAN_MPS, UPDATES};

/// A file of `time,id,x,y` rows, and the scenario field that plays it.
pub(super) fn trace_of(rows: &str, options: &str) -> (NamedTempFile, String) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("time,id,x,y\n{rows}")).unwrap();
    let field = format!("mobility: Trace(path: {:?}, {options})", file.path());
    (file, field)
}

fn named(world: &World) -> BTreeMap<String, [f64; 2]> {
    world.positions().map(|position| (position.name.to_string(), position.at_m)).collect()
}

#[test]
fn a_player_is_online_from_its_first_sample_to_its_last_and_sends_on_joining() {
    let (_file, trace) =
        trace_of("10,a,-4,7\n12,a,0,7\n14.0000004,b,1,9\n15.5,b,1,12\n15.2,c,0,7\n15.7,c,0,7\n", "");
    let fields = format!(
        "time: (duration_s: 7, tick_hz: 1), {trace}, updates: (send: DeadReckoning(heartbeat_s: 1e9))"
    );
    let shown = each_tick(&fields, |world| {
        assert_eq!(world.nominal_players(), 2);
        let who = world.positions().map(|Position { name, at_m: [x, y], .. }| {
            format!(
                "{name} {x:.3} {y:.3} at {:.3}, {}",
                reading(world, SPEED_MEAN_MPS),
                reading(world, UPDATES)
            )
        });
        who.collect::<String>()
    });
    let a = ["a -4.000 7.000 at 2.000, 1", "a -2.000 7.000 at 2.000, 0", "a 0.000 7.000 at 2.000, 0"];
    assert_eq!(shown, [a[0], a[1], a[2], "", "b 1.000 9.000 at 2.000, 1", "b 1.000 11.000 at 2.000, 0", ""]);
}

#[test]
fn random_traces_equal_plain_interpolation_at_any_tick_rate() {
    let mut stream = crate::random::Purpose::named("traces").stream(1, 0, 0);
    for tick_hz in [0.1, 1.0, 2.5, 30.0] {
        let mut tracks = BTreeMap::from([("first".to_string(), vec![(0.0, [5e6, -3.0])])]);
        for player in 0..30 {
            let mut tenths = stream.random_range(0..200);
            let samples = (0..stream.random_range(1..40)).map(|_| {
                tenths += stream.random_range(1..15);
                (
                    f64::from(tenths) / 10.0,
                    [5e6 + stream.random_range(0.0..90.0), stream.random_range(-50.0..0.0)],
                )
            });
            tracks.insert(format!("p{player}"), samples.collect());
        }
        let rows = tracks
            .iter()
            .flat_map(|(id, samples)| samples.iter().map(move |(t, [x, y])| format!("{t},{id},{x},{y}\n")));
        let (_file, trace) = trace_of(&rows.collect::<String>(), "");
        watch(&format!("time: (duration_s: 60, tick_hz: {tick_hz}), {trace}"), |world| {
            let (now, mut shown) = (world.time_s(), named(world));
            for (id, samples) in &tracks {
                let before = samples.iter().rfind(|sample| sample.0 <= now + 1e-6);
                let after = samples.iter().find(|sample| sample.0 >= now - 1e-6);
                if let (Some(&(from_s, from)), Some(&(to_s, to))) = (before, after) {
                    let part = if to_s > from_s { (now - from_s) / (to_s - from_s) } else { 0.0 };
                    let expected = [0, 1].map(|axis| from[axis] + part * (to[axis] - from[axis]));
                    assert!(apart(shown.remove(id).unwrap(), expected) < 1e-8);
                }
            }
            assert!(shown.is_empty());
        });
    }
}

#[test]
fn a_trace_with_no_extent_plays() {
    let (_file, trace) = trace_of("0,a,3,3\n0,b,3,3\n9,a,3,3\n9,b,3,3\n", "");
    watch(&format!("time: (duration_s: 9), {trace}"), |world| {
        assert!(named(world).into_values().eq([[3.0; 2]; 2]))
    });
}

#[test]
fn tiles_play_the_trace_side_by_side_each_from_its_own_time() {
    let (_file, trace) =
        trace_of("0,a,0,0\n100,a,100,50\n", "tiles: (20, 10), time_shift_s: 1e6, repeat: true");
    let ticks = each_tick(&format!("time: (duration_s: 250, tick_hz: 1), {trace}"), |world| {
        assert_eq!(
            (world.len(), world.nominal_players(), world.grid().size_m()),
            (200, 200, [2000.0, 500.0])
        );
        assert_eq!(named(world).len(), 200);
        let tile_and_time = |[x, y]: [f64; 2]| {
            near(x % 100.0, 2.0 * (y % 50.0), 1e-9);
            (((x / 100.0) as u32, (y / 50.0) as u32), x % 100.0)
        };
        places(world).into_values().map(tile_and_time).collect::<BTreeMap<_, _>>()
    });
    near(mean(ticks[0].values().copied()), 50.0, 7.0);
    for (tick, tiles) in ticks.iter().enumerate() {
        assert_eq!(tiles.len(), 200);
        tiles.iter().for_each(|(tile, &time_s)| near(time_s, (ticks[0][tile] + tick as f64) % 100.0, 1e-9));
    }
}

#[test]
fn tiling_past_a_limit_is_refused() {
    for (rows, options, field) in [
        ("0,a,0,0\n1,a,9000,1\n", "tiles: (2000, 1)", "mobility.tiles"),
        ("0,a,0,0\n", "repeat: true", "mobility.repeat"),
        ("0,a,0,0\n1,a,1e6,1e6\n", "", "world.cell_radius_m"),
    ] {
        let (_file, trace) = trace_of(rows, options);
        let error = World::new(&Setup::of(&trace).spec(), Level::new()).err();
        assert!(matches!(&error, Some(WorldError::Invalid(invalid)) if invalid.field == field), "{error:?}");
    }
}
