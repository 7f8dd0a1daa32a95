// Runs in the page, in a world that the page's scripts cannot reach. These are the calls that the driver makes.
'use strict';

const { collect, closedHosts } = require('./collect.cjs');
const { Locator } = require('./locate.cjs');
const { match } = require('./scope.cjs');
const { settle, waitFor } = require('./settle.cjs');
const { loadAxe, measureTargets } = require('./targets.cjs');

/**
 * @param {import('../driver.cjs').Request} request
 * @returns {Promise<string>} JSON, which crosses to the driver much faster than objects do.
 */
async function measure(request) {
  const locator = new Locator();
  const matches = match(request.queries);
  const snapshot = collect(request.queries, matches, request, locator);
  const targets = [];
  for (const [index, { targetSize }] of request.queries.entries()) {
    targets.push(targetSize ? await measureTargets(matches[index], targetSize, locator) : null);
  }
  // Half of a surrogate pair is no Unicode, and the reader would refuse it.
  return JSON.stringify({ ...snapshot, targets, names: locator.names }).replace(/\\\\|\\ud[89a-f]../g, (escape) =>
    escape.length > 2 ? '\uFFFD' : escape,
  );
}

/**
 * The part of the page to photograph. A very tall page is cut to the stretch that starts at the first container.
 * @param {{ selector: string }[]} queries
 * @param {number} limit
 */
function photoArea(queries, limit) {
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  const shown = match(queries).flatMap((found) => found.filter((element) => element.checkVisibility()));
  const first = shown.reduce((top, element) => Math.min(top, element.getBoundingClientRect().top), Infinity) + scrollY;
  const y = Math.floor(Math.max(0, Math.min(first - innerHeight / 4, scrollHeight - limit)));
  return { x: 0, y, width: Math.min(scrollWidth, limit), height: Math.min(scrollHeight, limit) };
}

/** @param {Element} host */
function markClosedHost(host) {
  closedHosts.add(host);
}

module.exports = { waitFor, settle, loadAxe, markClosedHost, measure, photoArea };
