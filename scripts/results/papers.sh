#!/usr/bin/env bash
# Makes results/papers. HEXPEER names the binary, and DATA a folder of public data with two population curves.
set -euo pipefail

if [ -z "${DATA:-}" ]; then
    echo "skipped: results/papers needs DATA; see scripts/papers.py --help"
    exit 0
fi
scripts/papers.py "$DATA"
