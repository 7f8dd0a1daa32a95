// Prints a PNG's height, and how many of its pixels have each of the given colours.
const { readFileSync } = require('node:fs');
const { chromium } = require('playwright');

async function main(executablePath, { file, colours }) {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage();
  const answer = await page.evaluate(
    async ([png, wanted]) => {
      const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
      await image.decode();
      const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
      canvas.drawImage(image, 0, 0);
      const pixels = new DataView(canvas.getImageData(0, 0, image.width, image.height).data.buffer);
      const counts = new Map(wanted.map((colour) => [colour, 0]));
      for (let at = 0; at < pixels.byteLength; at += 4) {
        const colour = pixels.getUint32(at) >>> 8;
        if (counts.has(colour)) counts.set(colour, counts.get(colour) + 1);
      }
      return { height: image.height, counts: [...counts.values()] };
    },
    [readFileSync(file, 'base64'), colours],
  );
  await browser.close();
  console.log(JSON.stringify(answer));
}

void main(process.argv[2], JSON.parse(process.argv[3]));
