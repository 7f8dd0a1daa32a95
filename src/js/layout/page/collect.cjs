// Runs in the page. Measures in one synchronous pass, so in one page state, and judges nothing.
// src/layout/snapshot.rs documents what it returns.
'use strict';

const { SVG, walk, isElement, frameRoot } = require('./scope.cjs');

/** @typedef {InstanceType<typeof import('./locate.cjs').Locator>} Locator */

/**
 * Hosts of closed shadow roots. A script cannot find them, so the driver does.
 * @type {WeakSet<Element>}
 */
const closedHosts = new WeakSet();

const PREVIEW_LENGTH = 40;
/** To measure one word, the browser goes through every line of its text. */
const MAX_WORD_WORK = 5_000_000;

/**
 * @param {import('./scope.cjs').Query[]} queries
 * @param {Element[][]} matches
 * @param {{ properties: string[], maxNodes: number }} settings
 * @param {Locator} locator
 */
function collect(queries, matches, { properties, maxNodes }, locator) {
  const styles = new StyleTable(properties);
  const ink = new InkMeter();
  /** @type {Map<Node, number>} */
  const indexes = new Map();
  /** @type {Node[]} */
  const visited = [];
  const nodes = [];
  /** @type {number | undefined} */
  let cutInside;

  for (const { node, parent, deep } of walk(queries, matches)) {
    if (nodes.length >= maxNodes) {
      cutInside = parent;
      break;
    }
    indexes.set(node, visited.push(node) - 1);
    if (isElement(node)) {
      nodes.push({ parent, style: styles.add(node), ...measureElement(node, locator) });
    } else {
      const style = getComputedStyle(/** @type {Element} */ (visited[parent ?? 0]));
      const text = /** @type {Text} */ (node);
      const name = locator.name(text.parentElement ?? /** @type {ShadowRoot} */ (text.parentNode).host);
      nodes.push({
        parent,
        name,
        ...measureText(text, style, locator),
        ink: deep ? ink.margins(text, style) : undefined,
      });
    }
  }
  const containers = matches.map((found) => found.map((one) => ({ name: locator.name(one), node: indexes.get(one) })));
  return { nodes, styles: styles.rows, containers, cutInside };
}

/**
 * @param {Element} element
 * @param {Locator} locator
 */
function measureElement(element, locator) {
  const owner = element.ownerDocument;
  const { offsetWidth = element.clientWidth, offsetHeight = element.clientHeight } = /** @type {HTMLElement} */ (
    element
  );
  const rendered = element.checkVisibility();
  return {
    tag: String(element.localName),
    name: locator.name(element),
    rects: rendered ? Array.from(element.getClientRects(), (rect) => locator.rect(rect, owner)) : [],
    size: [offsetWidth, offsetHeight],
    svg: element.namespaceURI === SVG || undefined,
    generated: (rendered && hasOnlyGeneratedContent(element)) || undefined,
    opaque: opaqueReason(element),
    viewport: element === owner.documentElement ? measureViewport(owner, locator) : undefined,
  };
}

/**
 * Why what the element shows cannot be looked into.
 * @param {Element} element
 */
function opaqueReason(element) {
  if (element.namespaceURI === SVG) return undefined;
  if (closedHosts.has(element)) return 'closed-shadow-root';
  const isFrame =
    element.localName === 'embed' || ('contentDocument' in element && Reflect.get(element, 'contentWindow'));
  return isFrame && !frameRoot(element) ? 'cross-origin-frame' : undefined;
}

/**
 * As an icon font's element has.
 * @param {Element} element
 */
function hasOnlyGeneratedContent(element) {
  const shows = (/** @type {string} */ pseudo) =>
    !/^(none|normal|"\s*"|)$/.test(getComputedStyle(element, pseudo).content);
  return !element.firstChild && (shows('::before') || shows('::after'));
}

/**
 * The viewport where it is now, and where it is when not scrolled.
 * @param {Document} owner
 * @param {Locator} locator
 */
function measureViewport(owner, locator) {
  const { innerWidth, innerHeight, scrollX, scrollY } = owner.defaultView ?? window;
  return {
    current: locator.rect(new DOMRect(0, 0, innerWidth, innerHeight), owner),
    initial: locator.rect(new DOMRect(-scrollX, -scrollY, innerWidth, innerHeight), owner),
  };
}

/** One range serves all text: the document keeps every live range up to date, at a cost. */
const range = new Range();

/**
 * @param {Text} node
 * @param {CSSStyleDeclaration} style
 * @param {Locator} locator
 */
function measureText(node, style, locator) {
  const { data } = node;
  range.setStart(node, data.length - data.trimStart().length);
  range.setEnd(node, data.trimEnd().length);
  let rects = Array.from(range.getClientRects());
  if (style.whiteSpace === 'pre-wrap' && rects.length > 1) rects = withoutHangingSpaces(node, rects);
  return {
    tag: '#text',
    text: data.trimStart().slice(0, PREVIEW_LENGTH).trimEnd().replace(/\s+/g, ' '),
    rects: rects.map((rect) => locator.rect(rect, node.ownerDocument)),
  };
}

/**
 * Preserved spaces hang past the end of a line and paint nothing. This cuts the rectangles back to where words are.
 * @param {Text} node
 * @param {DOMRect[]} rects
 */
function withoutHangingSpaces(node, rects) {
  const words = [...node.data.matchAll(/\S+/g)];
  if (words.length * rects.length > MAX_WORD_WORK) return rects;
  let [left, right] = [Infinity, -Infinity];
  for (const { index, 0: word } of words) {
    range.setStart(node, index);
    range.setEnd(node, index + word.length);
    const bounds = range.getBoundingClientRect();
    [left, right] = [Math.min(left, bounds.left), Math.max(right, bounds.right)];
  }
  const clamp = (/** @type {number} */ x) => Math.min(Math.max(x, left), right);
  return rects.map((rect) => new DOMRect(clamp(rect.left), rect.y, clamp(rect.right) - clamp(rect.left), rect.height));
}

/** Computed styles, with equal ones stored once. */
class StyleTable {
  /** @type {string[][]} */
  rows = [];
  /** @type {Map<string, number>} */
  #indexes = new Map();
  #properties;

  /** @param {string[]} properties */
  constructor(properties) {
    this.#properties = properties;
  }

  /** @param {Element} element */
  add(element) {
    const style = getComputedStyle(element);
    const row = this.#properties.map((name) => {
      const value = style.getPropertyValue(name);
      // A data URL can be megabytes long, and only its presence matters.
      return value.length > 100 && value.includes('url(') ? 'url()' : value;
    });
    const key = row.join('\n');
    if (!this.#indexes.has(key)) this.#indexes.set(key, this.rows.push(row) - 1);
    return this.#indexes.get(key);
  }
}

/** A text's rectangle is as tall as its font. This finds how much of that the glyphs leave blank. */
class InkMeter {
  /** @type {Map<Document, CanvasRenderingContext2D | null | undefined>} */
  #canvases = new Map();

  /**
   * The blank shares of the rectangle's height, above and below.
   * @param {Text} node
   * @param {CSSStyleDeclaration} style
   */
  margins({ data, ownerDocument: owner }, { fontStyle, fontWeight, fontSize, fontFamily, textTransform }) {
    // Each document has its own web fonts.
    if (!this.#canvases.has(owner)) this.#canvases.set(owner, owner.createElement('canvas').getContext?.('2d'));
    const canvas = this.#canvases.get(owner);
    if (!canvas) return undefined;
    canvas.font = `${fontStyle} ${fontWeight} ${fontSize} ${fontFamily}`;
    const shown =
      { none: data, uppercase: data.toUpperCase() }[textTransform] ?? data.toLowerCase() + data.toUpperCase();
    const metrics = canvas.measureText(shown);
    const height = metrics.fontBoundingBoxAscent + metrics.fontBoundingBoxDescent;
    const above = metrics.fontBoundingBoxAscent - metrics.actualBoundingBoxAscent;
    const below = metrics.fontBoundingBoxDescent - metrics.actualBoundingBoxDescent;
    return above + below < height && height > 0
      ? [Math.max(above, 0) / height, Math.max(below, 0) / height]
      : undefined;
  }
}

module.exports = { collect, closedHosts };
