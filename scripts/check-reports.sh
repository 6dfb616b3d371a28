#!/usr/bin/env bash
# Makes each kind of report in out/reports, and uses it in headless Chromium. Needs chromium and python3 on PATH.
# HEXPEER names a binary to use in place of a release build. For screenshots: scripts/check-reports.sh --shots DIR
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${HEXPEER:-}" ]; then
    cargo build --release --locked --bin hexpeer
    HEXPEER=${CARGO_TARGET_DIR:-target}/release/hexpeer
fi

out=out/reports
rm -rf "$out"
mkdir -p "$out"
hexpeer() { "$HEXPEER" "$@" >>"$out/log.txt"; }
small=(--set time.duration_s=6 --set time.warmup_s=1)
curve=(default "${small[@]}" --set hardware.server.up_mbps=3 --vary 'architecture=ClientServer,Hybrid'
    --vary players.count=125..1k:x2 --seeds 2 --require 'delay_p99_ms<=150')

# If this name were ever taken for markup, it would log an error.
hexpeer run "${small[@]}" --set players.count=1000 --set 'name="</script><script>console.error(1)</script>"' --out "$out/run"
hexpeer report "$out/run"
crash=(--set players.count=600 --set time.duration_s=30 --set hardware.server.up_mbps=1.5
    --set 'hosting.failures=[At(host: 1, fail_s: 12.3, recover_s: 20)]')
hexpeer run "${crash[@]}" --set 'architecture=Zoned(servers: Fixed(4))' --out "$out/crash"
hexpeer run "${crash[@]}" --set 'architecture=Mirrored(servers: Fixed(3))' --out "$out/mirrors"
hexpeer run "${small[@]}" --set players.count=600 --set architecture=SimMud --out "$out/overlay"
for run in crash mirrors overlay; do hexpeer report "$out/$run"; done
hexpeer sweep "${curve[@]}" --out "$out/sweep"
hexpeer sweep "${curve[@]}" --shard 1/3 --out "$out/unfinished"
hexpeer sweep "${curve[@]}" --set updates.payload_bytes=200 --out "$out/check"
hexpeer check "$out/check" --baseline "$out/sweep" || [ $? = 1 ]
hexpeer compare suite/flash-crowd --set players.count=1000 --set hardware.server.up_mbps=4 --set time.duration_s=120 \
    --policies Static,KdTree,Adaptive --seeds 2 --out "$out/comparison"
hexpeer capacity default "${small[@]}" --set architecture=ClientServer --set hardware.server.up_mbps=3 \
    --require 'delay_p99_ms<=150' --out "$out/capacity"

python3 scripts/reports/check.py --damage "$@" "$out"/{run,crash,mirrors,overlay,sweep,unfinished,check,comparison,capacity}/report.html
