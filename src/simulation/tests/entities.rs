//! The entities beside players, against brute force.

use crate::world::Slot;
use crate::{Scenario, Simulation};

#[test]
fn views_and_the_awake_are_those_that_every_pair_gives() {
    for (seed, design) in
        ["ClientServer()", "Zoned(servers: Fixed(5))", "Sharded(servers: Fixed(3))"].iter().enumerate()
    {
        let text = format!(
            "(seed: {seed}, time: (duration_s: 3, warmup_s: 0), world: (size: Fixed(width_m: 900, height_m: 400)),
              players: (count: 90, sessions: Exponential(mean_s: 10)), interest: Radius(radius_m: 35), architecture: {design},
              network: (forwarding: Loop()),
              entities: [(amount: Count(400), mobility: RandomWalk(speed_mps: (20, 40))), (amount: PerKm2(50), range_m: 130)])"
        );
        let mut simulation = Simulation::new(&Scenario::from_ron(&text).unwrap()).unwrap();
        while simulation.step().unwrap().is_some() {
            let (players, hosts) = (&simulation.world, &simulation.deployment.placement().assignment.host);
            for (herd, (count, range_m)) in simulation.entities.herds.iter().zip([(400, 35.0), (18, 130.0)]) {
                let is_near = |player: usize, entity: usize| {
                    let ([x, y], [to_x, to_y]) =
                        (players.at_m(player as Slot), herd.world.at_m(entity as Slot));
                    libm::hypot(x - to_x, y - to_y) <= range_m
                };
                let seen = |player| (0..count).filter(|&entity| is_near(player, entity)).count() as u32;
                assert_eq!(herd.in_view, (0..players.len()).map(seen).collect::<Vec<_>>());
                // Zones share one world, and each shard has its own.
                let awake = (0..count).map(|entity| {
                    let near = (0..players.len()).filter(|&player| is_near(player, entity));
                    let copies =
                        near.map(|player| if design.starts_with("Sharded") { hosts[player] } else { 0 });
                    copies.collect::<std::collections::BTreeSet<_>>().len() as u32
                });
                assert_eq!(herd.awake.iter().sum::<u32>(), awake.sum::<u32>(), "{design}");
            }
        }
        let has_crossed = simulation.summary().metric("entity_handoffs").is_some_and(|it| it > 0.0);
        assert_eq!(has_crossed, design.starts_with("Zoned"));
    }
}
