import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hashOf, KiB, MiB } from '../support/bytes.ts';
import { anchors, sendPage } from '../support/indexes.ts';
import { startSite } from '../support/site.ts';
import { peakMemory, report, reportRatio, secondsOf, timeAlternately, writeNoise } from './measure.ts';
import { startTestbed } from './testbed.ts';

const BLOCK = 32 * KiB;

/** Starts a mirror whose total rate is `bytesPerSecond`, shared by all requests. */
function startMirror(body, bytesPerSecond) {
  let freeAt = 0;
  return startSite(async ({ headers, response }) => {
    const [, from = 0, to] = /^bytes=(\d+)-(\d*)/.exec(headers.range ?? '') ?? [];
    const [start, end] = [Number(from), to ? Number(to) + 1 : body.length];
    const range = headers.range && { 'content-range': `bytes ${start}-${end - 1}/${body.length}` };
    response.writeHead(range ? 206 : 200, {
      'content-length': end - start,
      'accept-ranges': 'bytes',
      etag: '"1"',
      ...range,
    });
    for (let at = start; at < end && !response.destroyed; at += BLOCK) {
      freeAt = Math.max(freeAt, performance.now() - 20) + (BLOCK / bytesPerSecond) * 1000;
      await sleep(freeAt - performance.now());
      response.write(body.subarray(at, Math.min(at + BLOCK, end)));
    }
    response.end();
  });
}

export const groups = {
  async mirrors() {
    const testbed = await startTestbed();
    writeNoise(join(testbed.www, 'file.bin'), 64 * MiB);
    const body = readFileSync(join(testbed.www, 'file.bin'));
    const sites = await Promise.all([1, 2, 3].map(() => startMirror(body, 4 * MiB)));
    const [url, ...mirrors] = sites.map((site) => `${site.url}/file.bin`);
    const request = { url, checksum: hashOf(body) };
    const times = await timeAlternately(
      [() => testbed.transfer({ ...request, mirrors }), () => testbed.transfer(request)],
      testbed.tidy,
      3,
    );
    reportRatio('64 MiB from three mirrors of 4 MiB/s each', times, 'from one', 0.4);
  },

  /** The group's files have a start time in the future, so that only the listing and the group actions are measured. */
  async 'large-group'() {
    const { ann, server } = await startTestbed();
    const index = anchors(...Array.from({ length: 100_000 }, (_, number) => `file-${number}.bin`));
    const [site, bob] = [await startSite((visit) => sendPage(visit, index)), await server.addUser('bob')];
    const waits = [];
    let isOver = false;
    const asking = (async () => {
      for (; !isOver; await sleep(20))
        waits.push(await secondsOf(() => bob.queue(`${site.url}/x`, { startAt: '2999-01-01T00:00:00Z' })));
    })();
    const { id } = await ann.call('addGroup', { body: { url: site.url, startAt: '2999-01-01T00:00:00Z' } });
    const patiently = { everyMs: 200, seconds: 300 };
    const listing = await secondsOf(() => ann.groupWhen(id, ({ status }) => status === 'running', patiently));
    const page = await secondsOf(() => Promise.all([ann.call('overview'), ann.call('listGroupFiles', { id })]));
    const cancel = await secondsOf(() => ann.call('cancelGroup', { id }).then(() => ann.groupEnded(id, patiently)));
    isOver = true;
    await asking;
    const times = `listed in ${listing.toFixed(1)} s; shown in ${(page * 1000).toFixed(0)} ms; cancelled in ${cancel.toFixed(1)} s`;
    const others = `another user's longest wait ${(Math.max(...waits) * 1000).toFixed(0)} ms`;
    report('A group of 100,000 files', `${times}; ${others}; ${peakMemory(server).toFixed(0)} MiB`);
  },
};
