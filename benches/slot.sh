#!/usr/bin/env bash
# browser-slot against flock(1): the cost of a call with no contention, and the time from one holder to the next.
# Usage: benches/slot.sh [path to browser-slot]. It needs Linux, hyperfine and Node.
set -euo pipefail

repo=$(cd "$(dirname "$0")/.." && pwd)
if (($# == 0)); then cargo build --quiet --release --manifest-path "$repo/Cargo.toml"; fi
slot=$(realpath "${1:-$repo/target/release/browser-slot}")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# Every check stays on, and there is a config to read, as in real use.
cp "$repo/fixtures/guard-v1/guardlint.toml" .
unset "${!BROWSER_@}"
export BROWSER_SLOT_DIR=$work/queue BROWSER_SLOTS=1

# Short batches in turn, so that a change in the machine's load falls on both.
for batch in {1..20}; do
  hyperfine --shell=none --style none --warmup 5 --runs 50 --export-json "overhead-$batch.json" \
    "flock lock true" "'$slot' true" 2>/dev/null
done

# The holder's last act and the waiter's first are both to read the clock.
hand_over() {
  "$@" sh -c 'echo >held; sleep 0.15; exec date +%s%N' >left &
  read -r <held
  arrived=$("$@" date +%s%N 2>/dev/null)
  wait $!
  echo $((arrived - $(<left)))
}
mkfifo held
for _ in {1..60}; do
  hand_over flock lock >>hand-over-0
  hand_over "$slot" >>hand-over-1
done

node - <<'JS'
const fs = require('node:fs');
const read = (file) => fs.readFileSync(file, 'utf8');
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const batches = fs.readdirSync('.').filter((file) => file.startsWith('overhead-')).map((file) => JSON.parse(read(file)));
const milliseconds = {
  'uncontended call': (which) => batches.flatMap((batch) => batch.results[which].times).map((s) => s * 1e3),
  'hand-over': (which) => read(`hand-over-${which}`).trim().split('\n').map((ns) => ns / 1e6),
};
for (const [name, samples] of Object.entries(milliseconds)) {
  const [flock, slot] = [0, 1].map((which) => median(samples(which)));
  console.log(`${name}: ${(slot / flock).toFixed(2)}x flock (medians ${slot.toFixed(2)} ms and ${flock.toFixed(2)} ms)`);
}
JS
