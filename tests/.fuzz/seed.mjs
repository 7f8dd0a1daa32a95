// Writes the first inputs of each fuzz target: node seed.mjs CASES-FOLDER CORPUS-FOLDER

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const [cases, corpus] = process.argv.slice(2)
let count = 0

function seed(target, text) {
  mkdirSync(join(corpus, target), { recursive: true })
  writeFileSync(join(corpus, target, `seed-${count++}`), text)
}

function seedSource(code) {
  seed('scan', code)
  for (const [, argument] of code.matchAll(/\b(?:import|require|execSync)\((.+)\)/g)) {
    seed('evaluator', `${code}\n${argument}`)
  }
  const pages = [
    `<template><p title="a > b">{{ a }}</p></template>\n<script setup lang="ts">\n${code}</script>\n`,
    `---\n${code}---\n<!-- <script> -->\n<script type="module">import 'playwright'</script>\n`,
  ]
  seed('blocks', pages[count % pages.length])
}

// Some cases have a manifest that is broken on purpose.
function scriptsOf(manifest) {
  try {
    return Object.values(JSON.parse(manifest).scripts ?? {}).map(String)
  } catch {
    return []
  }
}

for (const name of readdirSync(cases)) {
  const [, ...parts] = readFileSync(join(cases, name), 'utf8').split(/^-- (.+) --\n/m)
  for (let at = 0; at < parts.length; at += 2) {
    const [file, text] = parts.slice(at, at + 2)
    if (/\.[cm]?[jt]sx?$/.test(file)) seedSource(text)
    if (file.endsWith('.sh')) seed('commands', text)
    if (file.endsWith('package.json')) scriptsOf(text).forEach((command) => seed('commands', command))
  }
}
