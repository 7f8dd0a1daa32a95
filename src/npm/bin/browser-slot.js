#!/usr/bin/env node
'use strict';

require('../launch.js').launch('browser-slot');
