"""A stepped run against the command's files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hexpeer


def test_steps_show_the_commands_positions_loads_and_metrics(command, small, small_flags):
    command("run", *small_flags, "--set=players.sessions.mean_s=20", "--out=theirs", "--positions=positions.csv")
    theirs, positions = hexpeer.load("theirs"), pd.read_csv("positions.csv", converters=dict.fromkeys("xy", float))
    simulation = hexpeer.Simulation(set=small | {"players.sessions.mean_s": 20})
    assert simulation.positions.shape == (200, 2) and np.isnan(simulation.host_loads).all()
    players, loads = [], []
    for tick, metrics in enumerate(simulation):
        expected = positions[positions["time"] == simulation.time_s]
        np.testing.assert_array_equal(simulation.positions, expected[["x", "y"]])
        np.testing.assert_array_equal(simulation.ids, expected["id"])
        row = theirs.ticks.iloc[tick]
        assert metrics == {name: None if pd.isna(row[name]) else row[name] for name in hexpeer.METRICS}
        players.append(np.bincount(simulation.regions, minlength=4))
        loads.append(simulation.host_resources)
    hosts = theirs.hosts
    np.testing.assert_allclose(np.mean(players[4:], axis=0), hosts["players_mean"])
    np.testing.assert_allclose(np.mean(loads[4:], axis=0), hosts.filter(regex="utilisation_(cpu|.*link)"))
    assert simulation.is_done and simulation.step() is None and simulation.summary().data == theirs.data


def test_regions_belong_to_the_positions_beside_them(small):
    simulation = hexpeer.Simulation(set=small | {"balancer": "Static", "players.sessions.mean_s": 5})
    for _ in simulation:
        offsets = simulation.positions[:, None] - simulation.grid.centres_m
        cells = (offsets**2).sum(axis=2).argmin(axis=1)
        assert pd.Series(simulation.regions).groupby(cells).nunique().max() == 1
    assert len(set(simulation.regions)) > 1


@pytest.mark.parametrize("threads", [1, 2])
def test_a_disturbed_run_is_the_one_whose_scenario_says_so_beforehand(command, small, small_flags, threads):
    simulation = hexpeer.Simulation(set=small, threads=threads)
    actions = {
        4: lambda: simulation.fail_host(np.int64(1)),
        6: lambda: simulation.gather(share=0.5, at=[0.9, 0.1], speed_mps=(20, 30)),
        8: lambda: simulation.log_in(33, over_s=1),
        20: lambda: simulation.restore_host(1),
        24: simulation.disperse,
    }
    for metrics in simulation:
        assert simulation.hosts_working[1] == (not 4 < simulation.ticks_done <= 20)
        assert np.isnan(simulation.host_loads[1]) != simulation.hosts_working[1]
        actions.get(simulation.ticks_done, lambda: None)()
    assert metrics["players_mean"] == 233
    events = """events=[Gather(at_s: 1.5, share: 0.5, at: (0.9, 0.1), speed_mps: (20, 30)),
        LoginWave(at_s: 2, share: 0.165, over_s: 1), Disperse(at_s: 6)]"""
    failures = "hosting.failures=[At(host: 1, fail_s: 1, recover_s: 5)]"
    command("run", *small_flags, "--set", events, "--set", failures, "--out=planned")
    Path("live.ron").write_text(simulation.scenario)
    command("run", "live.ron", "--out=repeated")
    assert simulation.summary().data == hexpeer.load("planned").data == hexpeer.load("repeated").data


def test_a_refused_disturbance_changes_nothing(small):
    simulation = hexpeer.Simulation(set=small)
    simulation.step()
    for refused, words in [
        (lambda: simulation.fail_host(4), "only hosts 0 to 3"),
        (lambda: simulation.fail_host(-1), "host: is -1"),
        (lambda: simulation.restore_host(0), "nothing to restore"),
        (lambda: simulation.gather(share=2), "share"),
        (lambda: simulation.gather(at=(5, float("nan"))), "at"),
        (lambda: simulation.log_in(10**12), "share"),
    ]:
        with pytest.raises(hexpeer.ScenarioError, match=words):
            refused()
    assert simulation.run().state_hash == hexpeer.run(set=small).state_hash
    with pytest.raises(hexpeer.ScenarioError, match="has ended"):
        simulation.fail_host(0)
    with pytest.raises(hexpeer.ScenarioError, match="memory budget"):
        hexpeer.Simulation(set=small, memory="100M").log_in(10**7)


def test_every_architecture_can_be_watched(command, small):
    for name in [line.split()[0] for line in command("list", "architectures").stdout.splitlines()]:
        simulation = hexpeer.Simulation(set=small | {"architecture": name, "players.count": 40})
        for _ in range(3):
            assert len(simulation.regions) == len(simulation.positions) == 40, name
            assert simulation.regions.max() < len(simulation.host_loads), name
            simulation.step()
        assert np.nanmax(simulation.host_loads) > 0, name
