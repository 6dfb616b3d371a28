#!/usr/bin/env bash
# Requires that no result depends on the platform's maths library: the binary imports few of its inexact functions,
# and writes the same bytes with a second library whose answers are all a little off. Needs Linux, cc and nm.
# HEXPEER names a binary to use in place of a release build.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${HEXPEER:-}" ]; then
    cargo build --release --locked --bin hexpeer
    HEXPEER=${CARGO_TARGET_DIR:-target}/release/hexpeer
fi
HEXPEER=$(realpath "$HEXPEER")
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$dir"
status=0
fail() { echo "check-maths: FAILED: $1" >&2; status=1; }

# IEEE 754 fixes the results of the rest, such as sqrt, fma, fmod and floor.
unary=(exp exp2 exp10 expm1 log log2 log10 log1p cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
    erf erfc tgamma lgamma)
binary=(pow hypot atan2)

# The progress bar and the templates' `**` import pow, and the PDF writer the rest. The second library shows that no result uses them.
# The triangulator imports sin for a default that is replaced, and rounds an edge's length to a power of two by log2 and exp2.
# Any sound library gives that exactly, but the second one does not, so Triangles is left out below.
excused=' sin exp2 pow acosf atan2 atan2f cosf hypotf log2 log2f powf sincos sincosf tan tanf '
for name in $(nm --dynamic --undefined-only "$HEXPEER" | awk '{ sub(/@.*/, "", $2); print $2 }'); do
    for inexact in "${unary[@]}" "${binary[@]}" sincos lgamma_r; do
        if [[ $excused != *" $name "* ]] && [[ $name = "$inexact" || $name = "${inexact}f" ]]; then
            fail "the binary imports $name"
        fi
    done
done

{
    echo '#include <dlfcn.h>'
    echo '#define OFF(T, f, in, out) T f in { return ((T (*) in) dlsym(RTLD_NEXT, #f)) out * 1.01; }'
    echo '#define BOTH(T, f) void f(T x, T *s, T *c) { ((void (*)(T, T *, T *)) dlsym(RTLD_NEXT, #f))(x, s, c); *s *= 1.01; *c *= 1.01; }'
    echo 'BOTH(double, sincos) BOTH(float, sincosf)'
    for name in "${unary[@]}"; do
        echo "OFF(double, $name, (double x), (x)) OFF(float, ${name}f, (float x), (x))"
    done
    for name in "${binary[@]}"; do
        echo "OFF(double, $name, (double x, double y), (x, y)) OFF(float, ${name}f, (float x, float y), (x, y))"
    done
} | cc -x c -D_GNU_SOURCE -fno-builtin -shared -fPIC -o second.so - -ldl
logarithm='BEGIN { print log(2) }'
[ "$(awk "$logarithm")" != "$(LD_PRELOAD=$dir/second.so awk "$logarithm")" ] || fail "the second library has no effect"

# Every name in one of `hexpeer list`'s lists.
all() { "$HEXPEER" list "$1" | awk '$1 != "Trace" && $1 != "Mixed" && $1 != "Triangles" { print $1 }' | paste -sd,; }
small=(--set 'time=(duration_s: 6, warmup_s: 1)' --set 'network.jitter=(mean_ms: 6, spread_ms: 6)')
echo '(players: (count: 300, sessions: Lognormal()))' > town.ron
work() {
    "$HEXPEER" sweep ../town.ron "${small[@]}" --vary players.count=100,300 --vary "architecture=$(all architectures)" \
        --vary 'network.forwarding=Immediate,Batched,Loop(cost: (variation: 0.3))' --out architectures
    "$HEXPEER" sweep ../town.ron "${small[@]}" --vary "mobility=$(all mobility)" --seeds 2 --out mobility
    "$HEXPEER" sweep ../town.ron "${small[@]}" --set 'world.map=Town(columns: 64, rows: 64)' --vary "interest=$(all interest)" --out interest
    "$HEXPEER" sweep ../town.ron "${small[@]}" --set 'architecture=Zoned(servers: Fixed(4))' \
        --set hardware.server.up_mbps=1 --vary "balancer=$(all policies)" --out policies
}
mkdir first second
(cd first && work) > /dev/null
(cd second && export LD_PRELOAD=$dir/second.so && work) > /dev/null
diff --recursive --brief --exclude=timing.json --exclude=report.html first second > differences ||
    fail "$(wc -l < differences) files differ, such as: $(head -n 1 differences)"

# A page may show timings, so both are drawn from one folder.
for folder in first/* "$(dirname "$(find first -name summary.json | sort | head -n 1)")"; do
    "$HEXPEER" report "$folder" > /dev/null
    mv "$folder/report.html" page.html
    LD_PRELOAD=$dir/second.so "$HEXPEER" report "$folder" > /dev/null
    cmp --silent page.html "$folder/report.html" || fail "the page of $folder differs"
done

[ $status != 0 ] || echo "check-maths: $(find first -name summary.json | wc -l) runs and their pages are identical"
exit $status
