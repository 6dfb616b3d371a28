use super::*;
use crate::metrics::catalogue::world::SPEED_MEAN_MPS;

/// A square world of 1 km.
fn square(players: u32, ticks: u32, tick_s: f64, mobility: &str) -> String {
    let (duration_s, tick_hz) = (f64::from(ticks) * tick_s, 1.0 / tick_s);
    format!(
        "time: (duration_s: {duration_s}, tick_hz: {tick_hz}), world: (size: Fixed()), players: (count: {players}), mobility: {mobility}"
    )
}

fn speed_mps(world: &World) -> f64 {
    reading(world, SPEED_MEAN_MPS)
}

fn share_within(world: &World, centre_m: [f64; 2], radius_m: f64) -> f64 {
    share_of(places(world).into_values().map(|at| apart(at, centre_m) < radius_m))
}

#[test]
fn every_kind_is_listed_and_valid_by_default() {
    for (name, _) in Mobility::KINDS {
        let setup = Setup::of(&format!("mobility: {name}()"));
        assert_eq!(setup.spec().validate().is_ok(), *name != "Trace", "{name}");
        assert!(*name == "Trace" || MODELS.iter().any(|(model, _)| model.starts_with(name)));
    }
}

#[test]
fn players_stay_inside_and_never_outrun_their_model() {
    for (model, top_mps) in MODELS {
        for (width_m, height_m) in [(150.0, 90.0), (40.0, 0.5)] {
            let fields = format!(
                "time: (duration_s: 150, tick_hz: 1), world: (size: Fixed(width_m: {width_m}, height_m: {height_m})),
                 players: (count: 100, sessions: Exponential(mean_s: 90)), mobility: {model},
                 events: [Gather(at_s: 20.5, at: (1, 0), spread_m: 20), Disperse(at_s: 70)]"
            );
            let ticks = each_tick(&fields, places);
            // Strictly inside: a position held at a wall would show that a leg had left the world.
            let inside = |&[x, y]: &[f64; 2]| x > 0.0 && x < width_m && y > 0.0 && y < height_m;
            assert!(ticks.iter().flat_map(Places::values).all(inside), "{model}");
            let top_mps = if top_mps == 0.0 { 5.0 } else { top_mps };
            let longest_m = ticks.windows(2).flat_map(|pair| steps(&pair[0], &pair[1])).fold(0.0, f64::max);
            assert!(longest_m > 1.0 && longest_m <= top_mps + 1e-5, "{model}: {longest_m}");
        }
    }
}

#[test]
fn paths_do_not_depend_on_the_tick_rate() {
    for (model, _) in MODELS {
        let events = ", events: [Gather(at_s: 13.3), Disperse(at_s: 61.7)]";
        let [fine, coarse] = [(200, 1.0), (4, 50.0)]
            .map(|(ticks, tick_s)| each_tick(&(square(50, ticks, tick_s, model) + events), places));
        assert!(steps(&fine[150], &coarse[3]).all(|gap_m| gap_m < 1e-9), "{model}");
    }
}

#[test]
fn random_waypoint_has_its_steady_speed_and_crowding_from_the_first_tick() {
    // Speed: 18 / ln 19. Crowding: the mean of L((x1 + x2) / 2)^2 + L(x2 - x1)^2 / 12 over the mean of L, by quadrature.
    let grid = || (0..30).map(|step| (f64::from(step) + 0.5) / 30.0 - 0.5);
    let points: Vec<[f64; 2]> = grid().flat_map(|x| grid().map(move |y| [x, y])).collect();
    let trips = || points.iter().flat_map(|&a| points.iter().map(move |&b| (apart(a, b), a[0], b[0])));
    let variance =
        mean(trips().map(|(length, a, b)| length * ((a + b).powi(2) / 4.0 + (b - a).powi(2) / 12.0)))
            / mean(trips().map(|trip| trip.0));
    watch(&square(40_000, 8, 40.0, "RandomWaypoint(speed_mps: (1, 19))"), |world| {
        near(speed_mps(world), 6.113, 0.08);
        near(mean(world.xs_m().iter().map(|x| (x / 1000.0 - 0.5).powi(2))), variance, 0.001);
    });
}

#[test]
fn random_waypoint_pauses_for_its_steady_share_of_the_time() {
    // A trip in a square is 0.5214 of the side long on average.
    let moving = 104.28 / (104.28 + 100.0);
    let model = "RandomWaypoint(speed_mps: (5, 5), pause_s: (0, 200))";
    watch(&square(40_000, 8, 25.0, model), |world| near(speed_mps(world), 5.0 * moving, 0.045));
}

#[test]
fn a_uniform_start_decays_towards_the_steady_speed() {
    let speeds = each_tick(
        &square(20_000, 2, 5000.0, "RandomWaypoint(speed_mps: (1, 19), start: Uniform)"),
        speed_mps,
    );
    near(speeds[0], 10.0, 0.12);
    near(speeds[1], 6.113, 0.12);
}

#[test]
fn static_and_reflected_players_are_spread_evenly() {
    for model in [
        "Static()",
        "RandomWalk(step_s: (50, 400))",
        "GaussMarkov(step_s: 20)",
        "LevyWalk(flight_m: (100, 5000))",
    ] {
        watch(&square(10_000, 3, 200.0, model), |world| {
            near(share_of(world.xs_m().iter().map(|x| !(50.0..950.0).contains(x))), 0.1, 0.012);
            near(share_of(world.ys_m().iter().map(|&y| y < 300.0)), 0.3, 0.018);
        });
    }
}

#[test]
fn a_random_walk_diffuses_at_the_known_rate() {
    // Of 20 steps' time, 19 steps are whole, and two parts make the last: the mean of u^2 + (1 - u)^2 is 2/3.
    let fields =
        "time: (duration_s: 80, tick_hz: 0.025), world: (size: PerPlayer(area_m2: 1e6), cell_radius_m: 1000),
                  players: (count: 20000), mobility: RandomWalk(speed_mps: (3, 3), step_s: (2, 2))";
    let ticks = each_tick(fields, places);
    near(mean(steps(&ticks[0], &ticks[1]).map(|step| step * step)), 36.0 * (19.0 + 2.0 / 3.0), 18.0);
}

/// The legs of many players in a world so large that none meets a wall.
fn legs(mobility: &str, players: u32, each: u32) -> Vec<Vec<Leg>> {
    let size_m = [1e7; 2];
    let model = Setup::of(&format!("mobility: {mobility}")).mobility.model(1, size_m, None);
    let draws = |id: u32| Draws(crate::random::Purpose::named("test").stream(1, id.into(), 0));
    let path = |id| {
        let (at_m, velocity_mps, memory) = Default::default();
        let mut walker =
            Walker { id, time_s: 0.0, at_m, velocity_mps, size_m, memory, draws: draws(id), terrain: None };
        let mut legs = vec![model.first_leg(&mut walker)];
        for last in 0..each as usize {
            let Leg { from_m, to_m, duration_s, .. } = legs[last];
            walker.at_m = to_m;
            walker.velocity_mps = [0, 1].map(|axis| (to_m[axis] - from_m[axis]) / duration_s);
            legs.push(model.next_leg(&mut walker));
        }
        legs
    };
    (0..players).map(path).collect()
}

#[test]
fn gauss_markov_speed_has_lag_one_correlation_alpha() {
    for alpha in [0.0, 0.4, 0.9] {
        let paths = legs(
            &format!("GaussMarkov(alpha: {alpha}, mean_speed_mps: 10, speed_deviation_mps: 2)"),
            4000,
            10,
        );
        let excess = |leg: &Leg| apart(leg.from_m, leg.to_m) / leg.duration_s - 10.0;
        let variance = mean(paths.iter().flatten().map(|leg| excess(leg).powi(2)));
        let pairs = paths.iter().flat_map(|path| path.windows(2));
        near(variance, 4.0, 0.2);
        near(mean(pairs.map(|pair| excess(&pair[0]) * excess(&pair[1]))) / variance, alpha, 0.015);
    }
}

#[test]
fn levy_flights_follow_their_power_law_and_start_steady() {
    let model = "LevyWalk(flight_m: (5, 500), flight_exponent: 1.5, pause_s: (1, 100), speed_mps: (2, 6))";
    let paths = legs(model, 2000, 40);
    let flights = || {
        paths.iter().flat_map(|path| &path[1..]).map(|leg| apart(leg.from_m, leg.to_m)).filter(|&m| m > 0.0)
    };
    for length_m in [10.0_f64, 50.0, 200.0] {
        let longer = ((5.0 / length_m).powf(1.5) - 0.001) / 0.999;
        near(share_of(flights().map(|flight| flight > length_m)), longer, 4.0 * (longer / 40_000.0).sqrt());
    }
    // The mean flight is 15 (1 - 0.1) / 0.999 m at a slowness of ln(3) / 4, and the mean pause ln(100) / 0.99 s.
    let (flight_m, pause_s) = (13.5135, 4.6517);
    let steady_mps = flight_m / (flight_m * 3_f64.ln() / 4.0 + pause_s);
    watch(&square(30_000, 8, 4.0, model), |world| near(speed_mps(world), steady_mps, 0.04));
}

#[test]
fn hotspots_draw_players_by_zipf_with_the_given_spread() {
    // With pauses this long, players are nearly always at a waypoint.
    let model = "Hotspots(count: 3, share: 0.6, spread_m: 10, at: [(0.2, 0.2), (0.8, 0.2), (0.5, 0.8)], pause_s: (1e6, 1e6))";
    watch(&square(30_000, 1, 1.0, model), |world| {
        for (rank, centre_m) in [(1.0, [200.0, 200.0]), (2.0, [800.0, 200.0]), (3.0, [500.0, 800.0])] {
            let own = 0.6 / rank / (11.0 / 6.0);
            near(share_within(world, centre_m, 50.0), own + 0.4 * 0.00785, 0.01);
            near(share_within(world, centre_m, 10.0), own * (1.0 - (-0.5_f64).exp()), 0.007);
        }
    });
}

#[test]
fn hotspots_start_in_their_steady_state() {
    for model in [
        "Hotspots(count: 2, spread_m: 40, at: [(0.3, 0.3)])",
        "Hotspots(count: 1, share: 1, spread_m: 40, at: [(0.3, 0.3)])",
    ] {
        let ticks = each_tick(&square(20_000, 2, 800.0, model), |world| {
            (speed_mps(world), share_within(world, [300.0; 2], 60.0))
        });
        near(ticks[0].0, ticks[1].0, 0.08);
        near(ticks[0].1, ticks[1].1, 0.017);
    }
}

#[test]
fn a_herd_follows_a_drifting_hotspot() {
    let model = "Hotspots(count: 1, share: 1, spread_m: 10, at: [(0.1, 0.5)], drift_mps: 1, drift_heading_deg: 0, pause_s: (0, 0))";
    let xs = each_tick(&square(500, 14, 100.0, model), |world| mean(world.xs_m().iter().copied()));
    near(xs[7] - xs[2], 500.0, 3.0);
    near(xs[13], 600.0, 12.0);
}

#[test]
fn parties_keep_their_formation_through_logins_and_gatherings() {
    let fields = "time: (duration_s: 40000, tick_hz: 0.001), world: (size: Fixed()),
                  players: (count: 1000, sessions: Exponential(mean_s: 20000)), mobility: Parties(size: 20, spread_m: 4),
                  events: [Gather(at_s: 1010, share: 0.5), Disperse(at_s: 1100)]";
    let mut squares = Vec::new();
    watch(fields, |world| {
        let places = places(world);
        for (&id, &at) in places.iter().filter(|&(id, _)| id % 20 != 0) {
            assert_eq!(world.party_of(id), Some(id / 20));
            squares.extend(places.get(&(id - id % 20)).map(|&leader| apart(at, leader).powi(2)));
        }
    });
    assert!(squares.iter().all(|&square| square < 24.0 * 24.0));
    near(mean(squares), 2.0 * 16.0, 2.5);
}

#[test]
fn a_party_moves_like_one_random_waypoint_player() {
    let steady_mps = 521.4 / (521.4 * 19_f64.ln() / 18.0 + 50.0);
    let model = "Parties(size: 1, speed_mps: (1, 19), pause_s: (0, 100))";
    watch(&square(20_000, 6, 40.0, model), |world| near(speed_mps(world), steady_mps, 0.12));
}

#[test]
fn teleports_come_at_their_rate_and_keep_zipf_shares() {
    let model = "Teleport(count: 2, at: [(0.1, 0.1), (0.9, 0.9)], spread_m: 10, stay_s: 50)";
    let ticks = each_tick(&square(10_000, 6, 20.0, model), places);
    for pair in ticks.windows(2) {
        near(share_of(pair[1].values().map(|at| at[0] < 500.0)), 2.0 / 3.0, 0.018);
        near(
            share_of(steps(&pair[0], &pair[1]).map(|step| step > 500.0)),
            4.0 / 9.0 * (1.0 - (-0.4_f64).exp()),
            0.013,
        );
    }
}

#[test]
fn a_mix_keeps_its_shares_and_its_parties_whole() {
    let model =
        "Mixed(parts: [(share: 1, model: Static()), (share: 3, model: Parties(size: 4, pause_s: (0, 0)))])";
    let ticks = each_tick(&square(4000, 2, 1.0, model), |world| {
        assert!((0..4000).all(|id| world.party_of(id) == world.party_of(id - id % 4)));
        near(share_of((0..4000).map(|id| world.party_of(id).is_some())), 0.75, 0.004);
        places(world)
    });
    near(share_of(steps(&ticks[0], &ticks[1]).map(|step| step == 0.0)), 0.25, 0.004);
}

#[test]
fn a_users_leg_that_cannot_be_walked_fails_the_run_with_the_reason() {
    struct Always(Leg);
    impl MobilityModel for Always {
        fn first_leg(&self, _: &mut Walker) -> Leg {
            Leg::rest([1.0; 2], 0.05)
        }

        fn next_leg(&self, _: &mut Walker) -> Leg {
            self.0
        }
    }
    for (leg, reason) in [
        (Leg::walk([1.0; 2], [-1.0, 1.0], 1.0), "outside the world"),
        (Leg::rest([f64::NAN; 2], 1.0), "outside the world"),
        (Leg::rest([1.0; 2], f64::NAN), "negative or not a number"),
        (Leg::walk([1.0; 2], [2.0; 2], 0.0), "never ends"),
        (Leg::rest([1.0; 2], 0.0), "legs in the tick"),
    ] {
        let mut world =
            World::with_model(&Setup::default().spec(), Level::new(), Some(Box::new(Always(leg)))).unwrap();
        let message = world.advance().unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}
