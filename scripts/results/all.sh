#!/usr/bin/env bash
# Makes all of results/ and docs/figures again, or only the parts named.
# Usage: scripts/results/all.sh [PART]...     HEXPEER names a binary to use in place of a release build.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ -z "${HEXPEER:-}" ]; then
    cargo build --release --locked --bin hexpeer
    HEXPEER=${CARGO_TARGET_DIR:-$PWD/target}/release/hexpeer
fi
export HEXPEER
[ $# -gt 0 ] || set -- validation scalability figures thesis tuning arena maps bezerra launch-day migration elastic peers papers regions ci-baseline
for part; do
    SECONDS=0
    if [ "$part" = ci-baseline ]; then
        scripts/check-curve.sh --accept
    else
        "scripts/results/$part.sh"
    fi
    echo "== $part took $SECONDS s"
done
