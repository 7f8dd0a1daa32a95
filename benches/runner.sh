#!/usr/bin/env bash
# 200 trivial gates: `guardlint run` against `run-p` from npm-run-all2, at the same parallelism.
# Usage: benches/runner.sh [GUARDLINT]    Settings: GATES, JOBS, ROUNDS
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
guardlint=$(realpath "${1:-$project/target/release/guardlint}")
gates=${GATES:-200} jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)} rounds=${ROUNDS:-5}

"$project/tests/install"
repo=$(mktemp -d)
trap 'rm -r "$repo"' EXIT
cd "$repo"
node -e 'const ids = Array.from({ length: process.argv[1] }, (_, n) => [`gate:${n}`, "true"]);
  console.log(JSON.stringify({ scripts: Object.fromEntries(ids) }))' "$gates" >package.json
# The runner turns npm's update check off, so its peer gets the same.
export npm_config_update_notifier=false

# Each round times both, and they take turns to go first, so that a change in the machine's load falls on both.
for round in $(seq "$rounds"); do
  pair=(-n guardlint "'$guardlint' run 'gate:*' --jobs $jobs"
    -n run-p "'$project/tests/node_modules/.bin/run-p' --max-parallel $jobs 'gate:*'")
  ((round % 2)) || pair=("${pair[@]:3}" "${pair[@]:0:3}")
  hyperfine --shell none --runs 1 --style none --export-json "$round.times" "${pair[@]}"
done

node -e '
  const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
  const rounds = process.argv.slice(1).map((file) => JSON.parse(fs.readFileSync(file)).results);
  for (const [title, seconds] of [["wall", (run) => run.mean], ["CPU", (run) => run.user + run.system]]) {
    const times = (name) => rounds.map((results) => seconds(results.find((result) => result.command === name)));
    const [ours, theirs] = [times("guardlint"), times("run-p")];
    const ratios = ours.map((time, round) => time / theirs[round]);
    const show = (value) => value.toFixed(2);
    console.log(`${title}: guardlint ${show(median(ours))} s, run-p ${show(median(theirs))} s, ` +
      `ratio ${show(median(ratios))}x (medians; by round: ${ratios.map(show).join(" ")})`);
  }
' ./*.times
