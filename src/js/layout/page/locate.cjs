// Runs in the page. Says where things are: by selector, and by rectangle.
'use strict';

/** @typedef {[left: number, top: number, right: number, bottom: number]} Rect In the top document's coordinates. */

/**
 * One step of a selector. Steps share their ancestors, so that a deep tree does not repeat them.
 * @typedef {object} Name
 * @property {string} step
 * @property {number} [up] The name that comes before it.
 * @property {'child' | 'shadow-child' | 'shadow' | 'frame'} [via] How to get here from there.
 */

class Locator {
  /** @type {Name[]} */
  names = [];
  /** @type {Map<Element, number>} */
  #named = new Map();
  /** @type {Map<Element, number>} */
  #positions = new Map();
  /** @type {Map<Node, Map<string, number>>} */
  #idCounts = new Map();
  /** @type {Map<Document, { x: number, y: number, scaleX: number, scaleY: number }>} */
  #origins = new Map();

  /**
   * The element's index in `names`.
   * @param {Element} element
   * @returns {number}
   */
  name(element) {
    let index = this.#named.get(element);
    if (index === undefined) {
      const { step, from, via } = this.#step(element);
      index = this.names.push({ step, up: from ? this.name(from) : undefined, via }) - 1;
      this.#named.set(element, index);
    }
    return index;
  }

  /**
   * @param {DOMRectReadOnly} rect Relative to the viewport of `owner`.
   * @param {Document} owner
   * @returns {Rect}
   */
  rect({ left, top, right, bottom }, owner) {
    const { x, y, scaleX, scaleY } = this.#origin(owner);
    return [x + left * scaleX, y + top * scaleY, x + right * scaleX, y + bottom * scaleY];
  }

  /**
   * @param {Element} element
   * @returns {{ step: string, from?: Element | null, via?: Name['via'] }}
   */
  #step(element) {
    const root = element.getRootNode();
    const owner = element.ownerDocument;
    const host = root === owner ? undefined : /** @type {ShadowRoot} */ (root).host;
    const id = element.getAttribute('id');
    const tag = CSS.escape(element.localName);
    const isLandmark = element === owner.body || element === owner.documentElement;
    if (isLandmark || (id && this.#isUnique(id, root))) {
      const step = isLandmark ? tag : `#${CSS.escape(id ?? '')}`;
      return host ? { step, from: host, via: 'shadow' } : { step, from: owner.defaultView?.frameElement, via: 'frame' };
    }
    const firstClass = element.classList[0];
    const from = element.parentElement ?? host;
    const step = tag + (firstClass ? `.${CSS.escape(firstClass)}` : '') + this.#amongSiblings(element, from);
    return { step, from, via: element.parentElement ? 'child' : 'shadow-child' };
  }

  /**
   * @param {Element} element
   * @param {Element | undefined} from Its parent or host.
   */
  #amongSiblings(element, from) {
    // To Playwright, a host's light and shadow children are all its children. Only the light ones have a parent.
    if (from?.shadowRoot && from.firstElementChild) {
      return `:nth-child(${this.#position(element)} of ${element.parentElement ? '* > *' : ':not(* > *)'})`;
    }
    return element.previousElementSibling || element.nextElementSibling ? `:nth-child(${this.#position(element)})` : '';
  }

  /** @param {Element} element */
  #position(element) {
    if (!this.#positions.has(element)) {
      let position = 1;
      for (let at = element.parentNode?.firstElementChild; at; at = at.nextElementSibling) {
        this.#positions.set(at, position++);
      }
    }
    return this.#positions.get(element);
  }

  /**
   * Case is ignored, as it is in quirks mode.
   * @param {string} id
   * @param {Node} root
   */
  #isUnique(id, root) {
    let counts = this.#idCounts.get(root);
    if (!counts) {
      this.#idCounts.set(root, (counts = new Map()));
      for (const element of /** @type {Document} */ (root).querySelectorAll?.('[id]') ?? []) {
        const key = (element.getAttribute('id') ?? '').toLowerCase();
        counts.set(key, (counts.get(key) ?? 0) + 1);
      }
    }
    return counts.get(id.toLowerCase()) === 1;
  }

  /** @param {Document} owner */
  #origin(owner) {
    let origin = this.#origins.get(owner);
    if (!origin) {
      const frame = /** @type {HTMLElement | null | undefined} */ (owner.defaultView?.frameElement);
      origin = frame ? this.#frameOrigin(frame) : { x: scrollX, y: scrollY, scaleX: 1, scaleY: 1 };
      this.#origins.set(owner, origin);
    }
    return origin;
  }

  /** @param {HTMLElement} frame */
  #frameOrigin(frame) {
    const [left, top, right, bottom] = this.rect(frame.getBoundingClientRect(), frame.ownerDocument);
    const scaleX = (right - left) / (frame.offsetWidth || 1);
    const scaleY = (bottom - top) / (frame.offsetHeight || 1);
    const { paddingLeft, paddingTop } = getComputedStyle(frame);
    const x = left + (frame.clientLeft + parseFloat(paddingLeft)) * scaleX;
    const y = top + (frame.clientTop + parseFloat(paddingTop)) * scaleY;
    return { x, y, scaleX, scaleY };
  }
}

module.exports = { Locator };
