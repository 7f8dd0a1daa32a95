// Looks reported elements up with Playwright, and prints the data-name of all that each selector finds.
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright');

async function main(executablePath, { file, elements }) {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage();
  await page.goto(pathToFileURL(file).href);
  const found = [];
  for (const { selector, frames = [] } of elements) {
    const scope = frames.reduce((outer, frame) => outer.frameLocator(frame), page);
    found.push(await scope.locator(selector).evaluateAll((all) => all.map((element) => element.dataset.name)));
  }
  await browser.close();
  console.log(JSON.stringify(found));
}

void main(process.argv[2], JSON.parse(process.argv[3]));
