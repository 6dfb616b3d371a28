"""Can a policy of 20 lines keep up with the built-in ones?"""

import argparse

import numpy as np

import hexpeer


def shed(view: hexpeer.View, limit: float = 0.85) -> dict[int, int]:
    """A region above the limit gives its border patches, heaviest first, to the lightest region that each touches."""
    patches, capacity, load = view.patches, view.regions.capacity, view.regions.load
    owner = np.empty(view.grid.cells, int)
    owner[patches.cell] = patches.region
    plan = {}
    crowded = np.flatnonzero(view.regions.utilisation[patches.region] > limit)
    for patch in crowded[np.argsort(-patches.load[crowded], kind="stable")]:
        home, weight = patches.region[patch], patches.load[patch] + patches.border_load[patch]
        if load[home] <= limit * capacity[home]:
            continue
        near = {home, *owner[view.grid.neighbours[patches.cell[patch]]]}
        after, to = min(((load[it] + weight) / capacity[it], it) for it in near if capacity[it] > 0)
        if after < load[home] / capacity[home]:
            load[home] -= weight
            load[to] += weight
            plan[patch] = to
    return plan


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duration-s", type=float, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    policies: list[str | hexpeer.Policy] = ["Static", "Threshold", "Adaptive", shed]
    # The question is about loads and moves, so delay may be rough.
    settings = {"time.duration_s": arguments.duration_s, "network.follow_jobs": False}
    print(hexpeer.compare("suite/herd", policies=policies, set=settings, seeds=arguments.seeds))
