// Loads one page at one viewport, waits until it is ready, and measures it.
'use strict';

const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { pathToFileURL } = require('node:url');

const { World } = require('./world.cjs');

/** @typedef {import('playwright').Page} Page */
/** @typedef {import('./driver.cjs').Request} Request */
/** @typedef {{ png: string, area: { x: number, y: number, width: number, height: number } }} Photo */

/** A request that takes longer may be a long poll, which never ends. */
const NETWORK_WAIT_MS = 3000;
const SETTLE_LIMIT_MS = 10_000;
const MAX_REDIRECTS = 5;
const MAX_PHOTO_SIDE = 12_000;

class Visit {
  #page;
  #session;
  #request;
  #axe;
  /** What has not happened yet, for the message if time runs out. */
  #awaited = 'the page did not load';
  /** @type {Set<import('playwright').Request>} */
  #inFlight = new Set();
  #navigations = 0;
  #status = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /**
   * @param {Page} page A blank one.
   * @param {import('./world.cjs').Session} session
   * @param {Request} request
   * @param {string | undefined} axe
   */
  constructor(page, session, request, axe) {
    this.#page = page;
    this.#session = session;
    this.#request = request;
    this.#axe = axe;
    const isOwnDocument = (/** @type {import('playwright').Request} */ sent) =>
      sent.isNavigationRequest() && sent.frame() === page.mainFrame();
    page.on('request', (sent) => {
      if (isOwnDocument(sent)) this.#navigations++;
      if (!['eventsource', 'media'].includes(sent.resourceType())) this.#inFlight.add(sent);
    });
    page.on('requestfinished', (sent) => this.#inFlight.delete(sent));
    page.on('requestfailed', (sent) => this.#inFlight.delete(sent));
    page.on('response', (response) => {
      if (isOwnDocument(response.request())) this.#status = response.status();
    });
  }

  /**
   * Rejects, with the reason, if the page cannot be measured in time.
   * @param {import('./driver.cjs').Address} address
   */
  async run(address) {
    const { timeout } = this.#request;
    /** @type {Promise<never>} */
    const expired = new Promise((_, reject) => {
      const expire = () =>
        reject(new Error(`${this.#awaited} within ${timeout} s; raise --timeout if it needs longer`));
      this.#timer = setTimeout(expire, timeout * 1000);
    });
    const crashed = this.#page.waitForEvent('crash', { timeout: 0 }).then(() => {
      throw new Error('the page crashed');
    });
    try {
      return await Promise.race([this.#loadAndMeasure(address), expired, crashed]);
    } finally {
      clearTimeout(this.#timer);
    }
  }

  /** @param {import('./driver.cjs').Address} address */
  async #loadAndMeasure(address) {
    await this.#page.goto('url' in address ? address.url : fileUrl(address.file), { timeout: 0 }).catch((error) => {
      this.#checkStatus();
      const cause = /net::\w+/.exec(error.message)?.[0] ?? error.message.replace(/^page\.goto: /, '').split('\n')[0];
      throw new Error(`the page did not load (${cause}); check the address, and that its server is running`);
    });
    // A script may send the page elsewhere after it has loaded.
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const before = this.#navigations;
      try {
        const measured = await this.#measure();
        if (this.#navigations === before) return measured;
      } catch (error) {
        const documentWentAway = /context|navigated/i.test(String(error)) && !this.#page.isClosed();
        if (this.#navigations === before && !documentWentAway) throw error;
      }
      this.#awaited = 'the page did not load';
      await this.#page.waitForLoadState('load', { timeout: 0 });
    }
    throw new Error('the page keeps navigating; give the address where it ends up');
  }

  async #measure() {
    const { queries, waitFor, maxNodes, timeout, photograph } = this.#request;
    this.#checkStatus();
    if (this.#page.url().startsWith('chrome-error:')) throw new Error('the page redirected to one that did not load');
    this.#awaited = 'the page did not respond';
    const world = await World.open(this.#session);
    for (const selector of waitFor) {
      this.#awaited = `--wait-for \`${selector}\` did not appear`;
      await world.call('waitFor', selector);
    }

    this.#awaited = 'the page did not load its fonts and come to rest';
    const settle = async () => {
      if (await world.call('settle', queries, maxNodes, Math.min(SETTLE_LIMIT_MS, timeout * 500))) return;
      throw new Error('the layout never came to rest; stop the script that moves it, or check a narrower selector');
    };
    const targetSize = queries.find((query) => query.targetSize)?.targetSize;
    // axe-core loads during the wait, where it costs the least.
    await Promise.all([settle(), this.#axe && targetSize && world.loadAxe(this.#axe, targetSize)]);
    for (const giveUp = Date.now() + NETWORK_WAIT_MS; this.#inFlight.size > 0 && Date.now() < giveUp;) {
      while (this.#inFlight.size > 0 && Date.now() < giveUp) await sleep(10);
      await settle();
    }

    // A page that was slow to get ready still has the whole time in which to be measured.
    this.#timer?.refresh();
    this.#awaited = 'the page was not measured';
    await world.findClosedRoots();
    const snapshot = await world.call('measure', this.#request);
    this.#checkStatus();
    return { snapshot, photo: photograph ? await this.#photograph(world) : undefined };
  }

  /**
   * @param {InstanceType<typeof World>} world
   * @returns {Promise<Photo>}
   */
  async #photograph(world) {
    const area = await world.call('photoArea', this.#request.queries, MAX_PHOTO_SIDE);
    const png = await this.#page.screenshot({ fullPage: true, clip: area, caret: 'initial', timeout: 0 });
    return { png: png.toString('base64'), area };
  }

  #checkStatus() {
    if (this.#status >= 400)
      throw new Error(`the server answered with HTTP ${this.#status}; check the address and the server's log`);
  }
}

/** @param {string} file */
function fileUrl(file) {
  const found = fs.statSync(file, { throwIfNoEntry: false });
  if (!found) throw new Error('there is no such file; give a file that exists, or an address that starts with http://');
  if (found.isDirectory()) throw new Error('it is a folder; name the HTML file in it');
  return pathToFileURL(file).href;
}

module.exports = { Visit };
