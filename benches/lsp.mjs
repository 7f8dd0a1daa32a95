// The client of lsp.sh. Each round adds a bypass to the open file, waits for its diagnostic, then runs a full check.
import assert from 'node:assert';
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

const [guardlint, folder, rounds, named] = process.argv.slice(2);

/** @type {<T>(values: T[], size: (value: T) => number) => T} */
const middle = (values, size) => values.toSorted((a, b) => size(a) - size(b))[values.length >> 1];

function typicalFile() {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const sources = names.filter((name) => /(?<!\.d)\.m?[jt]s$/.test(name) && !/node_modules|^\.git/.test(name));
  const sized = sources.map((name) => ({ name, size: fs.statSync(path.join(folder, name)).size }));
  return middle(sized, ({ size }) => size).name;
}

const file = named || typicalFile();
const text = fs.readFileSync(path.join(folder, file), 'utf8');
const uri = pathToFileURL(path.join(folder, file)).href;
const server = spawn(guardlint, ['lsp', '--root', folder], { stdio: ['pipe', 'pipe', 'inherit'] });

/** @returns {AsyncGenerator<any>} */
async function* messages() {
  let buffer = Buffer.alloc(0);
  for await (const chunk of server.stdout) {
    buffer = Buffer.concat([buffer, chunk]);
    for (let head; (head = /^Content-Length: (\d+)\r\n\r\n/.exec(buffer.toString('latin1', 0, 40))); ) {
      const end = head[0].length + Number(head[1]);
      if (buffer.length < end) break;
      yield JSON.parse(buffer.toString('utf8', head[0].length, end));
      buffer = buffer.subarray(end);
    }
  }
}
const inbox = messages();

/**
 * Sends a message, and gives the next one back with the milliseconds that it took.
 * @param {object} message
 */
async function exchange(message) {
  const [body, start] = [JSON.stringify({ jsonrpc: '2.0', ...message }), performance.now()];
  server.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  return { reply: (await inbox.next()).value, ms: performance.now() - start };
}

await exchange({ id: 1, method: 'initialize', params: { capabilities: {} } });
const opened = await exchange({ method: 'textDocument/didOpen', params: { textDocument: { uri, version: 0, text } } });
const times = [];
for (let version = 1; version <= Number(rounds); version++) {
  const contentChanges = [{ text: `${text}\nimport('playwright') // ${version}\n` }];
  const params = { textDocument: { uri, version }, contentChanges };
  const edit = await exchange({ method: 'textDocument/didChange', params });
  assert(edit.reply.params.diagnostics.length > opened.reply.params.diagnostics.length, `${file} is not linted`);
  const start = performance.now();
  assert([0, 1].includes(Number(spawnSync(guardlint, ['check', '--root', folder], { stdio: 'ignore' }).status)));
  times.push({ edit: edit.ms, check: performance.now() - start });
}
server.stdin.end();

const [edit, check] = [times.map((time) => time.edit), times.map((time) => time.check)].map((ms) => middle(ms, Number));
console.log(`${file} (${text.length} characters): first answer ${opened.ms.toFixed(0)} ms`);
console.log(`edit ${edit.toFixed(2)} ms, full check ${check.toFixed(0)} ms (medians of ${rounds})`);
console.log(`ratio ${(edit / check).toFixed(4)}x`);
