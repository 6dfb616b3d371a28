#!/usr/bin/env bash
# Loads every public sample file, and checks that one scenario in two formats gives the same positions.
# Usage: scripts/check-shared-data.sh [FOLDER]. The folder is ../shared/data by default; without it, this skips.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
data=${1:-$root/../shared/data}
if [[ ! -d $data ]]; then
    echo "skipped: there is no folder $data"
    exit 0
fi

data=$(cd "$data" && pwd)
cd "$root"
[[ -n ${HEXPEER:-} ]] || cargo build --quiet
hexpeer=${HEXPEER:-${CARGO_TARGET_DIR:-target}/debug/hexpeer}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Only what a file cannot say of itself.
format_of() {
    case $1 in
        traces/ucy_*) echo 'Table(header: ["time", "id", "x", "y"], seconds_per_unit: 0.04)' ;;
        traces/dota2_*) echo 'Table(seconds_per_unit: 0.0333333)' ;;
        traces/fortnite_*) echo 'Table(id: "", duplicates: Last)' ;;
        opnet/*degrees*) echo 'Opnet(latitude_deg: 0)' ;;
        opnet) echo 'Opnet(starts_m: {"*": (0, 0)}, latitude_deg: 0)' ;;
        population/steamdb_*) echo 'Curve(players: "Dota 2")' ;;
        latency/seattle_*) echo 'Latency(unit: Seconds)' ;;
    esac
}

for path in "$data"/{traces,ns2,bonnmotion,one,opnet,population,latency}/* "$data/opnet"; do
    name=${path#"$data"/}
    format=$(format_of "$name")
    printf '\n%s\n' "$name"
    "$hexpeer" inspect "$path" ${format:+"$format"}
done

positions() {
    "$hexpeer" run --set 'time=(duration_s: 601, tick_hz: 1)' --set architecture=ClientServer --set "mobility=Trace(format: $2)" \
        --set "mobility.path=$data/bonnmotion/$1" --out "$scratch/$2" --positions "$scratch/$2.csv" >/dev/null
    tail -n +2 "$scratch/$2.csv" | sort -t, -k1,1n -k2,2n
}

echo
paste -d, <(positions rwp_10.movements.gz BonnMotion) <(positions rwp_10.ns_movements Ns2) | LC_ALL=C awk -F, '
    $1 != $5 || $2 != $6 { unpaired++ }
    { apart = sqrt(($7 - 10 - $3) ^ 2 + ($8 - 10 - $4) ^ 2); if (apart > most) most = apart }
    END {
        printf "rwp_10 in two formats: %d positions, %d unpaired, at most %.2g m apart\n", NR, unpaired, most
        exit !(NR == 6010 && !unpaired && most <= 0.01)
    }'

for path in "$data"/maps/*.{map,tmx}; do
    printf '\n%s\n' "${path#"$data"/}"
    "$hexpeer" inspect "$path"
done
MOVING_AI_MAPS=$data/maps cargo test --quiet --workspace --tests paths_are_those_of_the_benchmarks -- --ignored --nocapture
