#!/usr/bin/env bash
# How the time and the memory of `check` and `list` grow when a repo gets ten times as large in one way.
# Usage: benches/scale.sh [GUARDLINT [SHAPE…]]. It needs GNU time.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
(($#)) || cargo build --quiet --release --manifest-path "$project/Cargo.toml"
node "$project/benches/scale.mjs" "$(realpath "${1:-$project/target/release/guardlint}")" "${@:2}"
