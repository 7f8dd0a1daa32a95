// Runs in the page. Finds the containers that the checks name, and walks the part of the rendered tree that they need.
'use strict';

const SVG = 'http://www.w3.org/2000/svg';

/** Elements that are no part of the picture. Listing them as hidden would be noise. */
const NOT_CONTENT = new Set(['head', 'script', 'style', 'template', 'link', 'meta', 'title', 'noscript', 'br', 'wbr']);
const SVG_RESOURCES = /^(defs|symbol|marker|mask|clipPath|pattern|filter|\w+Gradient|desc|metadata|animate\w*|set)$/;

/** Boxes whose children, and not they themselves, are the items of the container around them. */
const SEE_THROUGH = /^(contents|table-(row|header|footer)-group|table-row)$/;

/**
 * @typedef {object} Query
 * @property {string} selector
 * @property {boolean} deep Whether the check needs all descendants, or only the items.
 */

/**
 * The document, and every open shadow root in it.
 * @param {{ frames?: boolean }} [options] Whether to go on into the frames that can be read.
 */
function roots({ frames = false } = {}) {
  /** @type {(Document | ShadowRoot)[]} */
  const found = [document];
  for (const root of found) {
    for (const element of root.querySelectorAll('*')) {
      const inner = element.shadowRoot ?? (frames && frameRoot(element)?.ownerDocument);
      if (inner) found.push(inner);
    }
  }
  return found;
}

/**
 * The matches of each selector.
 * @param {{ selector: string }[]} queries
 */
function match(queries) {
  const all = roots();
  return queries.map(({ selector }) => all.flatMap((root) => [...root.querySelectorAll(selector)]));
}

/**
 * @param {Element} element
 * @returns {Element | null}
 */
function renderedParent(element) {
  return element.assignedSlot ?? element.parentElement ?? /** @type {ShadowRoot} */ (element.parentNode)?.host ?? null;
}

/**
 * The root of a frame's document, where this origin may read it.
 * @param {Element} element
 */
function frameRoot(element) {
  return element.localName === 'form'
    ? undefined
    : /** @type {HTMLIFrameElement} */ (element).contentDocument?.documentElement;
}

/**
 * @param {Element} element
 * @returns {Node[]}
 */
function renderedChildren(element) {
  const root = frameRoot(element);
  if (root) return [root];
  const slotted = element.localName === 'slot' ? /** @type {HTMLSlotElement} */ (element).assignedNodes?.() : undefined;
  if (slotted?.length) return slotted;
  // A closed <details> lays out its text when asked to, and paints none of it.
  const hidesText = element.localName === 'details' && !element.hasAttribute('open');
  const children = [];
  for (let child = (element.shadowRoot ?? element).firstChild; child; child = child.nextSibling) {
    if (!hidesText || isElement(child)) children.push(child);
  }
  return children;
}

/**
 * Not `instanceof`, which fails for the nodes of a frame.
 * @param {Node} node
 * @returns {node is Element}
 */
function isElement(node) {
  return node.nodeType === Node.ELEMENT_NODE;
}

/** @param {Node} node */
function isContent(node) {
  if (!isElement(node)) return node.nodeType === Node.TEXT_NODE && /\S/.test(node.nodeValue ?? '');
  return !NOT_CONTENT.has(node.localName) && !(node.namespaceURI === SVG && SVG_RESOURCES.test(node.localName));
}

/**
 * Yields the containers, their ancestors and the descendants that they need, each once and before its children.
 * `parent` counts the nodes yielded.
 * @param {Query[]} queries
 * @param {Element[][]} matches
 * @returns {Generator<{ node: Node, parent: number | undefined, deep: boolean }>}
 */
function* walk(queries, matches) {
  /** @type {Set<Node>} */
  const onPath = new Set();
  for (const container of matches.flat()) {
    for (let at = /** @type {Element | null} */ (container); at && !onPath.has(at); at = renderedParent(at)) {
      onPath.add(at);
    }
  }
  const containers = new Set(matches.flat());
  const deepContainers = new Set(matches.filter((_, index) => queries[index].deep).flat());

  /** @type {{ node: Node, parent: number | undefined, deep: boolean, item: boolean }[]} */
  const pending = [];
  if (onPath.size > 0) pending.push({ node: document.documentElement, parent: undefined, deep: false, item: false });
  for (let index = 0, next = pending.pop(); next; index++, next = pending.pop()) {
    yield next;
    const { node } = next;
    if (!isElement(node)) continue;
    const { display } = getComputedStyle(node);
    const shown = display !== 'none';
    const deep = shown && (next.deep || deepContainers.has(node));
    const item = shown && !frameRoot(node) && (containers.has(node) || (next.item && SEE_THROUGH.test(display)));
    if (!deep && !item && !onPath.has(node)) continue;
    for (const child of renderedChildren(node).toReversed()) {
      if (onPath.has(child) || ((deep || item) && isContent(child))) {
        pending.push({ node: child, parent: index, deep, item });
      }
    }
  }
}

module.exports = { SVG, roots, match, walk, isElement, frameRoot };
