// Draws the results over the photos of the pages, on one picture. The layer lives on a scratch page that is closed
// afterwards, so the measured page is never touched, and its styles and policies cannot disturb the drawing.
'use strict';

/** @typedef {import('./visit.cjs').Photo} Photo */
/** @typedef {{ x: number, y: number, width: number, height: number }} Rect */

/**
 * One page at one viewport, as src/layout/picture.rs describes it.
 * @typedef {object} Panel
 * @property {string} title
 * @property {{ outcome: string, text: string, heading: boolean }[]} legend
 * @property {{ outcome: string, label: string, rects: Rect[], container: boolean }[]} marks
 */

/** Chromium cannot photograph a side much longer than this. */
const MAX_SIDE = 16_000;

const STYLE = `
  body { margin: 0; font: 13px/18px system-ui, sans-serif; color: #1f2328; background: #f3f4f6; }
  main { display: inline-flex; flex-flow: column wrap; max-height: ${MAX_SIDE}px; vertical-align: top; }
  section { display: grid; grid-template-columns: max-content 380px; gap: 8px 16px; padding: 16px; }
  h1 { grid-column: 1 / -1; margin: 0; font-size: 15px; overflow-wrap: anywhere; }
  figure { position: relative; align-self: start; margin: 0; overflow: hidden; outline: 1px solid #c5cad1; }
  img { display: block; }
  aside { max-height: ${MAX_SIDE - 200}px; overflow: hidden; }
  p { margin: 0 0 4px; padding-left: 8px; border-left: 3px solid var(--colour); overflow-wrap: anywhere; }
  p.heading { font-weight: bold; color: var(--colour); }
  p + p.heading { margin-top: 12px; }
  .box { position: absolute; outline: 1px solid var(--colour); }
  .box.subject { outline-width: 2px; background: color-mix(in srgb, var(--colour) 18%, transparent); }
  .box.container { outline-style: dashed; outline-offset: 2px; }
  .label { position: absolute; max-width: 320px; padding: 0 4px; overflow: hidden; border-radius: 2px; color: white;
    background: var(--colour); font: bold 11px/15px system-ui, sans-serif;
    white-space: nowrap; text-overflow: ellipsis; }
  [data-outcome] { --colour: #9a6700; }
  [data-outcome=pass] { --colour: #1a7f37; }
  [data-outcome=fail] { --colour: #cf222e; }
`;

/**
 * @param {import('playwright').Browser} browser
 * @param {{ file: string, type: 'png' | 'jpeg', panels: Panel[] }} picture
 * @param {(Photo | undefined)[]} photos One for each panel.
 */
async function drawSheet(browser, { file, type, panels }, photos) {
  const page = await browser.newPage({ viewport: { width: 400, height: 100 } });
  try {
    await page.setContent(`<!doctype html><style>${STYLE}</style><main></main>`);
    for (const [index, panel] of panels.entries()) await page.evaluate(drawPanel, { panel, photo: photos[index] });
    await page.evaluate(shrinkToFit, MAX_SIDE);
    await page.screenshot({ path: file, type, fullPage: true, timeout: 0 });
  } finally {
    await page.close();
  }
}

/**
 * Runs in the scratch page. All text goes in as text.
 * @param {{ panel: Panel, photo: Photo | undefined }} input
 */
async function drawPanel({ panel, photo }) {
  /** @type {(parent: Element | null, tag: string, properties?: object, outcome?: string) => HTMLElement} */
  const add = (parent, tag, properties, outcome) => {
    const element = Object.assign(document.createElement(tag), properties);
    if (outcome) element.dataset.outcome = outcome;
    parent?.append(element);
    return element;
  };
  const section = add(document.querySelector('main'), 'section');
  add(section, 'h1', { textContent: panel.title });
  const figure = add(section, 'figure');
  const legend = add(section, 'aside');
  for (const { outcome, text, heading } of panel.legend) {
    add(legend, 'p', { textContent: text, className: heading ? 'heading' : '' }, outcome);
  }
  if (!photo) return;
  const { area } = photo;
  await /** @type {HTMLImageElement} */ (add(figure, 'img', { src: `data:image/png;base64,${photo.png}` })).decode();

  for (const { outcome, rects, container } of panel.marks) {
    for (const [index, { x, y, width, height }] of rects.entries()) {
      const className = `box ${container ? 'container' : index === 0 ? 'subject' : ''}`;
      const { style } = add(figure, 'div', { className }, outcome);
      Object.assign(style, { left: `${x}px`, top: `${y - area.y}px`, width: `${width}px`, height: `${height}px` });
    }
  }

  /** @type {Rect[]} */
  const taken = [];
  const isFree = (/** @type {Rect} */ a) =>
    taken.every((b) => a.x >= b.x + b.width || b.x >= a.x + a.width || a.y >= b.y + b.height || b.y >= a.y + a.height);
  for (const {
    outcome,
    label,
    rects: [rect],
    container,
  } of panel.marks) {
    if (!rect || rect.y - area.y > area.height || rect.y + rect.height < area.y) continue;
    const element = add(figure, 'div', { className: 'label', textContent: label }, outcome);
    const [width, height] = [element.offsetWidth + 2, element.offsetHeight + 1];
    const top = rect.y - area.y;
    // A container's label goes above it and an issue's below, in the first place that no other label has.
    const place = {
      x: Math.min(rect.x, area.width - width),
      y: container ? top - height - 3 : top + rect.height + 4,
      width,
      height,
    };
    [place.x, place.y] = [Math.max(place.x, 0), Math.max(Math.min(place.y, area.height - height), 0)];
    for (let tries = 0; tries < 12 && !isFree(place); tries++) {
      if (container && place.x + 2 * width < area.width) place.x += width / 2;
      else place.y = Math.min(place.y + height, area.height - height);
    }
    taken.push(place);
    Object.assign(element.style, { left: `${place.x}px`, top: `${place.y}px` });
  }
}

/**
 * Runs in the scratch page.
 * @param {number} limit
 */
function shrinkToFit(limit) {
  const { scrollWidth } = document.documentElement;
  if (scrollWidth > limit) document.body.style.zoom = String(limit / scrollWidth);
}

module.exports = { drawSheet };
