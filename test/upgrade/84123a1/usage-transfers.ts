// Creates the transfers in the old program's data. Each has a unique name, by which the test finds it.
import { equal } from 'node:assert/strict';
import { endOf } from '../../support/account.ts';
import { hashOf } from '../../support/bytes.ts';
import { until } from '../../support/scope.ts';
import { contentOf, SECRETS } from '../inputs.ts';

const inMinutes = (minutes) => new Date(Date.now() + minutes * 60_000).toISOString();

function sourcesOf(api, site) {
  return {
    link: (name, rest) => api.post('/transfers', { url: `${site.url}/${name}`, ...rest }),
    upload: (name, rest) => api.post(`/transfers/upload?${new URLSearchParams({ name, ...rest })}`, contentOf(name)),
    own: (name, rest) => api.post('/transfers/send', { path: 'link-done-home.txt', name, ...rest }),
    remote: (name, rest) => api.post('/transfers/send', { from: 'partner', path: 'source.txt', name, ...rest }),
  };
}

/** Creates a transfer for every combination of source, destination and final status. */
async function leaveAllOutcomes({ ann, site, partner }) {
  await partner.put('source.txt', contentOf('source.txt'));
  for (const [source, submit] of Object.entries(sourcesOf(ann, site))) {
    for (const [place, target] of Object.entries({ home: {}, partner: { destination: 'partner', folder: 'in' } })) {
      const done = await submit(`${source}-done-${place}.txt`, target);
      equal(endOf(await ann.ended(done)), 'done');
      // An upload to a home is either done when the request returns, or leaves no transfer.
      if (source === 'upload' && place === 'home') continue;

      const failing = `${source}-failed-${place}.txt`;
      if (place === 'partner') await partner.put(`in/${failing}`, 'other');
      const obstacle = place === 'home' && { checksum: hashOf('other', 'md5') };
      equal((await ann.ended(await submit(failing, { ...target, ...obstacle }))).status, 'failed');

      const delay = source === 'upload' ? { destination: 'offline' } : { startAt: inMinutes(30) };
      const cancelled = await submit(`${source}-cancelled-${place}.txt`, { ...target, ...delay });
      await ann.post(`/transfers/${cancelled.id}/cancel`);
      equal(endOf(await ann.ended(cancelled)), 'cancelled user');
    }
  }
}

async function leaveLedger({ ann, site, partner }) {
  const { link } = sourcesOf(ann, site);
  for (const destination of ['partner', 'former']) {
    const { path } = await ann.ended(await link(`invoice-${destination}.txt`, { destination, businessKey: 'no. 7' }));
    await partner.take(path);
  }
  const { id } = (await ann.get('/connections')).items.find(({ name }) => name === 'former');
  await ann.send('DELETE', `/connections/${id}`);
}

export async function leaveHistory(world) {
  const { ann, bob, site } = world;
  await leaveAllOutcomes(world);
  await leaveLedger(world);
  await ann.ended(await sourcesOf(ann, site).link('locked.txt', { destination: 'locked' }));
  await ann.post('/alerts/seen');

  const report = { url: `${site.url}/Bericht für März.txt`, folder: 'Büro/2026' };
  const checksum = hashOf(contentOf('Bericht für März.txt'));
  await bob.ended(await bob.post('/transfers', { ...report, checksum }, { 'idempotency-key': 'report' }));
  const absent = await bob.ended(await sourcesOf(bob, site).link('absent.txt'));
  await bob.post(`/transfers/${absent.id}/dismiss`);
  const immediate = await bob.post('/transfers/prepare', { url: `${site.url}/immediate.txt` });
  equal((await bob.post(`/transfers/${immediate.id}/start`)).mode, 'immediate');
}

export async function leaveWaiting({ ann, site }) {
  const { link, upload, own, remote } = sourcesOf(ann, site);
  const secret = { url: `http://${SECRETS.userInfo}@${site.host}/half.txt`, headers: SECRETS.headers };
  await ann.waiting(await ann.post('/transfers', { ...secret, checksum: hashOf(contentOf('half.txt'), 'sha1') }));
  const paused = await link('paused.txt', { startAt: inMinutes(30) });
  await ann.post(`/transfers/${paused.id}/pause`);
  await link('later.txt', { startAt: inMinutes(30) });
  await own('later-own.txt', { startAt: inMinutes(30) });
  await remote('later-remote.txt', { startAt: inMinutes(30) });

  const target = { destination: 'offline', folder: 'waited' };
  await ann.waiting(await link('fetched.txt', { ...target, businessKey: 'no. 8' }));
  const { id } = await upload('uploaded.txt', target);
  await ann.when(`/transfers/${id}`, ({ status, phase }) => status === 'queued' && phase === 'delivering');
}

export async function leaveInProgress({ cat, site, stuck }) {
  const { link } = sourcesOf(cat, site);
  const { id } = await cat.waiting(await link('half-running.txt'));
  await cat.post(`/transfers/${id}/resume`);
  await cat.when(`/transfers/${id}`, ({ connections }) => connections === 1);
  await link('moving.txt', { destination: 'stuck', folder: 'stuck', businessKey: 'no. 9' });
  await until('the rename', () => stuck.visits.some(({ request }) => request.method === 'MOVE'));
}
