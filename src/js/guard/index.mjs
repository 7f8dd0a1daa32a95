// Playwright for ES modules. Outside a slot of `browser-slot`, asking it for a browser exits 75.
import './index.cjs';

export * from 'playwright';
export { default } from 'playwright';
