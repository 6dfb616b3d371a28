#!/usr/bin/env bash
# Makes results/scalability. HEXPEER names the binary.
set -euo pipefail
# An old folder may hold another model's runs.
runs=out/scalability
rm -rf "$runs"

"$HEXPEER" sweep configs/experiments/scalability.ron --out "$runs"
"$HEXPEER" check "$runs"
mkdir -p results/scalability
cp "$runs"/{experiment.json,provenance.json,points.csv,runs.csv,groups.csv} results/scalability
