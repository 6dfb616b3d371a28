#!/usr/bin/env bash
# Counts how often the default gate fails an unchanged game. Each trial makes a baseline and a sweep with seeds of their own.
# Usage: scripts/measure-false-alarms.sh TRIALS SCENARIO|EXPERIMENT [OPTIONS OF SWEEP]...     At most 1,000 seeds a sweep.
# HEXPEER names the binary.
set -euo pipefail
[ $# -ge 2 ] || { sed -n '3s/^# //p' "$0" >&2; exit 2; }
hexpeer=${HEXPEER:-hexpeer}
trials=$1
shift
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

alarms=0
for ((trial = 1; trial <= trials; trial++)); do
    for side in 0 1; do
        "$hexpeer" sweep "$@" --seed $((1000 * (2 * trial + side))) --out "$dir/$side" > "$dir/said" 2>&1 ||
            { cat "$dir/said" >&2; exit 2; }
    done
    "$hexpeer" check "$dir/1" --baseline "$dir/0" > "$dir/said" || {
        [ $? = 1 ] || exit 2
        cat "$dir/said" >&2
        alarms=$((alarms + 1))
    }
    rm -rf "$dir/0" "$dir/1"
done
echo "$alarms false alarms in $trials trials"
