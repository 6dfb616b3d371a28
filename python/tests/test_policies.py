"""Python's policies against the same ones as programs."""

import json
import sys
import threading
import traceback
from pathlib import Path

import numpy as np
import pytest

import hexpeer

PROGRAM = """
import json, sys
with open("seen.json", "w") as log:
    for line in sys.stdin:
        log.write(line)
        report = json.loads(line)
        players = [patch["players"] for patch in report["patches"]]
        moves = [[players.index(max(players)), int(report["time_s"]) % 4]]
        print(json.dumps({"moves": moves}), flush=True)
"""


def move(view):
    return int(view.patches.players.argmax()), int(view.time_s) % 4


class Recorder:
    def __init__(self):
        self.views = []

    def __call__(self, view):
        self.views.append(view)
        return [move(view)]

    start = __call__


def test_a_policy_sees_and_pays_what_a_program_does(command, small, small_flags):
    Path("program.py").write_text(PROGRAM)
    flags = [*small_flags, "--set=hosting.report_delay_s=0.5", "--seed=9"]
    command("run", *flags, f"--policy-command={sys.executable} program.py", "--out=theirs")
    result = hexpeer.run(set=small | {"hosting.report_delay_s": 0.5}, seed=9, policy=(policy := Recorder()))
    assert result.data == hexpeer.load("theirs").data and result.metrics["handoffs_moved"] > 0

    messages = [json.loads(line) for line in Path("seen.json").read_text().splitlines()]
    for view, message in zip(policy.views, messages, strict=True):
        assert all(getattr(view, name) == message[name] for name in ("time_s", "measured_at_s", "copy_load"))
        for part in ("regions", "patches"):
            for field in message[part][0]:
                assert getattr(getattr(view, part), field).tolist() == [it[field] for it in message[part]], field
    world, grid = messages[0]["world"], view.grid
    assert (view.seed, view.reach_m, list(grid.size_m)) == (9, world["reach_m"], world["size_m"])
    assert grid.centres_m.tolist() == [cell["centre_m"] for cell in world["cells"]]
    beside = [[it for it in row if it != cell] for cell, row in enumerate(grid.neighbours.tolist())]
    assert beside == [cell["neighbours"] for cell in world["cells"]]


def test_every_form_of_plan_means_the_same(small):
    def for_every_patch(view):
        patch, region = move(view)
        view.patches.region[patch] = region
        return view.patches.region.astype(np.uint8)

    forms = {
        "dict": lambda view: dict([move(view)]),
        "pairs": lambda view: [move(view)],
        "array": lambda view: np.array([move(view)]),
    }
    idle = {"none": lambda view: None, "empty": lambda view: {}, "same": lambda view: view.patches.region}
    runs = hexpeer.compare("default", set=small, policies=[forms, for_every_patch, idle]).runs
    hashes = runs.set_index("policy")["state_hash"]
    assert len(set(hashes[[*forms, "for_every_patch"]])) == len(set(hashes[list(idle)])) == 1
    assert hashes.nunique() == 2


class Counter:
    calls = 0

    def __call__(self, view):
        self.calls += 1
        return {int(view.patches.players.argmax()): self.calls % 3}


def test_each_run_has_its_own_copy_of_a_policys_state(small):
    runs = hexpeer.sweep("default", set=small, seeds=4, policy=Counter(), threads=3)
    alone = [hexpeer.Simulation(set=small, seed=seed, policy=Counter()).run().state_hash for seed in runs["seed"]]
    assert runs["state_hash"].tolist() == alone
    (policy := Counter()).lock = threading.Lock()
    with pytest.raises(hexpeer.ScenarioError, match="cannot be copied"):
        hexpeer.sweep("default", set=small, policy=policy)


STARTS = {
    "run": lambda policy, **options: hexpeer.run(policy=policy, **options),
    "step": lambda policy, **options: hexpeer.Simulation(policy=policy, **options).run(),
    "compare": lambda policy, **options: hexpeer.compare("default", policies=["Static", policy], seeds=3, **options),
    "capacity": lambda policy, **options: hexpeer.capacity("default", require="splits<=1", policy=policy, **options),
}


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("kind", [ZeroDivisionError, SystemExit])
def test_an_exception_comes_back_with_its_traceback(small, start, kind):
    def faulty(view):
        if view.time_s > 2:
            raise kind("mine")

    with pytest.raises(kind, match="mine") as raised:
        STARTS[start](faulty, set=small)
    assert traceback.extract_tb(raised.tb)[-1].line == 'raise kind("mine")'


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({10**6: 0}, "moves patch 1000000"),
        ({0: 4}, "names region 4"),
        ({-1: 0}, "count from 0"),
        ({0: 2**32}, "count from 0"),
        ([(0, 1), (0, 2)], "twice"),
        ({0: 1.5}, "not whole numbers"),
        ([0, 1, 2], "has shape"),
        ([(0, 1), (2,)], "differ in length"),
        ("left", "is a str"),
    ],
)
def test_an_impossible_plan_is_refused(small, plan, words):
    with pytest.raises(hexpeer.PlanError, match=words):
        hexpeer.run(set=small, policy=lambda view: plan)


def test_a_policy_may_run_the_engine_but_not_its_own_simulation(small):
    seen = []

    def look_ahead(view):
        seen.append(hexpeer.Simulation(set=small | {"time.duration_s": 2}).run().state_hash)

    hexpeer.run(set=small | {"time.duration_s": 2}, policy=look_ahead)
    assert seen == [hexpeer.run(set=small | {"time.duration_s": 2}).state_hash] * 2
    simulation = hexpeer.Simulation(set=small, policy=lambda view: simulation.step())
    with pytest.raises(hexpeer.RunError, match="middle of a step"):
        simulation.step()
