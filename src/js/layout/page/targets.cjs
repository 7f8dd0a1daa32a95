// Runs in the page. Asks axe-core about target sizes, and passes on what it says.
'use strict';

const { walk, isElement, frameRoot, renderedParent } = require('./scope.cjs');

/** @typedef {InstanceType<typeof import('./locate.cjs').Locator>} Locator */

/**
 * The parts of axe-core's interface that are used here.
 * @typedef {{ message: string, data?: Record<string, number>, relatedNodes?: { element?: Element }[] }} AxeCheck
 * @typedef {{ nodes: { element: Element, any: AxeCheck[] }[] }[]} AxeGroup
 * @typedef {'passes' | 'violations' | 'incomplete'} Group
 * @typedef {object} Axe
 * @property {string} version
 * @property {(settings: object) => void} configure
 * @property {(context: object, options: object) => Promise<Record<Group, AxeGroup>>} run
 */

const OPTIONS = {
  runOnly: { type: 'rule', values: ['target-size'] },
  elementRef: true,
  selectors: false,
  preload: false,
  // Each frame that can be read gets a run of its own.
  iframes: false,
};

/** @type {WeakMap<Window, Axe>} */
const instances = new WeakMap();

/** @type {(window: Window) => void} */
let runAxeSource;

/**
 * @param {(window: Window) => void} source Runs axe-core's script, which sets `window.axe`.
 * @param {number} size
 */
function loadAxe(source, size) {
  runAxeSource = source;
  axeFor(window, size);
}

/**
 * @param {Window} view
 * @param {number} size
 */
function axeFor(view, size) {
  let axe = instances.get(view);
  if (!axe) {
    runAxeSource(view);
    axe = /** @type {Axe} */ (Reflect.get(view, 'axe'));
    const checks = [
      { id: 'target-size', options: { minSize: size } },
      { id: 'target-offset', options: { minOffset: size } },
    ];
    axe.configure({ checks, noHtml: true });
    instances.set(view, axe);
  }
  return axe;
}

/**
 * @param {Element[]} containers
 * @param {number} size
 * @param {Locator} locator
 */
async function measureTargets(containers, size, locator) {
  /** @type {Record<Group, ReturnType<typeof describe>[]>} */
  const found = { passes: [], violations: [], incomplete: [] };
  try {
    for (const include of [outermost(containers), ...framesIn(containers).map((root) => [root])]) {
      const view = include[0]?.ownerDocument.defaultView;
      if (!view) continue;
      const results = await axeFor(view, size).run({ include }, OPTIONS);
      for (const group of /** @type {const} */ (['passes', 'violations', 'incomplete'])) {
        for (const node of results[group].flatMap((rule) => rule.nodes)) found[group].push(describe(node, locator));
      }
    }
    return { ...found, passes: found.passes.length, version: axeFor(window, size).version };
  } catch (error) {
    return { error: String(error) };
  }
}

/** @param {Element[]} containers */
function outermost(containers) {
  const all = new Set(containers);
  return containers.filter((container) => {
    let ancestor = renderedParent(container);
    while (ancestor && !all.has(ancestor)) ancestor = renderedParent(ancestor);
    return !ancestor;
  });
}

/** @param {Element[]} containers */
function framesIn(containers) {
  const frames = [];
  for (const { node } of walk([{ selector: '', deep: true }], [containers])) {
    const root = isElement(node) && frameRoot(node);
    if (root && node.checkVisibility({ visibilityProperty: true })) frames.push(root);
  }
  return frames;
}

/**
 * @param {AxeGroup[number]['nodes'][number]} node
 * @param {Locator} locator
 */
function describe({ element, any: checks }, locator) {
  const place = (/** @type {Element} */ one) => ({
    name: locator.name(one),
    rect: locator.rect(one.getBoundingClientRect(), one.ownerDocument),
  });
  const { width, height } = checks.find((check) => check.data?.width !== undefined)?.data ?? {};
  const related = new Set(checks.flatMap((check) => check.relatedNodes ?? []).flatMap((node) => node.element ?? []));
  return {
    target: place(element),
    size: width === undefined ? undefined : [width, height],
    messages: checks.map((check) => check.message),
    related: Array.from(related, place),
  };
}

module.exports = { loadAxe, measureTargets };
