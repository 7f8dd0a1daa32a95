# Both hooks pass on every changed file: guardlint picks the sources among them, and keeps `exclude` in force.
# It works on all cores by itself, so pre-commit starts it only once.

- id: guardlint
  name: guardlint
  description: Find files that load Playwright around the guard. Builds guardlint from source.
  language: rust
  entry: guardlint check
  require_serial: true

- id: guardlint-npm
  name: guardlint
  description: Find files that load Playwright around the guard. Runs the guardlint in node_modules.
  language: system
  entry: node_modules/.bin/guardlint check
  require_serial: true
