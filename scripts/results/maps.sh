#!/usr/bin/env bash
# Makes results/maps. HEXPEER names the binary.
set -euo pipefail

scripts/maps.py --hexpeer "${HEXPEER:-target/release/hexpeer}"
