#!/usr/bin/env bash
# Makes results/validation from the committed ns-3 tables. NS3_RELAY names a built example; without it, cargo builds one.
set -euo pipefail

compare() {
    scripts/ns3/compare.py scripts/ns3/{relay,stress,holdout,random,extended,paths}.csv "$@" ${NS3_RELAY:+--binary "$NS3_RELAY"}
}
compare --out results/validation/fast
compare --out results/validation/packets --packets
