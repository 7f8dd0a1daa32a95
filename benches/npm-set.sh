#!/usr/bin/env bash
# Unpacks the benchmark's packages side by side into the folder given, unless they are there already.
set -euo pipefail

set_dir=${1:?usage: benches/npm-set.sh FOLDER}
packages=(
  effect@3.17.13 rxjs@7.8.2 three@0.180.0 date-fns@4.1.0 zod@4.1.11 @tanstack/query-core@5.90.2
  @tanstack/react-router@1.132.0 @trpc/server@11.6.0 puppeteer-core@24.22.3 playwright-core@1.56.0
  @playwright/test@1.56.0 @crawlee/playwright@3.15.1
)

for package in "${packages[@]}"; do
  name=${package#@}
  folder=$set_dir/${name//[\/@]/-}
  [ -f "$folder/package.json" ] && continue
  mkdir -p "$folder"
  tarball=$(npm pack --silent --pack-destination "$set_dir" "$package")
  tar -xzf "$set_dir/$tarball" -C "$folder" --strip-components 1
  rm "$set_dir/$tarball"
done
