import { type Endpoints, hasEnded, Problem, type Reply, type Transfer, type transferEndpoints } from '@towline/shared';
import type { Request } from 'express';
import type { Actor } from '../../../accounts/can.ts';
import type { TransferRow } from '../../../db/schema.ts';
import { mapInSlices, TimeSlice } from '../../../lib/time-slice.ts';
import { waitUntil } from '../../../transfers/wait-until.ts';
import type { Services } from '../../services.ts';
import { parseBatch } from '../batch-body.ts';
import { idempotencyKey, type Routes, type RoutesFor, SENT } from '../route.ts';

const KEEP_ALIVE_EVERY_MS = 1000;

/** The blocking `start` endpoint. It only waits for the worker, so a disconnect does not cancel the transfer. */
export function startRoute({ reader, immediate, changes, clock, shutdown }: Services): Routes['start'] {
  // One change can wake any number of callers, so their reads share a time slice.
  const slice = new TimeSlice();
  return async ({ user, id, response }) => {
    await immediate.startTransfer(await reader.row(user, 'operate', id));

    // Send newlines while waiting and turn off proxy buffering. A proxy would time out a silent reply and buffer a slow
    // one.
    response.writeHead(200, { 'content-type': 'application/json', 'x-accel-buffering': 'no' }).write('\n');
    const keepAlive = setInterval(() => response.write('\n'), KEEP_ALIVE_EVERY_MS);
    const waiting = new AbortController();
    const stopWaiting = (): void => waiting.abort(null);
    response.on('close', stopWaiting);
    shutdown.addEventListener('abort', stopWaiting);
    if (shutdown.aborted || response.closed) stopWaiting();
    try {
      const row = await waitUntil(
        { changes, clock },
        {
          id,
          read: () => slice.next().then(() => reader.row(user, 'see', id)),
          isReached: (now: TransferRow) => hasEnded(now),
          signal: waiting.signal,
        },
      );
      response.end(JSON.stringify(reader.present(row)));
    } finally {
      clearInterval(keepAlive);
      shutdown.removeEventListener('abort', stopWaiting);
    }
    return SENT;
  };
}

/**
 * Returns the progress of transfers and groups. The poll also counts as the heartbeat for those that the user has sent.
 */
export async function progressFor(
  { reader, groups, immediate }: Services,
  user: Actor,
  ids: string[],
): Promise<Reply<Endpoints['progress']>> {
  const rows = await reader.polled(user, ids);
  const items = await reader.explain(user, rows);
  const groupRows = rows.length < ids.length ? await groups.rows(user, 'see', ids) : [];
  await immediate.heartbeat(user.id, [...rows, ...groupRows]);
  return { items, groups: await reader.explainGroups(user, await groups.present(groupRows)) };
}

/** Builds the JSON for `{ group, items }` from items that are already serialized. */
function serializeBatchReply(items: Buffer[], group: string | null): Buffer {
  const comma = Buffer.from(',');
  const separated = items.flatMap((item) => [comma, item]).slice(1);
  return Buffer.concat([Buffer.from(`{"group":${JSON.stringify(group)},"items":[`), ...separated, Buffer.from(']}')]);
}

/**
 * Wraps an action on all of a user's transfers. It rejects a body, because ignoring a filter in the body would affect
 * more transfers than the caller intended.
 */
function forAll(
  action: (user: Actor) => Promise<number>,
): (call: { user: Actor; request: Request }) => Promise<{ count: number }> {
  return async ({ user, request }) => {
    // Many clients send "{}" with every request.
    const hasBody = Number(request.headers['content-length'] ?? 0) > '{ }\n'.length;
    if (hasBody)
      throw new Problem('invalid_input', 'This request applies to all of your transfers and must not have a body.');
    return { count: await action(user) };
  };
}

export function transferRoutes(services: Services): RoutesFor<typeof transferEndpoints> {
  const { reader, groups, submissions, uploads, actions, bulk, immediate, saved } = services;

  async function act(
    { user, id }: { user: Actor; id: string },
    action: (row: TransferRow) => Promise<void>,
  ): Promise<Transfer> {
    await action(await reader.row(user, 'operate', id));
    return reader.get(user, id);
  }

  async function markMissingFiles<Page extends { items: Transfer[] }>(page: Page): Promise<Page> {
    await saved.markGone(page.items);
    return page;
  }

  return {
    capabilities: async () => ({ immediate: immediate.available }),
    queue: async ({ user, body, request }) =>
      reader.present(
        await submissions.submit(user, body, { kind: 'link', ...body }, 'background', idempotencyKey(request)),
      ),
    queueBatch: {
      parseBody: parseBatch,
      async handle({ user, body, request, response }) {
        const mode = body.now ? immediate.availableMode : 'background';
        const rows = await submissions.submitAll(user, body, mode, idempotencyKey(request), (id) =>
          immediate.leaseGroup(user.id, id),
        );
        const group = rows.findLast(({ group_id }) => group_id)?.group_id ?? null;
        // Renew the lease: if this request is a repeat after a lost reply, nobody has renewed the group's lease since
        // the first request.
        if (group && body.now) await immediate.heartbeat(user.id, await groups.rows(user, 'operate', [group]));
        const items = await mapInSlices(rows, (row) => Buffer.from(JSON.stringify(reader.present(row))));
        response.status(201).type('json').send(serializeBatchReply(items, group));
        return SENT;
      },
    },
    prepare: async ({ user, body, request }) =>
      reader.present(
        await submissions.submit(
          user,
          body,
          { kind: 'link', ...body },
          immediate.availableMode,
          idempotencyKey(request),
        ),
      ),
    send: async ({ user, body, request }) =>
      reader.present(
        await submissions.submit(
          user,
          body,
          { kind: 'file', ...body, from: body.from },
          'background',
          idempotencyKey(request),
        ),
      ),
    async upload({ user, query, request }) {
      if (request.is('multipart'))
        throw new Problem(
          'invalid_input',
          'Send the file itself as the request body, not as a form. For example, use "curl --data-binary @FILE".',
        );
      const declared = request.headers['content-length'];
      const body = { stream: request, size: declared === undefined ? null : Number(declared) };
      return reader.present(
        await uploads.receive(user, query, idempotencyKey(request), body).finally(() => request.resume()),
      );
    },
    start: startRoute(services),
    progress: ({ user, query }) => progressFor(services, user, query.ids),
    async leave({ user, body: { ids, tab } }) {
      const sender = { ...user, onlySent: true };
      await immediate.leave(await reader.rows(sender, 'operate', ids), await groups.rows(sender, 'operate', ids), tab);
    },
    overview: async ({ user }) =>
      markMissingFiles(
        await bulk.withoutCleared(user, {
          ...(await reader.overview(user)),
          groups: await reader.explainGroups(user, await groups.overview(user)),
        }),
      ),
    list: async ({ user, query }) => markMissingFiles(await reader.list(user, query)),
    async get({ user, id }) {
      const transfer = await reader.get(user, id);
      await saved.markGone([transfer]);
      return transfer;
    },
    listKept: async ({ user }) => ({ items: await reader.kept(user) }),
    dropKept: async ({ user, body }) => actions.dropKept(await reader.rows(user, 'operate', body.ids)),
    again: async ({ user, id, request }) =>
      reader.present(
        await submissions.submitAgain(user, await reader.row(user, 'operate', id), idempotencyKey(request)),
      ),
    history: ({ user, id }) => reader.history(user, id),
    cancel: (call) => act(call, (row) => actions.cancel(row)),
    background: (call) => act(call, (row) => actions.moveToBackground(row)),
    retry: (call) => act(call, (row) => actions.retry(call.user, row, call.body)),
    pause: (call) => act(call, (row) => actions.pause(row)),
    resume: (call) => act(call, (row) => actions.resume(row, call.body.startAt)),
    moveToFront: (call) => act(call, (row) => actions.moveToFront(row)),
    dismiss: async ({ user, id }) => actions.dismiss(await reader.row(user, 'operate', id)),
    forget: async ({ user, id }) => actions.forget(await reader.row(user, 'manage', id)),
    retryFailed: forAll((user) => bulk.retryFailed(user)),
    clearFinished: forAll((user) => bulk.clearFinished(user)),
    cancelWaiting: forAll((user) => bulk.cancelWaiting(user)),
    clearHistory: forAll((user) => bulk.clearHistory(user)),
  };
}
