import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HEARTBEAT_INTERVAL_MS } from '@towline/shared';
import { Pool } from 'undici';
import { endOf } from '../support/account.ts';
import { MiB } from '../support/bytes.ts';
import { GiB, peakMemory, percentile, processorSeconds, report, secondsOf, writeNoise } from './measure.ts';
import { startTestbed } from './testbed.ts';

const PER_USER = 25;

/** Avoids `fetch`, which at these request rates would use much of the CPU that is being measured. */
function request(pool, user, method, path, body) {
  const headers = { authorization: `Bearer ${user.token}` };
  return new Promise((resolve, reject) => {
    const chunks = [];
    pool.dispatch(
      { method, path: `/api/transfers/${path}`, headers, body: body && JSON.stringify(body) },
      {
        onRequestStart() {},
        // Like the web page, close the `start` request as soon as its headers arrive.
        onResponseStart: (controller) =>
          path.endsWith('/start') && (resolve() ?? controller.abort(new Error('hung up'))),
        onResponseData: (_controller, chunk) => chunks.push(chunk),
        onResponseEnd: () => resolve(Buffer.concat(chunks)),
        onResponseError: (_controller, error) => reject(error),
      },
    );
  });
}

async function startDownload(pools, user, url) {
  const { id } = JSON.parse(await request(pools.polls, user, 'POST', 'prepare', { url }));
  await request(pools.starts, user, 'POST', `${id}/start`);
  return id;
}

/**
 * Polls one download until `signal` aborts, and returns whether it kept its lease. Each download has its own poll
 * request, as if each had its own tab.
 */
async function pollDownload(pools, user, id, pollsMs, signal) {
  let reply = '';
  do {
    const seconds = await secondsOf(async () => {
      reply = await request(pools.polls, user, 'GET', `progress?ids=${id}`);
    });
    pollsMs.push(seconds * 1000);
    await sleep(HEARTBEAT_INTERVAL_MS - seconds * 1000);
  } while (!signal.aborted);
  const [transfer] = JSON.parse(reply).items;
  const isHeld = transfer.status === 'running' && transfer.mode === 'immediate';
  if (!isHeld && process.env.BENCH_VERBOSE) console.log(transfer.mode, endOf(transfer));
  return isHeld;
}

async function pollMany(work, { downloads, startsASecond, mebibytes, pace, seconds, most }, meanwhile = () => {}) {
  const testbed = await startTestbed();
  writeNoise(join(testbed.www, 'file.bin'), mebibytes * MiB);
  const users = [];
  while (users.length < downloads / PER_USER) users.push(await testbed.server.addUser(`user${users.length}`));
  const { origin } = new URL(testbed.server.url);
  const pools = { polls: new Pool(origin, { connections: 1000 }), starts: new Pool(origin) };

  const [pollsMs, polling, starts, watchers, began] = [[], new AbortController(), [], [], performance.now()];
  for (let number = 0; number < downloads; number += 1) {
    const url = `${testbed.sites[number % 4]}/${pace}/file.bin`;
    const user = users[number % users.length];
    starts.push(startDownload(pools, user, url));
    watchers.push(starts[number].then((id) => pollDownload(pools, user, id, pollsMs, polling.signal)));
    const earlyMs = began + (number * 1000) / startsASecond - performance.now();
    if (earlyMs > 0) await sleep(earlyMs);
  }
  await Promise.all(starts);
  const begun = `begun in ${((performance.now() - began) / 1000).toFixed(1)} s`;
  const busy = meanwhile(testbed, polling.signal);
  await sleep(seconds * 500);
  const [usedBefore, steadyFrom] = [processorSeconds(testbed.server), pollsMs.length];
  await sleep(seconds * 500);
  const cores = (processorSeconds(testbed.server) - usedBefore) / (seconds / 2);
  polling.abort();
  const lost = (await Promise.all(watchers)).filter((held) => !held).length;
  await Promise.all([busy, pools.polls.destroy(), pools.starts.destroy()]);

  const [p99, peak] = [percentile(pollsMs, 0.99), peakMemory(testbed.server)];
  const steady = `when steady, p99 ${percentile(pollsMs.slice(steadyFrom), 0.99).toFixed(0)} ms and ${cores.toFixed(2)} cores`;
  const measured = `${begun}; ${lost} leases lost; ${peak.toFixed(0)} MiB; poll p99 ${p99.toFixed(0)} ms; ${steady}`;
  report(work, measured, lost === 0 && peak <= 800 && p99 <= most, `none; 800 MiB; p99 ${most} ms`);
}

const THOUSAND_DOWNLOADS = {
  downloads: 1000,
  startsASecond: 250,
  mebibytes: 16,
  pace: 'trickle',
  seconds: 40,
  most: 50,
};

export const leases = {
  leases: () => pollMany('1,000 immediate downloads, each polled every 2 s', THOUSAND_DOWNLOADS),
  'leases-busy': () =>
    pollMany(
      'The same, beside a download at full speed',
      { ...THOUSAND_DOWNLOADS, most: 100 },
      async (testbed, signal) => {
        writeNoise(join(testbed.www, 'huge.bin'), MiB);
        truncateSync(join(testbed.www, 'huge.bin'), 2 * GiB);
        while (!signal.aborted) {
          await testbed.transfer({ url: `${testbed.sites[0]}/huge.bin` });
          await testbed.ann.call('deleteFile', { query: { path: 'huge.bin' } });
        }
      },
    ),
  'leases-5000': () =>
    pollMany('5,000 of them at 4 KiB/s, for a minute', {
      downloads: 5000,
      startsASecond: 125,
      mebibytes: 8,
      pace: 'drip',
      seconds: 60,
      most: 100,
    }),
};
