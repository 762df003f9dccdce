// Simulates the users and partners of the soak test. They work through the load balancer and follow the manual.
import { setTimeout as sleep } from 'node:timers/promises';
import { HEARTBEAT_INTERVAL_MS, hasEnded, IDS_PER_POLL, inBatches, Problem } from '@towline/shared';
import { nullIfMissing } from '../../server/src/model/storage-error.ts';
import { hashOf, MiB, noise } from '../support/bytes.ts';
import { indexWithSizes } from '../support/datasets.ts';
import { anchors, sendPage } from '../support/indexes.ts';
import { startRelay } from '../support/relay.ts';
import { onEnd } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { LARGEST, SITES } from './plan.ts';

const POOL = noise(2 * LARGEST);
const SERVING = {
  plainly: {},
  chunked: { chunked: true },
  unresumably: { ranges: false, headers: { etag: null, 'last-modified': null } },
};

export function contentOf({ number, size }) {
  const start = (number * 4099) % LARGEST;
  return POOL.subarray(start, start + size);
}

/**
 * Starts the sites and resolves to the relays in front of them. The last two sites serve the datasets. Every second site
 * offers HTTP/2.
 */
export async function startSites(transfers) {
  const contents = transfers.map(contentOf);
  function answer(visit) {
    const { number, mode, size, serving, slowness, group } =
      transfers[/\d+/.exec(visit.path.split('/').findLast(Boolean))[0]];
    if (mode === 'dataset' && visit.path.endsWith('/'))
      return visit.reply(
        200,
        { 'content-type': 'text/html' },
        indexWithSizes(group.map((name, index) => [name, transfers[number + index].size])),
      );
    if (mode === 'dataset') return sleep(number % 40).then(() => visit.file(contents[number], SERVING[serving]));
    if (visit.path.endsWith('/')) return sendPage(visit, anchors(...group));
    const seconds = ((serving === 'unresumably' ? 1.5 : size > MiB ? 12 : 4) * slowness) / 100;
    return visit.file(contents[number], { ...SERVING[serving], rate: size / seconds });
  }
  async function start(_, index) {
    const site = await startSite(answer, { http2: index % 2 === 1 });
    const line = await startRelay(site.port);
    return Object.assign(line, { site, url: site.url.replace(site.port, line.port) });
  }
  return Promise.all(Array.from({ length: SITES + 2 }, start));
}

function repeat(everyMs, step) {
  const timer = setInterval(step, everyMs);
  onEnd(() => clearInterval(timer));
}

/** Calls the API, and retries for as long as the server answers 503 or does not answer. */
async function callWithRetry({ ann, refusals }, name, input) {
  while (true) {
    try {
      const response = await ann.api.send(name, { ...input, signal: AbortSignal.timeout(5000) });
      return await (name === 'start' ? response.body.cancel() : response.json());
    } catch (error) {
      const isArriving = name === 'upload' && error.code === 'wrong_state';
      if (error instanceof Problem && error.code !== 'unavailable' && !isArriving) throw error;
      refusals.count += 1;
      await sleep(300);
    }
  }
}

/** Simulates an open tab that polls like the page. Returns the set of ids that the tab polls. */
export function openTab(ann) {
  const held = new Set();
  repeat(HEARTBEAT_INTERVAL_MS, () => {
    for (const ids of inBatches([...held], IDS_PER_POLL)) {
      ann.call('progress', { query: { ids: ids.join() }, signal: AbortSignal.timeout(5000) }).then(
        ({ items, groups }) => [...items, ...groups].filter(hasEnded).map(({ id }) => held.delete(id)),
        () => {},
      );
    }
  });
  return held;
}

/** Submits a group. One third of the groups are immediate, and the others are paused and resumed while they run. */
async function submitGroup(world, { name, number, site, slowness }) {
  const body = { url: `${world.siteLines[site].url}/set-${number}/`, now: number % 3 === 0 };
  const { id } = await callWithRetry(world, 'addGroup', { body, headers: { 'idempotency-key': name } });
  if (body.now) return world.tab.add(id);
  await sleep(slowness * 20);
  await callWithRetry(world, 'pauseGroup', { id });
  await callWithRetry(world, 'resumeGroup', { id });
}

/** One dataset in five is delivered in order to SFTP. One in five is paused and resumed while it runs. */
export async function submitDataset(world, { name, number, turn }) {
  const url = `${world.siteLines[SITES + (turn % 2)].url}/set-${number}/`;
  const body = { url, destination: turn % 5 === 1 ? 'ordered' : undefined };
  const { id } = await callWithRetry(world, 'addGroup', { body, headers: { 'idempotency-key': name } });
  if (turn % 5 !== 3) return;
  await sleep(number % 200);
  await callWithRetry(world, 'pauseGroup', { id });
  await callWithRetry(world, 'resumeGroup', { id });
}

export async function submit(world, transfer) {
  const { name, number, mode, site, hasChecksum, slowness } = transfer;
  const headers = { 'idempotency-key': name };
  if (mode === 'grouped') return transfer.group && submitGroup(world, transfer);
  const checksum = hasChecksum ? hashOf(contentOf(transfer)) : undefined;
  if (mode === 'upload')
    return callWithRetry(world, 'upload', {
      query: { name, checksum },
      content: new Blob([contentOf(transfer)]),
      headers,
    });

  const body = {
    url: `${world.siteLines[site].url}/${name}`,
    checksum,
    destination: mode in world.partners ? mode : undefined,
  };
  const sender = body.destination && number % 2 === 0 ? { ...world, ann: world.bob } : world;
  const { id } = await callWithRetry(sender, mode === 'immediate' ? 'prepare' : 'queue', { body, headers });
  if (mode === 'immediate') {
    world.tab.add(id);
    await callWithRetry(world, 'start', { id });
  } else if (mode === 'cancelled') {
    await sleep(slowness * 5);
    await callWithRetry(world, 'cancel', { id });
  }
}

/**
 * Makes a change that must not disturb any transfer. It changes a connection's settings (which closes idle sessions), a
 * connection's owner, or a member's role.
 */
export async function edit(world, number) {
  const { connections, teams } = world;
  const [{ id, body }, turn] = [connections[number % 2], Math.floor(number / 2)];
  const team = teams[Math.floor(turn / 3) % 2];
  if (turn % 3 === 2)
    return callWithRetry(world, 'setMember', {
      id: team.id,
      userName: 'bob',
      body: { role: number % 2 ? 'operator' : 'manager' },
    });
  return callWithRetry(world, 'changeConnection', {
    id,
    body: { ...body, team: team.name, maxAtOnce: 1 + (turn % 4) },
  });
}

/**
 * Removes each file once its marker exists, so that a duplicate delivery would be detected. Returns a function that
 * resolves to the collected files.
 */
export function collectFrom(partner) {
  const collected = [];
  async function collect() {
    const names = partner.files();
    for (const marker of names.filter((name) => name.endsWith('.done'))) {
      const name = marker.slice(0, -'.done'.length);
      if (names.includes(name)) collected.push({ name, sha256: hashOf(await partner.read(name)) });
      // A marker that is written again after a crash is missing for a moment.
      for (const one of [name, marker]) if (names.includes(one)) await partner.take(one).catch(nullIfMissing);
    }
  }
  repeat(200, collect);
  return () => collect().then(() => collected);
}
