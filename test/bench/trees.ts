import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { KiB } from '../support/bytes.ts';
import { toolRunner } from './downloads.ts';
import { startLatencyRelay } from './latency-relay.ts';
import { peakMemory, report, reportRatio, timeAlternately, writeNoise } from './measure.ts';
import { startTestbed } from './testbed.ts';

const FOLDERS = 20;

/** Serves a tree of files of 64 KiB. Each contender takes the folder into which it copies the tree. */
async function serveTree(count, { isFar = false } = {}) {
  const testbed = await startTestbed();
  writeNoise(join(testbed.www, 'file.bin'), 64 * KiB);
  const paths = Array.from({ length: count }, (_, number) => `${number % FOLDERS}/${number}.bin`);
  for (let folder = 0; folder < FOLDERS; folder += 1)
    mkdirSync(join(testbed.www, `tree/${folder}`), { recursive: true });
  for (const path of paths) copyFileSync(join(testbed.www, 'file.bin'), join(testbed.www, 'tree', path));
  const relay = isFar ? await startLatencyRelay(testbed.http2Port) : null;
  const url = `${relay ? `https://127.0.0.1:${relay.port}` : testbed.sites[0]}/tree/`;
  const curlList = join(testbed.www, 'curl.txt');
  writeFileSync(curlList, paths.map((path) => `url = ${url}${path}\noutput = ${path}\n`).join(''));
  const run = (command, args) => toolRunner(testbed, command, args)();
  return {
    testbed,
    /** Closes the relayed connections, so that Towline connects again on each run, as the other tools do. */
    reset: () => relay?.disconnect(),
    async towline(folder, counted = 'done') {
      const { id } = await testbed.ann.call('addGroup', { body: { url, folder } });
      const { files } = await testbed.ann.groupEnded(id, { everyMs: 25, seconds: 60 });
      if (files[counted] !== count) throw new Error(JSON.stringify(files));
    },
    wget: (folder) => run('wget', ['--no-config', '-q', '-r', '-np', '-e', 'robots=off', '-P', folder, url]),
    rclone: (folder) =>
      run('rclone', [
        'copy',
        '--config',
        '/dev/null',
        '--ca-cert',
        testbed.certPath,
        '--http-url',
        url,
        ':http:',
        folder,
      ]),
    /** curl cannot list a folder, so it is given the links. */
    curl: (folder) =>
      run('curl', [
        ...['-q', '-sSf', '-Z', '--http2', '--cacert', testbed.certPath],
        ...['--create-dirs', '--output-dir', folder, '-K', curlList],
      ]),
  };
}

/** Each run uses a new folder, because ext4 is slow to create files just after many were deleted. */
function timeCopies(tree, contenders) {
  let turn = 0;
  return timeAlternately(
    contenders.map((contender) => () => contender(`turn-${turn++}`)),
    tree.reset,
  );
}

async function measureRepeat(work, tree) {
  await tree.towline('again');
  await tree.rclone('again');
  const times = await timeAlternately([() => tree.towline('again', 'skipped'), () => tree.rclone('again')], tree.reset);
  reportRatio(`${work}, again with nothing new`, times, 'rclone copy', 1);
}

const NEAR = 'A tree of 2,000 files of 64 KiB';
const FAR = 'A tree of 400 files of 64 KiB over HTTP/2, 50 ms away';

export const trees = {
  async tree() {
    const tree = await serveTree(2000);
    const [ours, wget, rclone] = await timeCopies(tree, [tree.towline, tree.wget, tree.rclone]);
    reportRatio(NEAR, [ours, wget], 'wget -r', 2);
    reportRatio(NEAR, [ours, rclone], 'rclone copy', 2);
    report(`Peak memory, ${NEAR}`, `${peakMemory(tree.testbed.server).toFixed(0)} MiB`);
  },

  async 'tree-far'() {
    const tree = await serveTree(400, { isFar: true });
    const [ours, curl, rclone] = await timeCopies(tree, [tree.towline, tree.curl, tree.rclone]);
    reportRatio(FAR, [ours, curl], 'curl -Z --http2', 1.5);
    reportRatio(FAR, [ours, rclone], 'rclone copy', 0.2);
  },

  'tree-again': async () => measureRepeat(NEAR, await serveTree(2000)),
  'tree-far-again': async () => measureRepeat(FAR, await serveTree(400, { isFar: true })),
};
