// Creates the schedules and feeds in the old program's data.
import { mkdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../../support/scope.ts';
import { contentOf, SECRETS } from '../inputs.ts';
import { cronDueSoon, nextSecond } from '../old-program.ts';

const DAY = 86_400_000;

export async function leaveSchedules({ ann, site, partner }) {
  await partner.put('out/first.csv', contentOf('first.csv'), nextSecond());
  const secret = { url: `http://${SECRETS.userInfo}@${site.host}/absent-yet.txt`, headers: SECRETS.headers };
  const schedules = {
    done: [
      { name: 'rates', url: `${site.url}/rates-{date:YYYYMMDD}.txt`, folder: 'rates' },
      { name: 'mailbox', from: 'partner', fromFolder: 'out', pattern: '*.csv', settle: '0s', folder: 'mailbox' },
    ],
    nothing: [
      { name: 'never', url: `${site.url}/absent.txt`, waitFor: '0s', destination: 'partner', ifExists: 'replace' },
    ],
    fetching: [{ name: 'awaited', ...secret, folder: 'awaited', waitFor: '6h', askEvery: '30m' }],
  };
  const added = {};
  for (const [state, list] of Object.entries(schedules))
    for (const settings of list)
      added[settings.name] = { ...(await ann.post('/schedules', { ...settings, ...cronDueSoon() })), state };
  for (const { id, state } of Object.values(added))
    await ann.when(`/schedules/${id}`, ({ lastRun }) => lastRun?.state === state);
  await ann.when('/transfers?search=absent-yet', ({ items }) => items[0]?.error);

  const yesterday = new Date(Date.now() - DAY).toISOString().slice(0, 10);
  await ann.post(`/schedules/${added.rates.id}/backfill`, { from: yesterday, to: yesterday });
  await ann.when(`/schedules/${added.rates.id}/runs`, ({ items }) => items[1]?.state === 'done');
  await ann.post('/schedules', {
    name: 'disabled',
    enabled: false,
    url: `${site.url}/report.txt`,
    fileName: 'report-{date:YYYY-MM-DD}.txt',
    ifExists: 'keep_both',
    cron: '30 6 * * *',
    timezone: 'Europe/Berlin',
    businessDaysOnly: true,
    holidays: ['2027-12-24'],
    alertIfNothing: false,
  });
}

export async function leaveFeeds({ ann, server, partner }) {
  const common = { pattern: '*.csv', every: '2d', settle: '0s', owner: 'Finance' };
  function putInHome(folder, name) {
    const [draft, target] = [join(tempFolder(), name), join(server.dataDir, 'files/ann', folder)];
    writeFileSync(draft, contentOf(name));
    utimesSync(draft, nextSecond() / 1000, nextSecond() / 1000);
    mkdirSync(target, { recursive: true });
    renameSync(draft, join(target, name));
  }

  const sales = {
    name: 'sales',
    connection: 'partner',
    folder: 'sales',
    forwardTo: { destination: null, folder: 'copies' },
  };
  await ann.post('/feeds', { ...common, ...sales });
  await partner.put('sales/monday.csv', contentOf('monday.csv'), nextSecond());
  await ann.when('/transfers?search=monday', ({ items }) => items[0]?.status === 'done');

  const stock = { name: 'stock', folder: 'stock', forwardTo: { destination: 'offline', folder: 'waited' } };
  await ann.post('/feeds', { ...common, ...stock });
  putInHome('stock', 'stock.csv');
  await ann.when(
    '/transfers?search=stock',
    ({ items: [copy] }) => copy?.status === 'queued' && copy.phase === 'delivering',
  );

  // The file must exist before the feed's first check, because the next check is ten seconds later.
  putInHome('settling', 'slow.csv');
  await ann.post('/feeds', { ...common, name: 'settling', folder: 'settling', settle: '30m' });

  const { id } = await ann.post('/feeds', { ...common, name: 'paused', watch: 'transfers', minCount: 2, minBytes: 10 });
  await ann.post(`/feeds/${id}/pause`, { until: new Date(Date.now() + 7 * DAY).toISOString() });

  await ann.post('/feeds', {
    ...common,
    every: undefined,
    ...cronDueSoon(),
    name: 'payroll',
    folder: 'payroll',
    grace: '1s',
    contact: 'finance@example.com',
    channels: ['hook'],
    escalateAfter: '1s',
    escalateTo: ['hook', 'slack'],
  });
  await ann.when('/feeds', ({ items }) => items.some(({ status }) => status === 'missing'));
}
