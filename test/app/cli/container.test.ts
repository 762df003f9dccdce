// Tests the container's entry script, with its fixed paths replaced by paths in a temporary folder.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requireProgram, run } from '../../support/processes.ts';
import { tempFolder } from '../../support/scope.ts';

const SCRIPT = readFileSync(new URL('../../../scripts/container.sh', import.meta.url), 'utf8');

/**
 * Runs the entry script, and resolves to the media folder's owner as the program sees it. A stub of `mountpoint`
 * decides whether the folder is mounted.
 */
async function ownerAfter({ isMounted = true, prepare = 'true' }) {
  const [bin, root] = [tempFolder(), tempFolder()];
  const media = join(root, 'media');
  const install = (name, text) => writeFileSync(join(bin, name), text, { mode: 0o755 });
  install('towline', `#!/bin/sh\nstat -c %u:%g ${media}`);
  install('setpriv', '#!/bin/sh\nshift 6\nexec "$@"');
  install('mountpoint', `#!/bin/sh\n${isMounted} && [ "$2" = ${media} ]`);
  install('entry', SCRIPT.replace('=/opt/towline/bin', `=${bin}`).replace('=/media', `=${media}`));
  const env = { PATH: `${bin}:${process.env.PATH}`, PUID: '1234', PGID: '2345', TOWLINE_DATA_DIR: join(root, 'data') };
  const steps = `mkdir -m 755 media && ${prepare} && entry serve`;
  return (await run(requireProgram('fakeroot'), ['sh', '-c', steps], { env, cwd: root })).stdout.trim();
}

test("the empty media folder that Compose creates becomes owned by Towline's user", async () => {
  expect(await ownerAfter({})).toBe('1234:2345');
});

test.each([
  ['holds files', { prepare: 'touch media/.film' }, '0:0'],
  ["is a user's", { prepare: 'chown 77:77 media' }, '77:77'],
  ['was locked on purpose', { prepare: 'chmod 555 media' }, '0:0'],
  ['is not mounted', { isMounted: false }, '0:0'],
])('a media folder that %s keeps its owner', async (_case, options, owner) => {
  expect(await ownerAfter(options)).toBe(owner);
});
