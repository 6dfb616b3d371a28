#!/usr/bin/env bash
# Writes results/arena: every policy on drawn workloads, three small ones under both networks, and decision times.
# HEXPEER names the binary. ARENA names a folder that keeps the runs, so that a second call resumes.
set -euo pipefail
hexpeer=${HEXPEER:-target/release/hexpeer}
out=results/arena
runs=${ARENA:-$(mktemp -d)}
[ -n "${ARENA:-}" ] || trap 'rm -rf "$runs"' EXIT

board=$("$hexpeer" compare configs/experiments/leaderboard.ron --yardstick --out "$runs/drawn" | sed -n '/^  policy/,/^Yardstick/p')
for model in Fast Packets; do
    "$hexpeer" compare configs/experiments/arena-small.ron --set network.model=$model --out "$runs/$model" > /dev/null
done
# Following jobs would lengthen the tick, and so flatter the share.
"$hexpeer" compare configs/experiments/decision-time.ron --set network.follow_jobs=false --threads 1 --out "$runs/time" > /dev/null

test=$(scripts/arena.py "$runs/drawn")
orders=$(scripts/arena.py "$runs/Fast" --order-beside "$runs/Packets")
times=$(scripts/decision_time.py "$runs/time")
cp "$runs"/drawn/leaderboard.csv "$out"
cat > "$out/README.md" <<PAGE
# The policy arena

Written by \`scripts/results/arena.sh\`. [docs/policies.md](../../docs/policies.md) explains the scores and the workloads.

## Leaderboard

Thirty drawn workloads, with one run of each policy on each. Every policy has its default settings, which are
[those that tuning found](tuned.txt) on other workloads. [leaderboard.csv](leaderboard.csv) has every metric.

\`\`\`text
$board
\`\`\`

## Adaptive against its rivals

The rivals are the policies that own by place and move players. The rival to beat on a workload is the one that chooses
the fewest moves, among those within 0.005 of the best overloaded share. Adaptive meets the test if it is within 0.005
too, with at most half that rival's chosen moves and at most 1.1 times its traffic between hosts.

$test

## Under both networks

\`experiments/arena-small\`, with the fast network and with packets.

$orders

## Decision time

A million players on 1,000 servers, with ten ticks and one load report a second. Wall-clock times on one thread of
$(sed -n 's/^model name[^:]*: //p;T;q' /proc/cpuinfo 2> /dev/null || uname -m). Other work on the machine stretches them, as it does \`decide ms\` above, so read the shares.

$times
PAGE
