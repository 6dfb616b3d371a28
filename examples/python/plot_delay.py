"""How does delay grow with the players, on one server and on super-peers? Writes out/delay.png.

Delay covers only what arrives, so the share that does is drawn beside it. A second start does only the missing runs.
"""

import argparse

import matplotlib.pyplot as plt

import hexpeer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--players", default="500..16k:x2")
parser.add_argument("--seeds", type=int, default=3)
arguments = parser.parse_args()

runs = hexpeer.sweep(
    "default",
    set={"time.duration_s": 15, "hardware.server.up_mbps": 100},
    vary={"architecture": ["ClientServer", "Hybrid"], "players.count": arguments.players},
    seeds=arguments.seeds,
    out="out/delay",
)

figure, (delay, served) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
for axes, metric in [(delay, "delay_p99_ms"), (served, "served_share")]:
    means = runs.pivot_table(metric, index="players.count", columns="architecture")
    means.plot(ax=axes, marker="o", logx=True, logy=axes is delay, xlabel="Players", ylabel=metric)
    print(means.round(3), end="\n\n")
figure.savefig("out/delay.png", dpi=150)
