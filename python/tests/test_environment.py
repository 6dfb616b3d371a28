"""The Gymnasium environment against runs and comparisons."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import hexpeer

POOLS = {
    "servers": {},
    "failing": {"hosting.failures": ["At(host: 1, fail_s: 1, recover_s: 6)"], "hosting.report_delay_s": 0.5},
    "super-peers": {"architecture": "Hybrid(region_capacity: 30)"},
}


def make(**arguments):
    return gymnasium.make("hexpeer/Balance-v0", scenario="default", **arguments)


def act(observation):
    action = observation["cell_region"]
    action[observation["cell_players"].argmax()] = observation["region_load"][:4].argmin()
    return action


def play(env, seed):
    (observation, _), rewards, is_over = env.reset(seed=seed), [], False
    while not is_over:
        observation, reward, terminated, is_over, info = env.step(act(observation))
        assert observation in env.observation_space and not terminated
        rewards.append(reward)
    return rewards, info["summary"]


@pytest.mark.parametrize("pool", POOLS)
def test_it_passes_check_env(small, pool):
    check_env(make(set=small | POOLS[pool]).unwrapped)


@pytest.mark.parametrize("pool", POOLS)
def test_an_episode_is_the_agents_run_in_a_comparison(small, pool):
    env = make(set=small | POOLS[pool], rough_delay=False)
    rewards, summary = play(env, 5)
    result = hexpeer.compare("default", set=small | POOLS[pool], seed=5, policies={"agent": env.unwrapped.policy(act)})
    run = hexpeer.load(result.folder / "runs" / result.runs["run"].item())
    assert summary.data == run.data and len(rewards) == 8

    ticks = run.ticks[run.ticks["time_s"] > POOLS[pool].get("hosting.report_delay_s", 0)]
    lost_s = (ticks["overloaded_share"] + ticks["unserved_share"]) / 4 + ticks["handoffs_moved"] / ticks["players_mean"]
    assert sum(rewards) == pytest.approx(-lost_s.sum()) and ticks["handoffs_moved"].sum() > 0
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.action_space.sample())


@pytest.mark.parametrize("pool", POOLS)
def test_delay_is_rough_only_where_the_reward_cannot_tell(small, pool):
    def episode(settings=(), **arguments):
        rewards, summary = play(make(set=small | POOLS[pool] | dict(settings), **arguments), 5)
        return rewards, summary.metrics["delay_mean_ms"]

    (rough_rewards, rough_ms), fine = episode(), episode(rough_delay=False)
    assert rough_rewards == fine[0] and rough_ms != fine[1]
    assert episode(reward=lambda ticks: hexpeer.default_reward(ticks)) == fine
    assert episode({"network.follow_jobs": True, "network.samples_per_tick": None}) == fine


def test_the_observation_adds_up_the_views_patches(small):
    env, shared = make(set=small | {"world.cell_radius_m": 90}).unwrapped, 0
    observation, _ = env.reset(seed=1)
    for _ in range(7):
        patches, by_part = env.view.patches, np.zeros((env.grid.cells, 4))
        np.add.at(by_part, (patches.cell, patches.region), patches.load + 1e-12)
        shared += np.count_nonzero((by_part > 0).sum(axis=1) > 1)
        chosen = by_part[np.arange(env.grid.cells), observation["cell_region"]]
        np.testing.assert_allclose(chosen, by_part.max(axis=1), atol=1e-10)
        assert (chosen > 0).all() and observation["cell_players"].sum() == 200
        assert observation["cell_load"].sum() == pytest.approx(observation["region_load"].sum(), rel=1e-5)
        observation, *_ = env.step(observation["cell_region"])
    assert shared > 0


def test_a_reward_of_ones_own_sees_each_tick_of_the_step(small):
    rewards, _ = play(make(set=small, reward=lambda ticks: ticks["players_mean"].sum() * ticks.tick_s), 1)
    assert rewards == [200] * 7 + [150]


def test_resets_without_a_seed_draw_new_worlds_from_the_last_seed(small):
    env = make(set=small)
    seeds = [[env.reset(seed=seed)[1]["seed"] for seed in (3, None, None)] for _ in range(2)]
    assert seeds[0] == seeds[1] and seeds[0][0] == 3 and len(set(seeds[0])) == 3
    assert make(set=small | {"seed": 8}).reset()[1]["seed"] == 8


@pytest.mark.parametrize("mode", [{}, {"context": "fork"}, {"context": "spawn"}], ids=["sync", "fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_vector_environments_give_what_single_ones_do(small, mode):
    expected = [play(make(set=small), seed)[0] for seed in (4, 5)]
    vectors = {"vectorization_mode": "async" if mode else "sync", "vector_kwargs": mode}
    envs = gymnasium.make_vec("hexpeer/Balance-v0", 2, **vectors, scenario="default", set=small)
    (observations, _), rewards = envs.reset(seed=4), []
    for _ in range(8):
        each = [{name: array[at] for name, array in observations.items()} for at in range(2)]
        observations, reward, _, truncated, info = envs.step(np.array([act(it) for it in each]))
        rewards.append(reward)
    assert truncated.all() and info["summary"][0].state_hash != info["summary"][1].state_hash
    assert not envs.step(observations["cell_region"])[3].any()
    envs.close()
    assert np.transpose(rewards).tolist() == expected


def test_what_cannot_be_balanced_or_done_is_refused(small):
    with pytest.raises(hexpeer.ScenarioError, match="no regions to balance"):
        make(set=small | {"architecture": "ClientServer"})
    with pytest.raises(hexpeer.ScenarioError, match="ends before"):
        make(set=small | {"hosting.report_delay_s": 60})
    env = make(set=small).unwrapped
    owners = env.reset(seed=1)[0]["cell_region"]
    for action in (owners[1:], owners + 4, owners - 4, owners * 1.0):
        with pytest.raises(hexpeer.PlanError):
            env.step(action)
    assert env.step(owners)[4]["time_s"] == 1
