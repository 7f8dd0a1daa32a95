// Runs axe-core's target-size rule directly, as its own docs do, and prints how it sorted each page's targets.
const { pathToFileURL } = require('node:url');
const axe = require('axe-core');
const { chromium } = require('playwright');

async function main(executablePath, cases) {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage();
  const answers = [];
  for (const { file, selector, size } of cases) {
    await page.goto(pathToFileURL(file).href);
    for (const frame of page.frames()) {
      await frame.evaluate(axe.source);
      // No two documents from files share an origin by which to address each other.
      await frame.evaluate(() => window.axe.configure({ allowedOrigins: ['<unsafe_all_origins>'] }));
    }
    const checks = { 'target-size': { options: { minSize: size } }, 'target-offset': { options: { minOffset: size } } };
    const results = await page.evaluate(
      ([context, options]) => window.axe.run(context, options),
      [selector, { runOnly: ['target-size'], checks }],
    );
    const count = (group) => results[group].flatMap((rule) => rule.nodes).length;
    answers.push({
      version: axe.version,
      passes: count('passes'),
      violations: count('violations'),
      incomplete: count('incomplete'),
    });
  }
  await browser.close();
  console.log(JSON.stringify(answers));
}

void main(process.argv[2], JSON.parse(process.argv[3]));
