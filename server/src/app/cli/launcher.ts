#!/usr/bin/env node
// This file is built as CommonJS, so that it runs before anything starts Node's thread pool and fixes its size. With
// the default of four threads, a few slow syncs would block the writes of all other downloads.
process.env.UV_THREADPOOL_SIZE ??= '32';

const main = './main.js';
void import(main);
