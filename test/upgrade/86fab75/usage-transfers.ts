// Creates the transfers and groups in the old program's data.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { contentOf } from '../inputs.ts';

export async function leaveHistory({ ann, bob, site }) {
  await ann.ended(await ann.post('/transfers', { url: `${site.url}/annual%20report.txt?size=500` }));
  await ann.ended(await ann.post('/transfers', { url: `${site.url}/film.txt`, destination: 'media', folder: 'films' }));
  await bob.ended(await bob.post('/transfers', { url: `${site.url}/minutes.txt`, destination: 'share' }));
}

export async function leaveGroups({ ann, site }) {
  const album = await ann.post('/groups', { url: `${site.url}/album/`, folder: 'album' });
  await ann.when(`/groups/${album.id}`, ({ status }) => status === 'done');

  const season = await ann.post('/groups', { url: `${site.url}/season/`, destination: 'media', folder: 'season' });
  const hasStopped = ({ status, error }) => status === 'done' || (status === 'queued' && error);
  await ann.when(`/transfers?group=${season.id}`, ({ items }) => items.filter(hasStopped).length === 2);
  await ann.post(`/groups/${season.id}/pause`);
  await ann.when(`/transfers?group=${season.id}`, ({ items }) => items.some(({ paused }) => paused));
}

export async function leaveUnfinished({ ann, bob, site, disks }) {
  const link = (api, name, destination) => api.post('/transfers', { url: `${site.url}/${name}`, destination });
  const staged = (api, { id }) =>
    api.when(`/transfers/${id}`, ({ status, phase }) => status === 'queued' && phase === 'delivering');
  const pause = (api, { id }) => api.post(`/transfers/${id}/pause`);

  await pause(ann, await ann.waiting(await link(ann, 'half-media.txt', 'media')));
  await pause(bob, await bob.waiting(await link(bob, 'half-share.txt', 'share')));
  await pause(bob, await bob.waiting(await link(bob, 'half-bank.txt', 'bank')));
  await staged(bob, await link(bob, 'staged.txt', 'bank'));
  const upload = await bob.post('/transfers/upload?name=uploaded.txt&destination=bank', contentOf('uploaded.txt'));
  await pause(bob, await staged(bob, upload));

  // The second download is complete, and its delivery waits behind the first.
  await ann.waiting(await link(ann, 'half-ahead.txt', 'share'));
  await staged(ann, await link(ann, 'behind.txt', 'share'));

  rmSync(join(disks.root, 'usb'), { recursive: true });
  await ann.waiting(await link(ann, 'unplugged.txt', 'usb'));
}
