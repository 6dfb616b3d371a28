#!/usr/bin/env bash
# Makes results/regions. HEXPEER names the binary, and DATA a folder of public data with a latency matrix.
set -euo pipefail

if [ -z "${DATA:-}" ]; then
    echo "skipped: results/regions needs DATA; see scripts/regions.py --help"
    exit 0
fi
scripts/regions.py "$DATA/latency/aws_21.csv"
