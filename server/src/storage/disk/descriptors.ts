// Node's promise API creates an object for each open file and a stack trace for each missing one. That cost is
// noticeable with thousands of small files, so the operations that every file goes through use plain descriptors.
import fs from 'node:fs';
import { promisify } from 'node:util';

export const open = promisify(fs.open);
export const read = promisify(fs.read);
export const writev = promisify(fs.writev);
export const fstat = promisify(fs.fstat);
export const ftruncate = promisify(fs.ftruncate);
export const fsync = promisify(fs.fsync);
export const fdatasync = promisify(fs.fdatasync);
