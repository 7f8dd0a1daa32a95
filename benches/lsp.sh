#!/usr/bin/env bash
# The time that `guardlint lsp` takes to answer an edit, against a full `guardlint check` of the same folder.
# Usage: benches/lsp.sh FOLDER [GUARDLINT]    Settings: ROUNDS, FILE (the one to edit; by default the median in size)
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
folder=$(realpath "${1:?usage: benches/lsp.sh FOLDER [GUARDLINT]}")
guardlint=$(realpath "${2:-$project/target/release/guardlint}")

node "$project/benches/lsp.mjs" "$guardlint" "$folder" "${ROUNDS:-21}" "${FILE:-}"
