// `guardlint run` preloads this into every Node and Bun process of a gate. It guards Playwright as it loads, and
// stops any other way of starting a browser outside a slot. It loads before the user's code, so it stays small.
'use strict';

const childProcess = require('node:child_process');
const Module = require('node:module');

/** The flags with which every driver takes control of its browser. */
const DRIVER_FLAG = /\s["']?(?:--remote-debugging-|--?juggler-pipe\b|--inspector-pipe\b)/;
/** Programs to which such a flag is only text. */
const TEXT_TOOL = /^\s*(?:\S*\/)?(?:echo|printf|[efp]?grep|rg|git|pkill)\s/;
/** Roughly where a command starts, in a line for the shell. */
const COMMAND_START = /[;&|(`\n]|\s-c\s/;
/** Playwright's packages, and the files that their entry points ask for. An `import` shows only those. */
const PLAYWRIGHT_REQUEST = /playwright|patchright|\/lib\/(?:coreBundle|inprocess)$/;
/** Marks a process that has a tripwire: a nested run preloads a second copy. */
const ARMED = Symbol.for('guardlint.tripwire');

/** Most processes never go near a browser, so the guard loads on first use. */
function guard() {
  return require('../guard/core.cjs');
}

/**
 * Puts `around` in the place of a method, keeping the method's own properties.
 * @param {any} owner
 * @param {string} name
 * @param {(args: any[], proceed: () => any) => unknown} around
 */
function wrap(owner, name, around) {
  owner[name] = new Proxy(owner[name], {
    apply: (method, self, args) => around(args, () => Reflect.apply(method, self, args)),
  });
}

/** @param {any} loaded The exports of a module that may be Playwright. */
function guardIfPlaywright(loaded) {
  // In a cycle the exports are unfinished, and Node warns when a missing one is read.
  const has = (/** @type {string} */ key) => Object(loaded) === loaded && key in loaded;
  const playwright = has('inprocess') ? loaded.inprocess?.playwright : has('chromium') && loaded;
  if (typeof playwright?.chromium?.launch === 'function') guard().guardPlaywright(playwright);
}

/** Whether any browser process came up, and the last one that was tried. */
const spawns = { started: false, program: '' };

/**
 * Runs a spawn. One that starts a browser needs a slot.
 * @param {unknown} words The program and its arguments, in nested lists.
 * @param {() => any} proceed
 * @param {(result: any) => unknown} hasStarted Reads the result of `proceed`.
 */
function checkSpawn(words, proceed, hasStarted) {
  const all = [words].flat(3).filter((word) => typeof word === 'string');
  const commands = all.join(' ').split(COMMAND_START);
  if (!commands.some((command) => DRIVER_FLAG.test(command) && !TEXT_TOOL.test(command))) return proceed();
  guard().requireSlot();
  // A script may try several programs, so a failure is known only at the end. A success is never reported from here,
  // since the process may yet crash before its driver connects.
  if (!spawns.program) process.on('exit', reportFailedSpawns);
  spawns.program = all[0];
  try {
    const result = proceed();
    spawns.started ||= Boolean(hasStarted(result));
    return result;
  } catch (error) {
    // The synchronous forms also throw for a program that ran and failed.
    spawns.started ||= Boolean(Object(error).pid);
    throw error;
  }
}

function reportFailedSpawns() {
  if (!spawns.started) guard().report('launch-failed', `cannot start ${spawns.program}`);
}

/**
 * Mends the environment that npm gives a script.
 * @param {{ envPairs: string[] }} spawn The variables are `NAME=value`.
 */
function mendScriptEnvironment(spawn) {
  // npm's `node-options` setting replaces NODE_OPTIONS, which would leave the script without a tripwire.
  const isDisarmed = (/** @type {string} */ pair) => pair.startsWith('NODE_OPTIONS=') && !pair.includes('tripwire.cjs');
  const rearm = ` --require ${JSON.stringify(__filename)}`;
  spawn.envPairs = spawn.envPairs.map((pair) => (isDisarmed(pair) ? pair + rearm : pair));
  // The runner turns off the debug log of the npm that it starts, and of no other.
  if (process.env.npm_config_logs_dir?.endsWith('.guardlint-no-logs')) {
    spawn.envPairs = spawn.envPairs.filter((pair) => !/^npm_config_logs_(?:dir|max)=/.test(pair));
  }
}

function watchSpawns() {
  const hasPid = (/** @type {{ pid?: number }} */ child) => child.pid;
  const bun = Reflect.get(globalThis, 'Bun');
  if (bun) {
    // Bun's child_process goes through the first two.
    for (const name of ['spawn', 'spawnSync']) {
      wrap(bun, name, ([first], proceed) => checkSpawn(first?.cmd ?? first, proceed, hasPid));
    }
    wrap(bun, '$', (args, proceed) => checkSpawn(args, proceed, () => true));
    return;
  }
  // Every asynchronous form ends in this method.
  wrap(childProcess.ChildProcess.prototype, 'spawn', ([options], proceed) => {
    if (/^npm(?: |$)/.test(process.title) && options?.envPairs) mendScriptEnvironment(options);
    return checkSpawn(options?.args, proceed, (errorNumber) => !errorNumber);
  });
  wrap(childProcess, 'spawnSync', (args, proceed) => checkSpawn(args, proceed, hasPid));
  for (const name of ['execSync', 'execFileSync']) {
    wrap(childProcess, name, (args, proceed) => checkSpawn(args, proceed, () => true));
  }
  Module.syncBuiltinESMExports();
}

if (!Reflect.has(globalThis, ARMED)) {
  Object.defineProperty(globalThis, ARMED, { value: true });
  wrap(Module.prototype, 'require', ([request], proceed) => {
    const loaded = proceed();
    if (PLAYWRIGHT_REQUEST.test(request)) guardIfPlaywright(loaded);
    return loaded;
  });
  watchSpawns();
}
