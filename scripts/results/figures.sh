#!/usr/bin/env bash
# Makes the README's figures in docs/figures: the map from a small run, and the curves from a finished sweep.
# Usage: HEXPEER=target/release/hexpeer scripts/results/figures.sh [SWEEP]     (default: results/scalability)
set -euo pipefail
cd "$(dirname "$0")/../.."
: "${HEXPEER:?set it to the hexpeer binary}"

sweep=${1:-results/scalability}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p docs/figures 

# Players pour into three towns, and the super-peers' regions split around them.
"$HEXPEER" run default --set players.count=2500 --set 'players.population=Ramp(from_share: 0.3, over_s: 30)' \
    --set 'world=(size: Fixed(width_m: 1800, height_m: 1250), cell_radius_m: 40)' --set time.duration_s=30 \
    --set 'mobility=Hotspots(count: 3, share: 0.5, spread_m: 130)' --out "$work/map" >/dev/null
"$HEXPEER" report "$work/map" >/dev/null
cp "$work/map/charts/map.svg" docs/figures/map.svg

if [ ! -f "$sweep/runs.csv" ]; then
    echo "error: $sweep has no runs.csv; make it with: hexpeer sweep experiments/scalability --out $sweep" >&2
    exit 2
fi
"$HEXPEER" plot "$sweep" --x players.count --y delay_p99_ms --width-mm 120 --out docs/figures/scalability.svg --overwrite
