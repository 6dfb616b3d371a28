#!/usr/bin/env bash
# Times 100,000 players with exact sight on maps of 512 by 512 tiles, with about 30 others within the radius.
# Usage: scripts/measure-maps.sh [MAP RADIUS_M]...     HEXPEER names the binary.
set -euo pipefail
hexpeer=${HEXPEER:-target/release/hexpeer}
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

[ $# -gt 0 ] || set -- 'Town(columns: 512, rows: 512)' 10.5 'Dungeon(columns: 512, rows: 512)' 4.3
while [ $# -gt 0 ]; do
    "$hexpeer" run town --set 'time=(duration_s: 10, tick_hz: 10)' --set players.count=100k --set mobility=RandomWaypoint \
        --set updates.send=EveryTick --set architecture=Zoned --set 'hardware.server=(cpu_speed: 10, up_mbps: 10000)' \
        --set "world.map=$1" --set "interest.radius_m=$2" --out "$out" --overwrite > /dev/null
    python3 - "$out" "$1" <<'PYTHON'
import json, sys
timing, metrics = json.load(open(f"{sys.argv[1]}/timing.json")), json.load(open(f"{sys.argv[1]}/summary.json"))["metrics"]
print(f"{sys.argv[2]}: {metrics['deliveries'] / metrics['updates']:.0f} in sight, set-up {timing['setup_s']:.1f} s,",
      f"{10 / timing['loop_s']:.1f} times real time, {timing['peak_memory_bytes'] / 1e6:.0f} MB")
PYTHON
    shift 2
done
