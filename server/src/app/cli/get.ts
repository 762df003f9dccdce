import { setTimeout as sleep } from 'node:timers/promises';
import {
  type ApiClient,
  type Group,
  type GroupRequestInput,
  groupRequestSchema,
  IDS_PER_POLL,
  InputError,
  Problem,
  parseInput,
  type Transfer,
  type TransferRequestInput,
  transferRequestSchema,
  VIEWER_LEASE_MS,
} from '@towline/shared';
import type { Command } from 'commander';
import { logUpdateStderr as liveLines } from 'log-update';
import { EXIT } from './exit-codes.ts';
import { type ExpandOptions, groupLine, groupReport, groupRequests, withExpandOptions } from './expand.ts';
import { connect, printJson, type RemoteOptions, remoteCommand } from './remote.ts';
import {
  applyDefaultLocation,
  applyRequestOptions,
  type RequestOptions,
  withRequestOptions,
} from './request-options.ts';
import { outcomeOf, progressLine } from './transfer-text.ts';

const POLL_EVERY_MS = 400;
/** Long enough for the server to restart. */
const GIVE_UP_AFTER_MS = 60_000;

/** The transfers or groups being followed, by id, in the order of the links. */
type Followed = Map<string, Transfer | Group>;

function isGroup(followed: Transfer | Group): followed is Group {
  return 'files' in followed;
}

async function start(api: ApiClient, request: TransferRequestInput, followed: Followed): Promise<void> {
  const transfer = await api.call('prepare', { body: request });
  const { id } = transfer;
  followed.set(id, transfer);
  if (transfer.mode !== 'immediate') return;
  try {
    await (await api.send('start', { id })).body?.cancel();
  } catch (error) {
    if (!(error instanceof Problem && error.code === 'too_many_immediate')) throw error;
    await api.call('background', { id });
  }
}

async function startGroup(api: ApiClient, request: GroupRequestInput, followed: Followed): Promise<void> {
  const group = await api.call('addGroup', { body: { ...request, now: true } });
  followed.set(group.id, group);
}

function unfinishedItems(followed: Followed): (Transfer | Group)[] {
  return [...followed.values()].filter(({ endedAt }) => endedAt === null);
}

/**
 * Polls until everything has ended. Each poll is a heartbeat, so the downloads end when this command exits for any
 * reason.
 */
async function follow(api: ApiClient, followed: Followed, signal: AbortSignal): Promise<void> {
  let answeredAt = Date.now();
  while (unfinishedItems(followed).length > 0 && !signal.aborted) {
    const ids = unfinishedItems(followed).map(({ id }) => id);
    const reply = await api
      .call('progress', { query: { ids: ids.join(',') }, signal: AbortSignal.timeout(VIEWER_LEASE_MS / 2) })
      .catch((error: unknown) => {
        const isTransient = !(error instanceof Problem) || error.code === 'unavailable';
        if (!isTransient) throw error;
        if (Date.now() - answeredAt > GIVE_UP_AFTER_MS)
          throw new Problem('unavailable', 'The server has not responded for a minute.');
      });
    const updates = reply ? [...reply.items, ...reply.groups] : [];
    if (reply) answeredAt = Date.now();
    if (reply && updates.length < ids.length)
      throw new Problem('not_found', 'A transfer was deleted while this command was waiting for it.');
    for (const item of updates) followed.set(item.id, item);
    if (process.stderr.isTTY)
      liveLines(
        unfinishedItems(followed)
          .map((item) => (isGroup(item) ? groupLine(item) : progressLine(item)))
          .join('\n'),
      );
    if (unfinishedItems(followed).length > 0) await sleep(POLL_EVERY_MS);
  }
}

async function printOutcome(api: ApiClient, item: Transfer | Group): Promise<void> {
  console[item.status === 'done' ? 'log' : 'error'](isGroup(item) ? groupReport(item) : outcomeOf(item));
  if (!isGroup(item) || item.files.failed === 0) return;
  for (const file of (await api.call('list', { query: { group: item.id, status: 'failed' } })).items)
    console.error(`  ${outcomeOf(file)}`);
}

async function get(urls: string[], options: RemoteOptions & RequestOptions & ExpandOptions): Promise<void> {
  if (urls.length > IDS_PER_POLL)
    throw new InputError(`"get" accepts at most ${IDS_PER_POLL} links. Use "towline add" for more.`);
  const requests = applyRequestOptions(
    urls.map((url) => ({ url })),
    options,
  );
  const groups = groupRequests(requests, options);
  for (const request of groups ?? requests) parseInput(groups ? groupRequestSchema : transferRequestSchema, request);
  const api = connect(options);

  const interrupt = new AbortController();
  // Handle each signal only once: a second Ctrl-C exits immediately, and the leases then expire.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort());
  const followed: Followed = new Map();
  for (const request of groups ? await applyDefaultLocation(api, groups, options) : [])
    if (!interrupt.signal.aborted) await startGroup(api, request, followed);
  for (const request of groups ? [] : await applyDefaultLocation(api, requests, options))
    if (!interrupt.signal.aborted) await start(api, request, followed);
  await follow(api, followed, interrupt.signal).finally(() => process.stderr.isTTY && liveLines.clear());
  for (const { id } of unfinishedItems(followed))
    followed.set(id, await api.call(groups ? 'cancelGroup' : 'cancel', { id }));

  const items = [...followed.values()];
  if (options.json) printJson(groups ? { groups: items } : { items });
  else for (const item of items) await printOutcome(api, item);
  if (interrupt.signal.aborted) process.exitCode = EXIT.interrupted;
  else if (items.some(({ status }) => status !== 'done')) process.exitCode = EXIT.failed;
}

export function getCommand(): Command {
  return withRequestOptions(
    withExpandOptions(
      remoteCommand('get', 'download on the server now and wait until it finishes; Ctrl-C cancels').argument(
        '<url...>',
        'the links to download',
      ),
    ),
  ).action(get);
}
