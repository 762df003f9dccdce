import { copyFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { KiB, MiB } from '../support/bytes.ts';
import { mustRun } from '../support/processes.ts';
import { tempFolder } from '../support/scope.ts';
import { cleanEnvironment } from '../support/towline.ts';
import { startLatencyRelay } from './latency-relay.ts';
import { GiB, peakMemory, report, reportRatio, timeAlternately, writeNoise } from './measure.ts';
import { startTestbed } from './testbed.ts';

/**
 * Returns a function that runs another tool for comparison. Its time includes syncing the output to disk, as Towline's
 * time does.
 */
export function toolRunner(testbed, command, args) {
  return async () => {
    await mustRun(command, args, { cwd: testbed.out, env: cleanEnvironment() });
    await mustRun('sync', ['--file-system', testbed.out]);
  };
}

const ARIA2 = ['--no-conf', '--quiet'];

async function testbedWithFile(length) {
  const testbed = await startTestbed();
  writeNoise(join(testbed.www, 'file.bin'), length);
  return testbed;
}

async function compareWithCurl(work, siteOf) {
  const testbed = await testbedWithFile(GiB);
  const url = `${siteOf(testbed)}/file.bin`;
  const times = await timeAlternately(
    [() => testbed.transfer({ url }), toolRunner(testbed, 'curl', ['-q', '-sSfO', '--cacert', testbed.certPath, url])],
    testbed.tidy,
    9,
  );
  reportRatio(work, times, 'curl', 1);
}

async function measureSmallFiles(testbed, count, sites, options) {
  const urls = Array.from({ length: count }, (_, number) => {
    copyFileSync(join(testbed.www, 'file.bin'), join(testbed.www, `${number}.bin`));
    return `${sites[number % sites.length]}/${number}.bin`;
  });
  const list = join(testbed.www, 'list.txt');
  writeFileSync(list, urls.join('\n'));
  // Each run uses a new folder. ext4 is slow to create files just after many were deleted, which would distort both
  // timings.
  let turn = 0;
  const ours = () => testbed.transferAll(urls.map((url) => ({ url, folder: `turn-${turn}` })));
  const theirs = () => toolRunner(testbed, 'aria2c', [...ARIA2, ...options, '-i', list, '-d', `turn-${turn}`])();
  return timeAlternately([ours, theirs], () => turn++);
}

async function measurePeakMemory(gibibytes) {
  const testbed = await testbedWithFile(MiB);
  truncateSync(join(testbed.www, 'file.bin'), gibibytes * GiB);
  await testbed.transfer({ url: `${testbed.sites[0]}/file.bin` });
  const peak = peakMemory(testbed.server);
  report(`Peak memory, ${gibibytes} GiB`, `${peak.toFixed(0)} MiB`, peak <= 150, 'at most 150 MiB');
}

export const downloads = {
  http: () => compareWithCurl('1 GiB over HTTP', (testbed) => testbed.sites[0]),
  tls: () => compareWithCurl('1 GiB over TLS', (testbed) => testbed.tls),

  async folder() {
    const [testbed, root] = [await testbedWithFile(GiB), tempFolder(process.env.BENCH_FOLDER)];
    const url = `${testbed.sites[0]}/file.bin`;
    await testbed.ann.call('addConnection', { body: { name: 'media', type: 'folder', root } });
    const times = await timeAlternately(
      [() => testbed.transfer({ url, destination: 'media' }), () => testbed.transfer({ url })],
      () => {
        testbed.tidy();
        rmSync(join(root, 'file.bin'), { force: true });
      },
      9,
    );
    reportRatio('1 GiB into a server folder', times, 'into your files', 1.1);
  },

  async checksum() {
    const testbed = await testbedWithFile(GiB);
    const url = `${testbed.sites[0]}/file.bin`;
    const checksum = (await mustRun('openssl', ['dgst', '-sha256', '-r', join(testbed.www, 'file.bin')])).slice(0, 64);
    const times = await timeAlternately(
      [
        () => testbed.transfer({ url, checksum }),
        toolRunner(testbed, 'aria2c', [...ARIA2, `--checksum=sha-256=${checksum}`, url]),
      ],
      testbed.tidy,
    );
    reportRatio('1 GiB with a SHA-256 checksum', times, 'aria2', 0.6);
  },

  async throttled() {
    const testbed = await testbedWithFile(256 * MiB);
    const url = `${testbed.sites[0]}/throttled/file.bin`;
    const times = await timeAlternately(
      [() => testbed.transfer({ url }), toolRunner(testbed, 'aria2c', [...ARIA2, '-x8', '-s8', '-k1M', url])],
      testbed.tidy,
      3,
    );
    reportRatio('256 MiB at 4 MiB/s a connection', times, 'aria2 -x8', 1.15);
  },

  /** Uses four sites, because by default Towline opens only four connections per site. */
  async small() {
    const testbed = await testbedWithFile(64 * KiB);
    reportRatio(
      '2,000 files of 64 KiB, 16 at once',
      await measureSmallFiles(testbed, 2000, testbed.sites, ['-j16']),
      'aria2',
      1,
    );
  },

  async 'small-far'() {
    const testbed = await testbedWithFile(64 * KiB);
    const { port } = await startLatencyRelay(Number(new URL(testbed.tls).port));
    const times = await measureSmallFiles(
      testbed,
      300,
      [`https://127.0.0.1:${port}`],
      ['-j4', `--ca-certificate=${testbed.certPath}`],
    );
    reportRatio('300 files of 64 KiB over TLS, 50 ms away', times, 'aria2 -j4', 1.05);
  },

  'memory-1': () => measurePeakMemory(1),
  'memory-10': () => measurePeakMemory(10),
};
