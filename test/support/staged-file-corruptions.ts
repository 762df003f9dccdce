import { appendFileSync, renameSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { noise } from './bytes.ts';

const sameLengthAs = (path) => noise(statSync(path).size, 'other');

/** Ways in which another program can damage a staged file. */
export const STAGED_FILE_CORRUPTIONS = {
  'cut short': (path) => truncateSync(path, statSync(path).size - 100),
  lengthened: (path) => appendFileSync(path, noise(300_000, 'more')),
  rewritten: (path) => writeFileSync(path, sameLengthAs(path)),
  replaced(path) {
    writeFileSync(`${path}-new`, sameLengthAs(path));
    renameSync(`${path}-new`, path);
  },
  removed: (path) => rmSync(path),
};

export const stagedPathOf = (server) => join(server.dataDir, 'staging', server.staged()[0]);
