"""Can an agent learn to balance a flash crowd from its reward alone?

It scores each move of a cell, to a region beside it or to the lightest, by a weighted sum of a few features. The
cross-entropy method finds the weights, starting from nothing. It is then judged on seeds that it has never seen.
"""

import argparse
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

import hexpeer

SCENARIO = "suite/flash-crowd"
FEATURES = 8
MOVES_A_STEP = 6


@dataclass
class Agent:
    weights: NDArray[np.float64]
    neighbours: NDArray[np.int64]

    def __call__(self, observation: hexpeer.Observation) -> NDArray[np.int64]:
        owner, load = observation["cell_region"].copy(), observation["cell_load"]
        capacity = np.maximum(observation["region_capacity"], 1e-9)
        used = np.where(observation["region_capacity"] > 0, observation["region_load"] / capacity, 9.0)
        around = owner[self.neighbours]
        choices = np.column_stack([around, np.full(len(owner), used.argmin())])
        cell, choice = np.nonzero(choices != owner[:, None])
        home, to = owner[cell], choices[cell, choice]
        features = [
            np.ones(len(cell)),
            5 * (used[home] - 0.8),
            5 * (used[to] - 0.8),
            10 * np.maximum(used[home] - 0.8, 0),
            20 * load[cell] / capacity[to],
            observation["cell_players"][cell] / 10,
            (around[cell] == to[:, None]).sum(axis=1) / 3,
            (around[cell] == home[:, None]).sum(axis=1) / 3,
        ]
        score = self.weights @ np.array(features)
        best = np.argsort(score, kind="stable")[-MOVES_A_STEP:]
        best = best[score[best] > 0]
        owner[cell[best]] = to[best]
        return owner


def play(env: gymnasium.Env[Any, Any], agent: Agent, seed: int) -> float:
    (observation, _), total, is_over = env.reset(seed=seed), 0.0, False
    while not is_over:
        observation, reward, _, is_over, _ = env.step(agent(observation))
        total += float(reward)
    return total


def train(env: hexpeer.BalanceEnv, generations: int, population: int) -> Agent:
    random, mean, spread = np.random.default_rng(0), np.zeros(FEATURES), np.ones(FEATURES)
    for generation in range(generations):
        # A generation shares one world, so that its returns differ by the weights alone.
        tried = mean + spread * random.standard_normal((population, FEATURES))
        returns = np.array([play(env, Agent(weights, env.grid.neighbours), 10_000 + generation) for weights in tried])
        best = tried[np.argsort(returns)[-max(population // 4, 1) :]]
        mean, spread = best.mean(axis=0), 0.5 * (spread + best.std(axis=0))
        print(
            f"generation {generation + 1}: median return {np.median(returns):.2f}, best {returns.max():.2f}", flush=True
        )
    return Agent(mean, env.grid.neighbours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=12)
    parser.add_argument("--population", type=int, default=20)
    parser.add_argument("--duration-s", type=float, default=300)
    parser.add_argument("--seed", type=int, default=7001, help="the first of the seeds that judge it")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--out", help="a folder for the comparison")
    arguments = parser.parse_args()
    # The question is about loads and moves, so delay may be rough.
    settings = {"time.duration_s": arguments.duration_s, "network.follow_jobs": False}

    env = hexpeer.BalanceEnv(SCENARIO, set=settings)
    agent = train(env, arguments.generations, arguments.population)
    print("weights:", agent.weights.round(2))
    # Static keeps blocks of equal area. `idle` has the agent's balanced start, so only the gap to it was learned.
    own: dict[str, hexpeer.Policy] = {"idle": lambda view: None, "agent": env.policy(agent)}
    seed, seeds, out = arguments.seed, arguments.seeds, arguments.out
    print(
        hexpeer.compare(SCENARIO, policies=["Static", "Adaptive", own], set=settings, seed=seed, seeds=seeds, out=out)
    )


if __name__ == "__main__":
    main()
