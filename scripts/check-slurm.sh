#!/usr/bin/env bash
# Runs a sweep on a private one-node Slurm, and requires the same tables as from a local sweep.
# Needs root, and Debian's slurmctld, slurmd, slurm-client and munge. Exits 0 with a message where it cannot run.
# HEXPEER names a binary to use in place of a release build.
set -euo pipefail
cd "$(dirname "$0")/.."

skip() { echo "check-slurm: skipped: $1"; exit 0; }
fail() { echo "check-slurm: FAILED: $1" >&2; tail -n 15 "$dir"/*.log >&2; exit 1; }

PATH=$PATH:/usr/sbin
[ "$(id -u)" = 0 ] || skip "the daemons need root"
for program in mungekey munged slurmctld slurmd sbatch scontrol sinfo squeue scancel; do
    command -v "$program" > /dev/null || skip "$program is not installed"
done
# The daemons listen on the address of the host's name, which must not be reachable from outside.
addresses=$(getent ahosts "$(hostname)" | awk '{ print $1 }' | sort -u) || true
if [ -z "$addresses" ] || grep -qvE '^(127\.|::1$)' <<< "$addresses"; then
    skip "the host's name does not resolve to loopback alone"
fi

if [ -z "${HEXPEER:-}" ]; then
    cargo build --release --locked --bin hexpeer
    HEXPEER=${CARGO_TARGET_DIR:-target}/release/hexpeer
fi

HEXPEER=$(realpath "$HEXPEER")
dir=$(mktemp -d)
chmod 755 "$dir"
daemons=()
stop() {
    for daemon in "${daemons[@]}"; do
        kill "$daemon" 2> /dev/null && wait "$daemon" || true
    done
    rm -rf "$dir"
}
trap stop EXIT
start() {
    : > "$dir/${1##*/}.log"
    "$@" >> "$dir/${1##*/}.log" 2>&1 &
    daemons=("$!" "${daemons[@]}")
}
await() {
    for _ in $(seq 150); do
        eval "$1" && return
        sleep 0.2
    done
    fail "timed out waiting for: $1"
}

# The ports are the check's own, so that it never talks to a cluster that the machine already belongs to.
read -r controller_port node_port < <(python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in sockets))')
mkdir "$dir/state" "$dir/spool"
export SLURM_CONF=$dir/slurm.conf
unset SLURM_CLUSTERS "${!SBATCH_@}" "${!SQUEUE_@}" "${!SCANCEL_@}"
cat > "$SLURM_CONF" << CONF
ClusterName=hexpeer
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$dir/munge.sock
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
MaxArraySize=4
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=check Nodes=localhost State=UP
CONF

mungekey -c -k "$dir/munge.key"
start munged -F -S "$dir/munge.sock" --origin=127.0.0.1 --key-file="$dir/munge.key" \
    --pid-file="$dir/munged.pid" --seed-file="$dir/munged.seed"
await '[ -S "$dir/munge.sock" ]'
start slurmctld -D -c
start slurmd -D -N localhost
await '[ "$(sinfo -h -o %t 2> /dev/null)" = idle ]'

# Twelve runs for an array of at most four. There is no default partition, so sbatch's option must get through.
sweep=(sweep default --set time.duration_s=8 --vary "architecture=ClientServer,Hybrid" --vary "players.count=200,400" --seeds 3)
remote="$dir/on slurm's node, 100%a"
"$HEXPEER" "${sweep[@]}" --out "$dir/local" > /dev/null
timeout 300 "$HEXPEER" "${sweep[@]}" --out "$remote" --slurm -- --partition=check || fail "the sweep on Slurm failed"
for table in runs.csv points.csv; do
    cmp "$dir/local/$table" "$remote/$table" || fail "$table differs from a local sweep's"
done
[ ! -e "$remote/hexpeer-slurm" ] || fail "a finished array left its files"
completed=$(scontrol --oneliner show job | grep -c JobState=COMPLET) || true
[ "$completed" = 4 ] || fail "Slurm completed $completed tasks, not 4"

# With nothing missing nothing is submitted, and so no partition is needed.
"$HEXPEER" "${sweep[@]}" --out "$remote" --slurm > /dev/null || fail "a finished sweep was submitted again"
if "$HEXPEER" "${sweep[@]}" --out "$dir/refused" --slurm -- --partition=absent 2> /dev/null; then
    fail "a sweep that sbatch refused was reported as done"
fi

# A held array stays live. The first command is killed; the second must wait for that array, and submit no other.
cd "$dir"
held=("${sweep[@]}" --out "$remote, held" --slurm --slurm-at-once 1 -- --partition=check --hold --quiet
    --job-name=mine --output=mine-%a.txt --mail-user=hush@localhost "--export=ALL,KEY=hush")
start "$HEXPEER" "${held[@]}"
await 'grep -q "Submitted 12 runs" hexpeer.log'
{ kill -KILL "${daemons[0]}" && wait "${daemons[0]}"; } 2> /dev/null || true
job=$(squeue --noheader --name=mine --format=%F)
grep -q "scancel $job" hexpeer.log || fail "the job of a quiet sbatch was not found"
scontrol show job "$job" | grep -q ArrayTaskThrottle=1 || fail "the array has no throttle"
! grep -r hush "$remote, held/hexpeer-slurm" || fail "sbatch's options are in the array's files"
daemons=("${daemons[@]:1}")
start "$HEXPEER" "${held[@]}"
await 'grep -q "job $job is still at work" hexpeer.log'
scontrol update JobId="$job" ArrayTaskThrottle=2
scontrol release "$job"
timeout 300 tail --pid="${daemons[0]}" -f /dev/null && wait "${daemons[0]}" || fail "the second command failed"
daemons=("${daemons[@]:1}")
cmp local/runs.csv "$remote, held/runs.csv" || fail "runs.csv differs after a rerun"
[ "$(squeue --noheader --states=all --name=mine --format=%F | sort -u)" = "$job" ] || fail "a rerun submitted again"
[ -e mine-3.txt ] || fail "the log of a relative --output is gone"

# A cancelled array's runs fail with its state, and its logs' pattern holds for any folder's name.
start "$HEXPEER" "${sweep[@]}" --out "$remote, cancelled" --slurm --slurm-latency-s 0 -- --partition=check --hold
await 'grep -q "Submitted 12 runs" hexpeer.log'
job=$(squeue --noheader --states=pending --format=%F)
scontrol release "${job}_0"
await '[ "$(squeue --noheader --states=completed --jobs="$job" | wc -l)" = 1 ]'
scancel "$job"
! wait "${daemons[0]}" || fail "a cancelled sweep was reported as done"
daemons=("${daemons[@]:1}")
[ "$(grep -c CANCELLED "$remote, cancelled/runs.csv")" = 9 ] || fail "nine runs should have failed as cancelled"
ls "$remote, cancelled"/hexpeer-slurm/*/task-0.log > /dev/null || fail "a failed array's log is not in its folder"
echo "check-slurm: the tables from Slurm and from a local sweep are identical"
