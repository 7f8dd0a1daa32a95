import * as playwright from 'playwright';

export * from 'playwright';
export default playwright;
