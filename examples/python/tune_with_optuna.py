"""Which thresholds serve a flash crowd best? Optuna searches on some seeds, and others judge what it found."""

import argparse

import optuna

import hexpeer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=30)
parser.add_argument("--duration-s", type=float, default=300)
parser.add_argument("--seeds", type=int, default=3)
arguments = parser.parse_args()
# The question is about loads and moves, so delay may be rough.
SETTINGS = {"time.duration_s": arguments.duration_s, "network.follow_jobs": False}


def central(overloaded: float, margin: float) -> str:
    return f"Central(overloaded: {overloaded:.3f}, target: {overloaded - margin:.3f})"


def lost_s(trial: optuna.Trial) -> float:
    """The seconds that the mean player is overloaded, and one more for each time that it is moved."""
    policy = central(trial.suggest_float("overloaded", 0.7, 1.0), trial.suggest_float("margin", 0.01, 0.2))
    runs = hexpeer.compare("suite/flash-crowd", policies=policy, set=SETTINGS, seed=1001, seeds=arguments.seeds).runs
    measured_s = arguments.duration_s - 30
    return float((runs["overloaded_share"] * measured_s + runs["handoffs_moved"] / runs["players_mean"]).mean())


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1))
study.optimize(lost_s, n_trials=arguments.trials)
policies = ["Central", central(**study.best_params)]
print(hexpeer.compare("suite/flash-crowd", policies=policies, set=SETTINGS, seed=1, seeds=arguments.seeds))
