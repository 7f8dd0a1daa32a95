// Times each tool in turn, so that a change in the machine's load falls on all. Run it through detector.sh.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { measure, median } from './measure.mjs';

const [guardlint, rounds, ...folders] = process.argv.slice(2);
const oxlint = fileURLToPath(new URL('../tests/node_modules/.bin/oxlint', import.meta.url));
const work = mkdtempSync(join(tmpdir(), 'guardlint-bench-'));

/**
 * oxlint with one rule on.
 * @param {string} rule
 * @param {unknown} setting
 * @returns {string[]}
 */
function peer(rule, setting) {
  const config = join(work, `${basename(rule)}.json`);
  const plugins = rule.startsWith('import/') ? ['import'] : [];
  writeFileSync(config, JSON.stringify({ plugins, categories: { correctness: 'off' }, rules: { [rule]: setting } }));
  return [oxlint, '--config', config, '--disable-nested-config', '--silent', '.'];
}

const commands = {
  check: [guardlint, 'check', '--root', '.'],
  imports: peer('no-restricted-imports', ['error', { patterns: ['playwright*'] }]),
  ripgrep: ['rg', '-l', '--hidden', '-g', '*.{js,mjs,cjs,jsx,ts,mts,cts,tsx,vue,svelte,astro}', 'playwright', '.'],
  list: [guardlint, 'list', '--root', '.'],
  cycles: peer('import/no-cycle', 'error'),
};

for (const folder of folders) {
  const round = () => Object.fromEntries(Object.entries(commands).map(([name, command]) => [name, measure(command, folder)]));
  // The first round fills the file cache.
  const samples = Array.from({ length: Number(rounds) + 1 }, round).slice(1);
  /** @type {(name: string) => string} */
  const time = (name) => `${median(samples.map((sample) => sample[name].ms)).toFixed(0)} ms`;
  /** @type {(name: string, other: string) => string} */
  const ratio = (name, other) => `${median(samples.map((sample) => sample[name].ms / sample[other].ms)).toFixed(2)}x`;
  /** @type {(name: string) => string} */
  const peak = (name) => `${Math.max(...samples.map((sample) => sample[name].megabytes)).toFixed(0)} MB`;
  console.log(basename(folder));
  console.log(`  check ${time('check')}, ${peak('check')}: ${ratio('check', 'imports')} oxlint (${time('imports')}), ${ratio('check', 'ripgrep')} ripgrep (${time('ripgrep')})`);
  console.log(`  list ${time('list')}, ${peak('list')}: ${ratio('list', 'cycles')} oxlint's import/no-cycle (${time('cycles')})`);
}
rmSync(work, { recursive: true });
