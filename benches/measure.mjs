// The wall time and the peak memory of a command, by GNU time.
import { spawnSync } from 'node:child_process';

/**
 * @param {string[]} command
 * @param {string} cwd
 * @returns {{ ms: number, megabytes: number }}
 */
export function measure(command, cwd) {
  const start = performance.now();
  const { status, stderr } = spawnSync('time', ['--quiet', '-f', '\n%M', ...command], { cwd, stdio: ['ignore', 'ignore', 'pipe'] });
  const ms = performance.now() - start;
  if (status !== 0 && status !== 1) throw new Error(`${command.join(' ')} exited ${status} in ${cwd}`);
  return { ms, megabytes: Number(String(stderr).trim().split('\n').at(-1)) / 1024 };
}

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
