#!/usr/bin/env bash
# Tunes every policy with one budget, and writes results/arena/tuned.txt. A test holds the policies' defaults to that file.
# HEXPEER names the binary. TUNING names a folder that keeps the runs, so that a second call resumes.
set -euo pipefail
hexpeer=${HEXPEER:-target/release/hexpeer}
runs=${TUNING:-$(mktemp -d)}
[ -n "${TUNING:-}" ] || trap 'rm -rf "$runs"' EXIT

tuned=
for policy in $("$hexpeer" list policies | awk '{ print $1 }'); do
    tune=("$hexpeer" tune experiments/training --policy "$policy" --budget 240)
    if [[ $("${tune[@]}" --dry-run) == Searching* ]]; then
        "${tune[@]}" --out "$runs/$policy" | tail -n 3
        tuned+=$(cat "$runs/$policy/best.ron")$'\n'
    fi
done
printf %s "$tuned" > results/arena/tuned.txt
