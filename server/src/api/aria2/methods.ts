// Implements aria2's methods with the same operations that the REST API uses. Error messages keep aria2's wording,
// because clients display them.

import { createHash } from 'node:crypto';
import {
  type DefaultLocation,
  limits,
  NO_TORRENTS,
  originOf,
  Problem,
  parseInput,
  referenceTo,
  type Transfer,
  type TransferRequest,
  transferRequestSchema,
} from '@towline/shared';
import { z } from 'zod';
import { type Action, type Actor, teamOf } from '../../accounts/can.ts';
import type { Caller } from '../../accounts/credentials.ts';
import type { TransferRow } from '../../db/schema.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { splitLink } from '../../model/link-login.ts';
import { checkRequestInScope, checkSecretsNotReused, outOfScopeError } from '../limited-tokens.ts';
import type { Services } from '../services.ts';
import {
  applyOptions,
  changedOptionsSchema,
  GLOBAL_OPTIONS,
  globalOptionsSchema,
  type Options,
  optionsSchema,
  retriedDownloadId,
  shownOptionsOf,
} from './options.ts';
import { downloadOf, filesOf, speedsOf, stateOf, urisOf } from './status.ts';

/** The aria2 version whose RPC interface is implemented here. */
const VERSION = '1.36.0';

export type Method = (caller: Caller, params: unknown[]) => Promise<unknown>;

const gid = z.string();
const keys = z.array(z.string()).optional();
const links = z.array(z.string()).max(limits.mirrors + 1, `A file can have at most ${limits.mirrors} mirrors.`);
const integer = z.coerce.number().int();

function rpcError(message: string): Problem {
  return new Problem('wrong_state', message);
}

/** Defines a method that validates its parameters with `schemas`. Extra parameters are ignored. */
function method<const Schemas extends z.ZodType[]>(
  schemas: Schemas,
  run: (caller: Caller, ...params: { [Index in keyof Schemas]: z.output<Schemas[Index]> }) => Promise<unknown>,
): Method {
  return (caller, params) => {
    const parsed = schemas.map((schema, index) => {
      const { success, data, error } = schema.safeParse(params[index] ?? undefined);
      if (success) return data;
      if (params[index] === undefined) throw rpcError(`The parameter at ${index} is required but missing.`);
      const [
        {
          path: [option],
          message,
        },
      ] = error.issues as [z.core.$ZodIssue];
      throw rpcError(
        typeof option === 'string'
          ? `We encountered a problem while processing the option '--${option}'. ${message}`
          : `The parameter at ${index} has wrong type.`,
      );
    });
    return run(caller, ...(parsed as never));
  };
}

function alwaysReject(message: string): Method {
  return () => Promise.reject(rpcError(message));
}

function readLinks([first, ...mirrors]: string[]): Pick<TransferRequest, 'url' | 'mirrors'> {
  if (first === undefined) throw rpcError('URI is not provided.');
  const { url, mirrors: others = [] } = parseInput(transferRequestSchema, { url: first, mirrors });
  // Remove duplicates: aria2 reports a link once per TCP connection, and a client that retries sends all of them back.
  return {
    url,
    mirrors: [...new Map(others.map((other) => [other.href, other])).values()].filter(({ href }) => href !== url.href),
  };
}

/** A negative offset counts from the end, and reverses the order. */
function pageOf<Row>(rows: Row[], offset: number, count: number): Row[] {
  const [ordered, start] = offset < 0 ? [rows.toReversed(), -offset - 1] : [rows, offset];
  return ordered.slice(start, start + Math.max(0, count));
}

export function aria2Methods({
  reader,
  transferLists,
  submissions,
  actions,
  bulk,
  defaults,
}: Services): Record<string, Method> {
  /**
   * Presents the row with its destination in the format that a default location uses, so that the two can be compared.
   */
  function presentForRpc(user: Actor, row: TransferRow): Transfer {
    const destination = row.destination && referenceTo({ name: row.destination, team: teamOf(user, row) });
    return { ...reader.present(row), destination };
  }

  /** A download whose result has been removed is reported as not found. */
  async function rowOf({ user }: Caller, action: Action, id: string): Promise<TransferRow> {
    if (!/^[\da-f]{1,16}$/i.test(id)) throw rpcError(`Invalid GID ${id.slice(0, 64)}`);
    const [row] = await reader.rows(user, action, [id.toLowerCase()]);
    if (!row || row.dismissed) throw rpcError(`GID ${id} is not found`);
    return row;
  }

  function mayChange({ scope }: Caller, row: TransferRow): boolean {
    return scope === 'all' || (row.source_kind === 'link' && !row.ordered_by);
  }

  /** Returns the row if the caller may change it. Throws `stateError` if its state is not one of `states`. */
  async function rowToChange(caller: Caller, id: string, states: string[], stateError: string): Promise<TransferRow> {
    const row = await rowOf(caller, 'operate', id);
    if (!mayChange(caller, row)) throw outOfScopeError("change a schedule's transfer or a file copy");
    if (!states.includes(stateOf(reader.present(row)))) throw rpcError(stateError);
    return row;
  }

  /**
   * Returns the earlier download's request if the options were copied from a download of the same link. Otherwise
   * returns null.
   */
  async function findRetriedRequest({ user }: Caller, url: URL, options: Options): Promise<TransferRequest | null> {
    const [row] = await reader.rows(user, 'operate', [retriedDownloadId(options) ?? '']);
    return row && row.url === url.href && !row.ordered_by ? submissions.requestOf(user, row) : null;
  }

  /** Changes a download's request. A running download is paused for the change and then resumed. */
  async function change(
    caller: Caller,
    id: string,
    applyChange: (request: TransferRequest, own: DefaultLocation) => TransferRequest,
  ): Promise<void> {
    const stateError = `Cannot change option for GID#${id}`;
    const row = await rowToChange(caller, id, ['active', 'waiting', 'paused'], stateError);
    const request = !row.ordered_by && row.step === 'fetch' && submissions.requestOf(caller.user, row);
    if (!request) throw rpcError(stateError);
    const defaultLocation = await defaults.of(caller.user);
    const wanted = applyChange(request, defaultLocation);
    checkRequestInScope(caller, wanted, defaultLocation);
    checkSecretsNotReused(caller, request, wanted);
    if (JSON.stringify(wanted) === JSON.stringify(request)) return;
    if (row.status === 'queued') return submissions.amend(row, wanted);
    await actions.pause(row);
    await submissions.amend(row, wanted).finally(() => actions.resume(row));
  }

  async function toDownloads({ user }: Caller, rows: TransferRow[], wanted: string[] | undefined): Promise<object[]> {
    const defaultLocation = await defaults.of(user);
    return mapInSlices(rows, (row) => downloadOf(presentForRpc(user, row), defaultLocation, wanted));
  }

  /**
   * Moves a new download to `position`. It is not moved to the last position, where it already is: the move would put
   * it ahead of the files of groups, which the waiting list omits.
   */
  async function positionNewDownload({ user }: Caller, row: TransferRow, position: number): Promise<void> {
    if (position === 0) await actions.moveToFront(row);
    else if (position < (await transferLists.counts(user)).waiting - 1)
      await transferLists.move(user, row.id, () => position);
  }

  function forAll(action: 'pause' | 'resume' | 'dismiss'): Method {
    return ({ user, scope }) => bulk.applyToAllSent(user, action, { onlyLinks: scope !== 'all' }).then(() => 'OK');
  }

  const pause = method([gid], async (caller, id) => {
    const row = await rowToChange(caller, id, ['active', 'waiting'], `GID#${id} cannot be paused now`);
    await actions.pause(row);
    if (row.status === 'running' && !row.group_id) await actions.moveToFront(row);
    return id;
  });
  const remove = method([gid], async (caller, id) => {
    await actions.cancel(
      await rowToChange(caller, id, ['active', 'waiting', 'paused'], `Active Download not found for GID#${id}`),
    );
    return id;
  });
  const pauseAll = forAll('pause');
  const shutdown = alwaysReject('Towline is a shared server and cannot be shut down through the RPC.');

  return {
    addUri: method(
      [links, z.preprocess((options) => options ?? {}, optionsSchema), integer.min(0).optional()],
      async (caller, uris, options, position) => {
        const [{ url, mirrors }, defaultLocation] = [readLinks(uris), await defaults.of(caller.user)];
        const earlier = await findRetriedRequest(caller, url, options);
        const base = { url, ...defaultLocation, ...earlier, ...(mirrors?.[0] && { mirrors }) };
        // As in aria2, a login in the link takes precedence over the options.
        const request = { ...applyOptions(base, options, defaultLocation), ...(url.username && { url }) };
        checkRequestInScope(caller, request, defaultLocation);
        if (earlier) checkSecretsNotReused(caller, earlier, request);
        const row = await submissions.submitWithId(caller.user, request, {
          id: options.gid,
          paused: options.pause ?? false,
        });
        if (!row) throw rpcError(`GID ${options.gid} is not unique.`);
        if (position !== undefined) await positionNewDownload(caller, row, position);
        return row.id;
      },
    ),
    addTorrent: alwaysReject(NO_TORRENTS),
    addMetalink: alwaysReject(
      "Metalink files cannot be added through the RPC. Paste the link to the Metalink into Towline's web page instead.",
    ),
    remove,
    forceRemove: remove,
    pause,
    forcePause: pause,
    pauseAll,
    forcePauseAll: pauseAll,
    unpause: method([gid], async (caller, id) => {
      await actions.resume(await rowToChange(caller, id, ['paused'], `GID#${id} cannot be unpaused now`));
      return id;
    }),
    unpauseAll: forAll('resume'),

    tellStatus: method(
      [gid, keys],
      async (caller, id, wanted) => (await toDownloads(caller, [await rowOf(caller, 'see', id)], wanted))[0],
    ),
    getUris: method([gid], async (caller, id) => urisOf(reader.present(await rowOf(caller, 'see', id)))),
    getFiles: method([gid], async (caller, id) =>
      filesOf(presentForRpc(caller.user, await rowOf(caller, 'see', id)), await defaults.of(caller.user)),
    ),
    getPeers: method([gid], (caller, id) => rowOf(caller, 'see', id).then(() => [])),
    getServers: method([gid], async (caller, id) => {
      const transfer = reader.present(await rowOf(caller, 'see', id));
      if (stateOf(transfer) !== 'active') throw rpcError(`No active download for GID#${id}`);
      return [
        {
          index: '1',
          servers: [
            { uri: transfer.url, currentUri: transfer.url, downloadSpeed: String(speedsOf(transfer).download) },
          ],
        },
      ];
    }),
    tellActive: method([keys], async (caller, wanted) =>
      toDownloads(caller, await transferLists.running(caller.user), wanted),
    ),
    tellWaiting: method([integer, integer, keys], async (caller, offset, count, wanted) =>
      toDownloads(caller, pageOf(await transferLists.waiting(caller.user), offset, count), wanted),
    ),
    tellStopped: method([integer, integer, keys], async (caller, offset, count, wanted) =>
      toDownloads(caller, pageOf(await transferLists.ended(caller.user), offset, count), wanted),
    ),

    changePosition: method([gid, integer, z.enum(['POS_SET', 'POS_CUR', 'POS_END'])], async (caller, id, by, from) => {
      const stateError = `GID#${id} not found in the waiting queue.`;
      const row = await rowToChange(caller, id, ['waiting', 'paused'], stateError);
      const newPosition = await transferLists.move(
        caller.user,
        row.id,
        (now, last) => by + { POS_SET: 0, POS_CUR: now, POS_END: last }[from],
      );
      if (newPosition === null) throw rpcError(stateError);
      return newPosition;
    }),
    changeUri: method(
      [gid, integer.min(1).max(1), links, links, integer.min(0).optional()],
      async (caller, id, _file, removedLinks, added, position) => {
        let removed = 0;
        await change(caller, id, (request) => {
          const before = [request.url, ...(request.mirrors ?? [])];
          const remaining = before.filter((link) => !removedLinks.includes(splitLink(link).url.href)).map(String);
          removed = before.length - remaining.length;
          const { url, mirrors } = readLinks(remaining.toSpliced(position ?? remaining.length, 0, ...added));
          // A mirror's URL may contain a secret, and the first link is displayed. A stored mirror must therefore not
          // become the first link.
          if (!added.includes(url.href) && request.mirrors?.some(({ href }) => href === url.href))
            throw rpcError('A stored mirror cannot become the first link. Add the new first link with position 0.');
          return {
            ...request,
            url,
            mirrors,
            headers: originOf(url) === originOf(request.url) ? request.headers : undefined,
          };
        });
        return [removed, added.length];
      },
    ),
    getOption: method([gid], async (caller, id) => {
      const row = await rowOf(caller, 'see', id);
      return shownOptionsOf(row, presentForRpc(caller.user, row), await defaults.of(caller.user));
    }),
    changeOption: method([gid, changedOptionsSchema], async (caller, id, options) => {
      await change(caller, id, (request, defaultLocation) => applyOptions(request, options, defaultLocation));
      return 'OK';
    }),
    getGlobalOption: async () => GLOBAL_OPTIONS,
    changeGlobalOption: method([globalOptionsSchema], async () => 'OK'),

    async getGlobalStat({ user }) {
      const [running, { waiting, ended }] = await Promise.all([
        transferLists.running(user),
        transferLists.counts(user),
      ]);
      const speeds = running.map((row) => speedsOf(reader.present(row)));
      const sum = (direction: 'download' | 'upload'): string =>
        String(speeds.reduce((all, speed) => all + speed[direction], 0));
      const counts = { numActive: String(running.length), numWaiting: String(waiting), numStopped: String(ended) };
      return {
        downloadSpeed: sum('download'),
        uploadSpeed: sum('upload'),
        ...counts,
        numStoppedTotal: counts.numStopped,
      };
    },
    purgeDownloadResult: forAll('dismiss'),
    removeDownloadResult: method([gid], async (caller, id) => {
      await actions.dismiss(
        await rowToChange(
          caller,
          id,
          ['complete', 'error', 'removed'],
          `Could not remove download result of GID#${id}`,
        ),
      );
      return 'OK';
    }),
    getVersion: async () => ({ version: VERSION, enabledFeatures: ['GZip', 'HTTPS', 'Message Digest'] }),
    getSessionInfo: async ({ user }) => ({ sessionId: createHash('sha1').update(user.id).digest('hex') }),
    // Nothing to save: every change is already on disk.
    saveSession: async () => 'OK',
    shutdown,
    forceShutdown: shutdown,
  };
}
