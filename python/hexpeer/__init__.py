"""A simulator of the architectures of massively multiplayer online games.

    result = hexpeer.run("default", set={"players.count": 5000, "balancer": "KdTree"}, seed=1)
    result.metrics["delay_p99_ms"], result.ticks

`run`, `sweep`, `capacity`, `compare`, `tune`, `verify` and `calibrate` do what the commands of those names do, on the
same engine, and `load` reads any result folder. `Simulation` steps a run a tick at a time. A `Policy` balances the
load, and the Gymnasium environment `hexpeer/Balance-v0` trains one. docs/python.md is the guide.
"""

import gymnasium as _gymnasium

from _hexpeer.native import VERSION as _VERSION
from _hexpeer.native import PlanError, RunError, ScenarioError

from ._commands import calibrate, capacity, compare, run, sweep, tune, verify
from ._environment import BalanceEnv, Observation, Ticks, default_reward
from ._metrics import METRICS, Metrics, Summary
from ._policy import Grid, Patches, Plan, Policy, Regions, View
from ._results import Calibration, Capacity, Comparison, Result, Run, Sweep, Tuning, Verification, load
from ._simulation import Simulation

__version__ = _VERSION

__all__ = [
    "METRICS",
    "BalanceEnv",
    "Calibration",
    "Capacity",
    "Comparison",
    "Grid",
    "Metrics",
    "Observation",
    "Patches",
    "Plan",
    "PlanError",
    "Policy",
    "Regions",
    "Result",
    "Run",
    "RunError",
    "ScenarioError",
    "Simulation",
    "Summary",
    "Sweep",
    "Ticks",
    "Tuning",
    "Verification",
    "View",
    "calibrate",
    "capacity",
    "compare",
    "default_reward",
    "load",
    "run",
    "sweep",
    "tune",
    "verify",
]

_gymnasium.register("hexpeer/Balance-v0", entry_point="hexpeer:BalanceEnv")
