// Lists random trees in each style of FTP listing. The result must be complete or be reported as incomplete.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { FULL_MATRIX } from '../../support/matrix.ts';
import { FTP_STYLES, startMockFtp } from '../../support/mock-ftp.ts';
import { startClient } from '../../support/without-server.ts';

const TREES_PER_STYLE = Number(process.env.FTP_TREES ?? (FULL_MATRIX ? 3 : 1));
const STEMS = [
  'a',
  'b c',
  ' lead',
  '  two',
  '.dot',
  '-x',
  'März',
  'total 8',
  '7 Mar 3 10:00 x',
  'a -> b',
  'k=v; w',
  '12',
];

function randomOf(seed) {
  let count = 0;
  const below = (limit) => createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() % limit;
  return { below, pick: (items) => items[below(items.length)] };
}

/** Each file has a unique size, so the size identifies which file a preview item represents. */
function randomTree(random) {
  const files = {};
  const fill = (folder, depth) => {
    for (let left = 1 + random.below(4); left > 0; left -= 1) {
      const path = `${folder}${random.pick(STEMS)}${left}`;
      if (depth < 2 && random.below(3) === 0) fill(`${path}/`, depth + 1);
      else files[`${path}.csv`] = 'x'.repeat(1 + Object.keys(files).length);
    }
  };
  fill('', 0);
  return files;
}

const rejoin = (lines) => lines.map((line) => `${line}\r\n`).join('');

/**
 * Each function damages the listing at line `index`. There is no case for a cut between two lines that the server
 * reports as a success, because such a cut cannot be detected.
 */
const DAMAGES = {
  'garbled line': (lines, index, random) => ({
    text: rejoin(lines.with(index, random.pick(['?', 'ls: cannot access', lines[index].slice(0, 8), '\0\0\0']))),
  }),
  'cut in a line': (lines, index, random) => ({
    text: rejoin(lines.slice(0, index)) + lines[index].slice(0, 1 + random.below(lines[index].length - 1)),
  }),
  'cut in a name': (lines, index) => ({ text: rejoin(lines.slice(0, index)) + lines[index].slice(0, -1) }),
  'aborted transfer': (lines, index) => ({ text: rejoin(lines.slice(0, index)), end: '426 Transfer aborted' }),
  'truncation notice': (lines, index) => ({
    text: rejoin(lines.slice(0, index)),
    end: `226-Options: -a -l\r\n226 Output truncated to ${index} matches`,
  }),
};

test('every FTP listing is complete or is reported as incomplete', async () => {
  const [client, ftp] = [startClient(), await startMockFtp()];
  async function preview() {
    const { items, problem } = await client
      .preview({ url: `${ftp.url}/` })
      .catch((error) => ({ items: [], problem: error.message }));
    const found = items.map(({ url, size }) => [decodeURIComponent(new URL(url).pathname.slice(1)), size]);
    return { found: found.sort(), problem };
  }

  for (const style of Object.keys(FTP_STYLES))
    for (let number = 0; number < TREES_PER_STYLE; number += 1) {
      const seed = `${style} ${number}`;
      const random = randomOf(seed);
      const files = randomTree(random);
      const all = Object.entries(files).map(([path, { length }]) => [path, length]);
      const omitsLastLineEnd = random.below(3) === 0;
      Object.assign(ftp, { style, files, damage: (text) => omitsLastLineEnd && { text: text.slice(0, -2) } });
      expect(await preview(), seed).toEqual({ found: all.sort(), problem: null });

      for (const [name, damage] of Object.entries(DAMAGES)) {
        // An aborted listing is retried after a pause, so running this case for every tree would make the test slow.
        if (name === 'aborted transfer' && number > 0) continue;
        const damaged = posix.dirname(`/${random.pick(all)[0]}`);
        ftp.damage = (text, folder) => {
          const [lines, same] = [text.split('\r\n').slice(0, -1), randomOf(`${seed} ${name}`)];
          return folder === damaged && damage(lines, same.below(lines.length), same);
        };
        const { found, problem } = await preview();
        expect(problem, `${seed}, ${name}`).toEqual(expect.any(String));
        expect(all, `${seed}, ${name}`).toEqual(expect.arrayContaining(found));
      }
    }
});
