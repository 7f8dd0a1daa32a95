import playwright = require('playwright');

export = playwright;
