// The platforms that have a package of binaries. The release workflow builds each `target`.
'use strict';

/** @typedef {{ name: string, target: string, os: string, cpu: string, libc?: string }} Platform */

/**
 * @param {string} target Rust's name for it.
 * @param {string} os
 * @param {string} cpu
 * @param {string} [libc]
 * @returns {Platform}
 */
function platform(target, os, cpu, libc) {
  return { name: `@guardlint/cli-${os}-${cpu}${libc === 'musl' ? '-musl' : ''}`, target, os, cpu, libc };
}

const PLATFORMS = [
  platform('x86_64-unknown-linux-gnu', 'linux', 'x64', 'glibc'),
  platform('aarch64-unknown-linux-gnu', 'linux', 'arm64', 'glibc'),
  platform('x86_64-unknown-linux-musl', 'linux', 'x64', 'musl'),
  platform('aarch64-unknown-linux-musl', 'linux', 'arm64', 'musl'),
  platform('x86_64-apple-darwin', 'darwin', 'x64'),
  platform('aarch64-apple-darwin', 'darwin', 'arm64'),
  platform('x86_64-pc-windows-msvc', 'win32', 'x64'),
];

/** The platforms whose binaries can run here, best first. Those for musl are static, and run on any Linux. */
function runnable() {
  const fitting = PLATFORMS.filter(({ os, cpu }) => os === process.platform && cpu === process.arch);
  return fitting.length > 1 && usesMusl() ? fitting.filter(({ libc }) => libc === 'musl') : fitting;
}

function usesMusl() {
  try {
    return require('node:fs').readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-');
  } catch {
    return false;
  }
}

/**
 * @param {Platform} target
 * @param {string} command
 */
function fileName({ os }, command) {
  return os === 'win32' ? `${command}.exe` : command;
}

module.exports = { PLATFORMS, runnable, fileName };
