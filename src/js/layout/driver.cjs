// The browser side of `guardlint layout`. It reads a request from stdin and answers in JSON lines, which
// src/layout/driver.rs reads. If a picture is wanted, a second line of input says what to draw on it.
'use strict';

const readline = require('node:readline');

const { drawSheet } = require('./sheet.cjs');
const { loadChromium, readAxe, launch } = require('./tools.cjs');
const { Visit } = require('./visit.cjs');
const { findInvalidSelector } = require('./world.cjs');

/** @typedef {{ url: string } | { file: string }} Address */

/**
 * @typedef {object} Request
 * @property {{ address: Address, viewport: { width: number, height: number } }[]} visits
 * @property {{ selector: string, deep: boolean, targetSize: number | null }[]} queries
 * @property {string[]} waitFor
 * @property {string[]} properties The computed styles to collect.
 * @property {number} maxNodes
 * @property {number} timeout Seconds for each visit.
 * @property {boolean} photograph
 * @property {string} cwd Where the user stands.
 * @property {string[]} folders Where to look for packages.
 * @property {string} install The command that adds a package to the project.
 * @property {string | null} browserPath
 */

/** Sets our lines apart from whatever a preloaded script prints. */
const PREFIX = 'guardlint-layout ';
const CLOSE_LIMIT_MS = 10_000;

/**
 * @param {string} kind
 * @param {string} json
 */
function send(kind, json) {
  process.stdout.write(`\n${PREFIX}{"${kind}":${json}}\n`);
}

/**
 * @param {string} kind
 * @param {unknown} error
 */
function sendError(kind, error) {
  const message = String(error instanceof Error ? error.message : error).split('\n')[0];
  // The way through UTF-8 mends half of a surrogate pair.
  send(kind, JSON.stringify(Buffer.from(message).toString()));
}

async function main() {
  send('started', 'null');
  const input = readline.createInterface({ input: process.stdin });
  /** @type {import('playwright').Browser | undefined} */
  let browser;
  // guardlint has all that it needs, or is dead. If the browser will not close, Playwright kills it on exit.
  input.on('close', () => {
    setTimeout(() => process.exit(), CLOSE_LIMIT_MS);
    void Promise.resolve(browser?.close()).finally(() => process.exit());
  });
  process.stdout.on('error', () => input.close());
  const lines = input[Symbol.asyncIterator]();
  const receive = async () => JSON.parse((await lines.next()).value);

  try {
    /** @type {Request} */
    const request = await receive();
    const chromium = loadChromium(request);
    const axe = request.queries.some((query) => query.targetSize) ? readAxe(request) : undefined;
    browser = await launch(chromium, request);
    const photos = await visitAll(browser, request, axe);
    if (photos && request.photograph) {
      await drawSheet(browser, await receive(), photos);
      send('drawn', 'null');
    }
  } catch (error) {
    sendError('failed', error);
  }
}

/**
 * Answers once for each visit, in order. Resolves to the photos, or to nothing if a selector is invalid.
 * @param {import('playwright').Browser} browser
 * @param {Request} request
 * @param {string | undefined} axe
 */
async function visitAll(browser, request, axe) {
  /** @type {(import('./visit.cjs').Photo | undefined)[]} */
  const photos = [];
  for (const [index, { address, viewport }] of request.visits.entries()) {
    // A context of its own keeps one page's storage, or its endless loop, from the next.
    const context = await browser.newContext({ viewport });
    const page = await context.newPage();
    const session = await context.newCDPSession(page);
    if (index === 0) {
      const invalid = await findInvalidSelector(session, [
        ...request.queries.map((query) => query.selector),
        ...request.waitFor,
      ]);
      if (invalid >= 0) return void send('invalid-selector', String(invalid));
    }
    try {
      const { snapshot, photo } = await new Visit(page, session, request, axe).run(address);
      photos[index] = photo;
      send('measured', snapshot);
    } catch (error) {
      sendError('not-measured', error);
    }
    if (request.photograph || index + 1 < request.visits.length) await context.close();
  }
  return photos;
}

void main();
