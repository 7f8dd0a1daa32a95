// Playwright for CommonJS. Outside a slot of `browser-slot`, asking it for a browser exits 75.
'use strict';

const { guardPlaywright } = require('./core.cjs');

module.exports = guardPlaywright(require('playwright'));
