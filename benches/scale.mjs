// Generates each shape at its usual size and at ten times that, and times both in turn. Run it through scale.sh.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { measure, median } from './measure.mjs';

/** @typedef {[path: string, content: string | object][]} Files */

/** @param {number} count */
const range = (count) => Array.from({ length: count }, (_, at) => at);

/** @type {Files[number]} */
const harness = ['harness.mjs', "export const count = () => 1\nexport const open = () => import('playwright')\n"];

/** @type {(count: number, command: (at: number) => string) => Files[number]} */
const manifest = (count, command) => ['package.json', { scripts: Object.fromEntries(range(count).map((at) => [`check:${at}`, command(at)])) }];

/** @type {Record<string, { usual: number, files: (count: number) => Files }>} */
const shapes = {
  // Each script runs a chain of 50 files that ends in a shared harness. Every tenth uses its browser helper.
  scripts: {
    usual: 200,
    files: (count) => [
      harness,
      manifest(count, (gate) => `node ${gate}/0.mjs`),
      ...range(count).flatMap((gate) =>
        range(50).map((link) => {
          const [name, from] = link < 49 ? ['step', `./${link + 1}.mjs`] : [gate % 10 ? 'count' : 'open', '../harness.mjs'];
          const body = `import { ${name} as next } from '${from}'\nexport const step = (text) => next(text.trim())\n`;
          return [`${gate}/${link}.mjs`, link ? body : `${body}step('start')\n`];
        }),
      ),
    ],
  },
  // Each workspace depends on the three before it, and starts turbo itself. Every tenth has tests that need a browser.
  workspaces: {
    usual: 200,
    files: (count) => [
      harness,
      ['turbo.json', { tasks: { build: { dependsOn: ['^build'] }, test: { dependsOn: ['build'] } } }],
      ['package.json', { workspaces: ['packages/*'], scripts: { build: 'turbo run build', test: 'turbo run test' } }],
      ...range(count).map((at) => {
        const dependencies = Object.fromEntries([1, 2, 3].filter((back) => back <= at).map((back) => [`p${at - back}`, '*']));
        const scripts = { build: 'tsc', test: at % 10 ? 'oxlint' : 'playwright test', ci: 'turbo run test', all: `turbo run build --filter=p${at}` };
        return [`packages/p${at}/package.json`, { name: `p${at}`, scripts, dependencies }];
      }),
    ],
  },
  // Each test imports its own module by an alias, which both the tsconfig and the Vitest config define.
  aliases: {
    usual: 100,
    files: (count) => [
      manifest(1, () => 'vitest run'),
      ['tsconfig.json', { compilerOptions: { paths: Object.fromEntries(range(count).map((at) => [`@lib${at}/*`, [`./lib/${at}/*`]])) } }],
      ['vitest.config.ts', `export default { resolve: { alias: { ${range(count).map((at) => `'@lib${at}': '/lib/${at}'`)} } } }\n`],
      ...range(count).flatMap((at) => [
        [`lib/${at}/sum.ts`, 'export const sum = (a, b) => a + b\n'],
        [`test/${at}.test.ts`, `import { test } from 'vitest'\nimport { sum } from '@lib${at}/sum'\ntest('sum', () => sum(1, 2))\n`],
      ]),
    ],
  },
  // Each script has a program of its own over one library of 200 files, at the end of which lies a spawn.
  programs: {
    usual: 100,
    files: (count) => [
      manifest(count, (gate) => `node gates/${gate}.mjs`),
      ['lib/index.mjs', range(200).map((at) => `export * from './${at}.mjs'\n`).join('')],
      ['lib/run.mjs', "import { execFileSync } from 'node:child_process'\nexport const run = (file) => execFileSync('node', [file])\n"],
      ...range(200).map((at) => {
        const functions = range(40).map((own) => `export function f${at}_${own}(list) {\n  return list.map((item) => item + ${own})\n}\n`);
        return [`lib/${at}.mjs`, `import { run } from './run.mjs'\nexport const start${at} = (file) => run(file)\n${functions.join('')}`];
      }),
      ['sum.mjs', 'console.log(1 + 2)\n'],
      ...range(count).map((gate) => {
        const at = gate % 200;
        return [`gates/${gate}.mjs`, `import { f${at}_1, start${at} } from '../lib/index.mjs'\nf${at}_1([])\nstart${at}('sum.mjs')\n`];
      }),
    ],
  },
  // Each script is unknown, and starts the same hundred programs.
  unknowns: {
    usual: 100,
    files: (count) => [
      manifest(count, (gate) => `node open.mjs ${gate} && node all.mjs`),
      ['open.mjs', 'await import(process.env.PLUGIN)\n'],
      ['all.mjs', `import { fork } from 'node:child_process'\n${range(100).map((at) => `fork('parts/${at}.mjs')\n`).join('')}`],
      ...range(100).map((at) => [
        `parts/${at}.mjs`,
        `import { fork } from 'node:child_process'\n${range(20).map((own) => `fork('open.mjs', ['${at}-${own}'])\n`).join('')}`,
      ]),
    ],
  },
  // One script starts many files through a wrapper, and each of those starts one more. None needs a browser.
  spawns: {
    usual: 100,
    files: (count) => [
      manifest(1, () => 'node all.mjs'),
      ['run.mjs', "import { execFileSync } from 'node:child_process'\nexport const run = (file) => execFileSync('node', [file])\n"],
      ['all.mjs', `import { run } from './run.mjs'\n${range(count).map((at) => `run('gates/${at}.mjs')\n`).join('')}`],
      ...range(count).flatMap((at) => [
        [`gates/${at}.mjs`, `import { run } from '../run.mjs'\nrun('gates/${at}-part.mjs')\n`],
        [`gates/${at}-part.mjs`, 'console.log(1)\n'],
      ]),
    ],
  },
};

/**
 * @param {string} root
 * @param {Files} files
 */
function write(root, files) {
  for (const [file, content] of files) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), typeof content === 'string' ? content : JSON.stringify(content, null, 1));
  }
  return root;
}

const [guardlint, ...named] = process.argv.slice(2);
const work = mkdtempSync(join(tmpdir(), 'guardlint-scale-'));
for (const name of named.length > 0 ? named : Object.keys(shapes)) {
  const { usual, files } = shapes[name];
  const roots = [usual, 10 * usual].map((count) => write(join(work, `${name}-${count}`), files(count)));
  for (const command of ['check', 'list']) {
    const rounds = range(5).map(() => roots.map((root) => measure([guardlint, command, '--root', '.'], root)));
    /** @type {(key: 'ms' | 'megabytes', unit: string) => string} */
    const growth = (key, unit) => {
      const [small, large] = [0, 1].map((size) => median(rounds.map((round) => round[size][key])));
      return `${small.toFixed(0)} to ${large.toFixed(0)} ${unit} (${(large / small).toFixed(1)}x)`;
    };
    console.log(`${usual} to ${10 * usual} ${name}, ${command}: ${growth('ms', 'ms')}, ${growth('megabytes', 'MB')}`);
  }
}
rmSync(work, { recursive: true });
