#!/usr/bin/env bash
# `guardlint check` against oxlint's `no-restricted-imports` and `rg -l playwright`, and `guardlint list` against
# oxlint's `import/no-cycle`, in turn, on the npm set or on the folders given.
# Usage: benches/detector.sh [FOLDER…]    Settings: GUARDLINT, ROUNDS. It needs ripgrep, GNU time and tests/install.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)

[ -n "${GUARDLINT:-}" ] || cargo build --quiet --release --manifest-path "$project/Cargo.toml"
if (($# == 0)); then
  # Outside the checkout, whose .gitignore would hide the files from the peers.
  set -- "${TMPDIR:-/tmp}/guardlint-npm-set"
  "$project/benches/npm-set.sh" "$1"
fi
node "$project/benches/detector.mjs" "${GUARDLINT:-$project/target/release/guardlint}" "${ROUNDS:-9}" "$@"
