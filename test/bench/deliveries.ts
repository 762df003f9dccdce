import { copyFileSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { KiB, MiB } from '../support/bytes.ts';
import { PARTNERS } from '../support/partners.ts';
import { mustRun } from '../support/processes.ts';
import { cleanEnvironment } from '../support/towline.ts';
import { toolRunner } from './downloads.ts';
import { startLatencyRelay } from './latency-relay.ts';
import { GiB, peakMemory, report, reportRatio, timeAlternately, writeNoise } from './measure.ts';
import { startTestbed } from './testbed.ts';

/** Longer than Towline keeps an idle session open, so that Towline logs in on every run, as the other tool does. */
const PAUSE_BETWEEN_RUNS_MS = 3500;

async function testbedWithPartner(kind, length, { isFar = false } = {}) {
  const [testbed, partner] = [await startTestbed(), await PARTNERS[kind]()];
  const line = isFar ? await startLatencyRelay(partner.port) : partner;
  const [file, settings] = [join(testbed.www, 'file.bin'), partner.settings(line.port)];
  writeNoise(file, length);
  await testbed.ann.call('addConnection', { body: { name: 'partner', ...settings } });
  function clearPartner() {
    for (const name of readdirSync(partner.root)) rmSync(join(partner.root, name), { recursive: true });
    return sleep(PAUSE_BETWEEN_RUNS_MS);
  }
  return { ...testbed, partner, line, file, settings, clearPartner };
}

function sftpCommand({ www, partner, settings }, command) {
  const batch = join(www, 'batch');
  writeFileSync(batch, `${command}\n`);
  const options = ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', 'IdentitiesOnly=yes'].flatMap((one) => [
    '-o',
    one,
  ]);
  const login = ['-i', partner.sshd.clientKey.path, '-P', String(settings.port), `${settings.username}@127.0.0.1`];
  return ['sftp', ['-F', 'none', ...options, '-b', batch, ...login]];
}

/**
 * Times one delivery against another tool. That tool sends a file that is already on disk, so Towline is timed from the
 * moment its staged copy is complete.
 */
async function measureDelivery(work, testbed, [command, args], maxRatio) {
  async function ours() {
    const id = await testbed.transfer({ url: `${testbed.sites[0]}/file.bin`, destination: 'partner' });
    const { items } = await testbed.ann.call('history', { id });
    const timeOf = (wanted) => Date.parse(items.find(({ type }) => type === wanted).at);
    return { seconds: (timeOf('done') - timeOf('staged')) / 1000 };
  }
  const theirs = () => mustRun(command, args, { env: cleanEnvironment() });
  reportRatio(work, await timeAlternately([ours, theirs], testbed.clearPartner, 3), command, maxRatio);
  report(`Peak memory, ${work}`, `${peakMemory(testbed.server).toFixed(0)} MiB`);
}

async function measureSftpDelivery(work, length, options, maxRatio) {
  const testbed = await testbedWithPartner('sftp', length, options);
  await measureDelivery(work, testbed, sftpCommand(testbed, `put ${testbed.file} ${testbed.partner.root}/`), maxRatio);
}

export const deliveries = {
  sftp: () => measureSftpDelivery('1 GiB to SFTP', GiB, {}, 1.5),
  'sftp-far': () => measureSftpDelivery('128 MiB to SFTP, 50 ms away', 128 * MiB, { isFar: true }, 1.05),

  async 'sftp-fetch'() {
    const testbed = await testbedWithPartner('sftp', 128 * MiB, { isFar: true });
    copyFileSync(testbed.file, join(testbed.partner.root, 'file.bin'));
    async function ours() {
      const { id } = await testbed.ann.call('send', { body: { from: 'partner', path: 'file.bin' } });
      const { status, error } = await testbed.ann.call('start', { id });
      if (status !== 'done') throw new Error(error.message);
    }
    const theirs = toolRunner(testbed, ...sftpCommand(testbed, `get ${testbed.partner.root}/file.bin`));
    const times = await timeAlternately([ours, theirs], () => testbed.tidy() ?? sleep(PAUSE_BETWEEN_RUNS_MS), 3);
    reportRatio('128 MiB from SFTP, 50 ms away', times, 'sftp', 1);
  },

  async 'sftp-small'() {
    const testbed = await testbedWithPartner('sftp', 16 * KiB, { isFar: true });
    const { www, line, partner, settings } = testbed;
    const names = Array.from({ length: 40 }, (_, number) => `${number}.bin`);
    mkdirSync(join(www, 'small'));
    for (const name of names) copyFileSync(testbed.file, join(www, 'small', name));
    let [logins, isInOrder] = [0, true];
    async function ours() {
      const before = line.connections;
      await testbed.transferAll(
        names.map((name) => ({ url: `${testbed.sites[0]}/small/${name}`, destination: 'partner' })),
      );
      logins = Math.max(logins, line.connections - before);
      // A rename sets the file's change time.
      const arrivals = names.map((name) => statSync(join(partner.root, name)).ctimeMs);
      isInOrder &&= arrivals.every((time, index) => time >= (arrivals[index - 1] ?? 0));
    }
    const remote = `:sftp,host=127.0.0.1,port=${line.port},user=${settings.username},key_file=${partner.sshd.clientKey.path},shell_type=none:`;
    const args = ['copy', '--config', '/dev/null', '--transfers', '1', join(www, 'small'), remote + partner.root];
    const theirs = () => mustRun('rclone', args, { env: cleanEnvironment() });
    const work = '40 files of 16 KiB to SFTP, 50 ms away';
    reportRatio(work, await timeAlternately([ours, theirs], testbed.clearPartner, 3), 'rclone --transfers 1', 0.6);
    report(`Logins for ${work}`, logins, logins === 1, 'one');
    report(`Order of ${work}`, isInOrder ? 'as submitted' : 'changed', isInOrder, 'as submitted');
  },

  async 'nextcloud-small'() {
    const testbed = await testbedWithPartner('nextcloud', 16 * KiB);
    const [{ visits }, count] = [testbed.partner, 40];
    await testbed.transferAll(
      Array.from({ length: count }, (_, number) => ({
        url: `${testbed.sites[0]}/file.bin?${number}`,
        name: `${number}.bin`,
        destination: 'partner',
      })),
    );
    const perFile = visits.length / count;
    const temporary = visits.filter(({ request, path }) => request.method === 'PUT' && !/\/\d+\.bin$/.test(path));
    report('Requests for each small file to Nextcloud', perFile.toFixed(1), perFile <= 3, 'at most 3');
    report(`Temporary names for ${count} small files to Nextcloud`, temporary.length, temporary.length === 0, 'none');
  },

  async webdav() {
    const testbed = await testbedWithPartner('webdav', GiB);
    const { username, password, url } = testbed.settings;
    const args = ['-q', '-sSf', '-u', `${username}:${password}`, '-T', testbed.file, `${url}/`];
    await measureDelivery('1 GiB to WebDAV', testbed, ['curl', args], 1.2);
  },
};
