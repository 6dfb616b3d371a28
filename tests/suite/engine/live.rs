//! A run that is changed between its ticks, against one whose scenario says the same beforehand.

use std::sync::Mutex;

use hexpeer::balance::{Balancer, PolicyFailure};
use hexpeer::experiment::{Event as News, Experiment, ExperimentError, Runner, Sweep};
use hexpeer::hosting::{LoadView, Plan};
use hexpeer::world::{Disperse, Event, Gather, LoginWave};
use hexpeer::{Scenario, Simulation};

fn scenario(architecture: &str, more: &str) -> Scenario {
    Scenario::from_ron(&format!(
        "(players: (count: 300, sessions: Exponential(mean_s: 30)), time: (duration_s: 12, warmup_s: 0, tick_hz: 5),
          architecture: {architecture}, {more})"
    ))
    .unwrap()
}

#[test]
fn failures_and_crowds_between_steps_give_the_run_that_a_scenario_with_them_gives() {
    let (mut gather, mut wave) = (Gather::default(), LoginWave::default());
    (gather.spread_m, wave.over_s) = (20.0, 1.0);
    let written = "hosting: (failures: [At(host: 1, fail_s: 1, recover_s: 8)]),
        events: [Gather(at_s: 2, spread_m: 20), LoginWave(at_s: 3, over_s: 1), Disperse(at_s: 6)]";
    for pool in
        ["Zoned(servers: Fixed(4))", "Mirrored(servers: Fixed(3))", "Sharded(servers: Fixed(3))", "Hybrid()"]
    {
        let mut live = Simulation::new(&scenario(pool, "")).unwrap();
        for tick in 0..live.ticks() {
            match tick {
                5 | 6 => live.fail_host(1).unwrap(),
                10 => live.add_event(Event::Gather(gather.clone())).unwrap(),
                15 => live.add_event(Event::LoginWave(wave.clone())).unwrap(),
                20 => live.fail_host(2).and_then(|()| live.restore_host(2)).unwrap(),
                25 => assert!(live.fail_host(9999).is_err() && live.restore_host(0).is_err()),
                30 => live.add_event(Event::Disperse(Disperse::default())).unwrap(),
                40 => live.restore_host(1).unwrap(),
                _ => {}
            }
            live.step().unwrap();
        }
        let planned = scenario(pool, written);
        assert_eq!(live.scenario(), &planned);
        assert_eq!(live.summary(), Simulation::new(&planned).unwrap().run().unwrap(), "{pool}");
        assert!(live.fail_host(0).is_err());
    }
}

/// Gives one patch of each report to the last open region, or leaves that to the caller.
struct Nudge(bool);

fn nudge(view: &LoadView) -> Plan {
    let fullest = (0..view.patches.len()).max_by_key(|&at| view.patches[at].players);
    Plan::towards(view, fullest.zip(view.open_regions().last()))
}

impl Balancer for Nudge {
    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(if self.0 && view.is_fresh { nudge(view) } else { Plan::default() })
    }
}

#[test]
fn a_plan_from_outside_costs_what_the_balancer_would_pay() {
    for pool in ["Zoned(servers: Fixed(4))", "Hybrid()"] {
        let scenario = scenario(pool, "hosting: (report_period_s: 1, report_delay_s: 0.4)");
        let start = |acts| Simulation::builder(&scenario).balancer(Box::new(Nudge(acts))).build().unwrap();
        let (mut live, mut seen_s) = (start(false), None);
        assert!(live.order(Plan::default()).is_err());
        while live.step().unwrap().is_some() {
            let Some(view) = live.load_view().filter(|view| Some(view.measured_at_s) != seen_s) else {
                continue;
            };
            let (plan, mut impossible) = (nudge(view), nudge(view));
            seen_s = Some(view.measured_at_s);
            impossible.send(0, 9999);
            assert!(live.order(impossible).is_err());
            live.order(plan).unwrap();
        }
        assert_eq!(live.summary(), start(true).run().unwrap(), "{pool}");
        assert_ne!(live.summary().state_hash, start(false).run().unwrap().state_hash);
    }
}

#[test]
fn a_stopped_sweep_keeps_its_finished_runs_and_flags_none() {
    let (folder, mut experiment) = (tempfile::tempdir().unwrap(), Experiment::new(scenario("Hybrid()", "")));
    experiment.seeds = 3;
    let (sweep, shares, mut runner) =
        (Sweep::plan(experiment).unwrap(), Mutex::new(Vec::new()), Runner::default());
    let (stop, shares) = (runner.stop.clone(), &shares);
    runner.threads = 1;
    runner.listener = Box::new(move |news| match news {
        News::Progress { share, .. } if share > 0.5 => {
            shares.lock().unwrap().push(share);
            stop.request();
        }
        News::Failed { reason, .. } => panic!("{reason}"),
        _ => {}
    });
    assert!(matches!(runner.run(&sweep, folder.path()), Err(ExperimentError::Stopped)));
    assert_eq!(shares.lock().unwrap().len(), 1);
    let tally = Runner::default().run(&sweep, folder.path()).unwrap();
    assert_eq!((tally.tried, tally.finished), (2, 3));
}
