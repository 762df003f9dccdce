// aria2's methods, over the operations that the API uses. Its own words for a refusal are kept, since clients show them.

import { createHash } from 'node:crypto';
import {
  type DefaultLocation,
  limits,
  originOf,
  Problem,
  parseInput,
  referenceTo,
  type Transfer,
  type TransferRequest,
  transferRequestSchema,
} from '@towline/shared';
import { z } from 'zod';
import { type Action, type Actor, teamOf } from '../../access/can.ts';
import type { Caller } from '../../access/credentials.ts';
import { splitLink } from '../../core/link-login.ts';
import type { TransferRow } from '../../db/schema.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { beyondScope, checkRequest, checkSecretsStay } from '../limited-tokens.ts';
import type { Services } from '../services.ts';
import {
  changedOptionsSchema,
  GLOBAL_OPTIONS,
  globalOptionsSchema,
  type Options,
  optionsSchema,
  requestWith,
  retriedIn,
  shownOptionsOf,
} from './options.ts';
import { downloadOf, filesOf, speedsOf, stateOf, urisOf } from './status.ts';

/** The version whose RPC this is. */
const VERSION = '1.36.0';
const NO_TORRENTS = 'Towline does not download torrents. Give it an HTTP, HTTPS or FTP link.';

export type Method = (caller: Caller, params: unknown[]) => Promise<unknown>;

const gid = z.string();
const keys = z.array(z.string()).optional();
const links = z.array(z.string()).max(limits.mirrors + 1, `A file can have at most ${limits.mirrors} mirrors.`);
const whole = z.coerce.number().int();

function refusal(message: string): Problem {
  return new Problem('wrong_state', message);
}

/** Surplus parameters are passed over. */
function method<const Schemas extends z.ZodType[]>(
  schemas: Schemas,
  run: (caller: Caller, ...params: { [At in keyof Schemas]: z.output<Schemas[At]> }) => Promise<unknown>,
): Method {
  return (caller, params) => {
    const parsed = schemas.map((schema, at) => {
      const { success, data, error } = schema.safeParse(params[at] ?? undefined);
      if (success) return data;
      if (params[at] === undefined) throw refusal(`The parameter at ${at} is required but missing.`);
      const [
        {
          path: [option],
          message,
        },
      ] = error.issues as [z.core.$ZodIssue];
      throw refusal(
        typeof option === 'string'
          ? `We encountered a problem while processing the option '--${option}'. ${message}`
          : `The parameter at ${at} has wrong type.`,
      );
    });
    return run(caller, ...(parsed as never));
  };
}

function refused(message: string): Method {
  return () => Promise.reject(refusal(message));
}

function readLinks([first, ...mirrors]: string[]): Pick<TransferRequest, 'url' | 'mirrors'> {
  if (first === undefined) throw refusal('URI is not provided.');
  if (/^\s*magnet:/i.test(first)) throw refusal(NO_TORRENTS);
  const { url, mirrors: others = [] } = parseInput(transferRequestSchema, { url: first, mirrors });
  // aria2 tells a link once for each connection, and a retry hands them all back.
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
  lines,
  submissions,
  actions,
  bulk,
  defaults,
}: Services): Record<string, Method> {
  /** With its destination named as a default location is. */
  function shown(user: Actor, row: TransferRow): Transfer {
    const destination = row.destination && referenceTo({ name: row.destination, team: teamOf(user, row) });
    return { ...reader.present(row), destination };
  }

  /** One whose result has been removed is not known any more. */
  async function rowOf({ user }: Caller, action: Action, id: string): Promise<TransferRow> {
    if (!/^[\da-f]{1,16}$/i.test(id)) throw refusal(`Invalid GID ${id.slice(0, 64)}`);
    const [row] = await reader.rows(user, action, [id.toLowerCase()]);
    if (!row || row.dismissed) throw refusal(`GID ${id} is not found`);
    return row;
  }

  function mayChange({ scope }: Caller, row: TransferRow): boolean {
    return scope === 'all' || (row.source_kind === 'link' && !row.ordered_by);
  }

  /** `complaint` is for any other state than these. */
  async function rowToChange(caller: Caller, id: string, states: string[], complaint: string): Promise<TransferRow> {
    const row = await rowOf(caller, 'operate', id);
    if (!mayChange(caller, row)) throw beyondScope("change a schedule's transfer, or a copy");
    if (!states.includes(stateOf(reader.present(row)))) throw refusal(complaint);
    return row;
  }

  /** The earlier request, if these options come from a download of this very link. */
  async function retried({ user }: Caller, url: URL, options: Options): Promise<TransferRequest | null> {
    const [row] = await reader.rows(user, 'operate', [retriedIn(options) ?? '']);
    return row && row.url === url.href && !row.ordered_by ? submissions.requestOf(user, row) : null;
  }

  /** One that runs is stopped for it, and then goes on. */
  async function change(
    caller: Caller,
    id: string,
    changed: (request: TransferRequest, own: DefaultLocation) => TransferRequest,
  ): Promise<void> {
    const complaint = `Cannot change option for GID#${id}`;
    const row = await rowToChange(caller, id, ['active', 'waiting', 'paused'], complaint);
    const request = !row.ordered_by && row.step === 'fetch' && submissions.requestOf(caller.user, row);
    if (!request) throw refusal(complaint);
    const own = await defaults.of(caller.user);
    const wanted = changed(request, own);
    checkRequest(caller, wanted, own);
    checkSecretsStay(caller, request, wanted);
    if (JSON.stringify(wanted) === JSON.stringify(request)) return;
    if (row.status === 'queued') return submissions.amend(row, wanted);
    await actions.pause(row);
    await submissions.amend(row, wanted).finally(() => actions.resume(row));
  }

  async function tell({ user }: Caller, rows: TransferRow[], wanted: string[] | undefined): Promise<object[]> {
    const own = await defaults.of(user);
    return mapInSlices(rows, (row) => downloadOf(shown(user, row), own, wanted));
  }

  /** A new download is last already, and a move would put it ahead of the files of groups, which the line leaves out. */
  async function placeNew({ user }: Caller, row: TransferRow, position: number): Promise<void> {
    if (position === 0) await actions.moveToFront(row);
    else if (position < (await lines.counts(user)).waiting - 1) await lines.move(user, row.id, () => position);
  }

  function forAll(action: 'pause' | 'resume' | 'dismiss'): Method {
    return ({ user, scope }) => bulk.applyToLines(user, action, { onlyLinks: scope !== 'all' }).then(() => 'OK');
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
  const shutdown = refused('Towline serves others too, and cannot be shut down from here.');

  return {
    addUri: method(
      [links, z.preprocess((options) => options ?? {}, optionsSchema), whole.min(0).optional()],
      async (caller, uris, options, position) => {
        const [{ url, mirrors }, own] = [readLinks(uris), await defaults.of(caller.user)];
        const earlier = await retried(caller, url, options);
        const base = { url, ...own, ...earlier, ...(mirrors?.[0] && { mirrors }) };
        // As in aria2, a login in the link itself wins over the options.
        const request = { ...requestWith(base, options, own), ...(url.username && { url }) };
        checkRequest(caller, request, own);
        if (earlier) checkSecretsStay(caller, earlier, request);
        const row = await submissions.submitAs(caller.user, request, {
          id: options.gid,
          paused: options.pause ?? false,
        });
        if (!row) throw refusal(`GID ${options.gid} is not unique.`);
        if (position !== undefined) await placeNew(caller, row, position);
        return row.id;
      },
    ),
    addTorrent: refused(NO_TORRENTS),
    addMetalink: refused("Paste the Metalink's link in Towline's page, which shows its files."),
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
      async (caller, id, wanted) => (await tell(caller, [await rowOf(caller, 'see', id)], wanted))[0],
    ),
    getUris: method([gid], async (caller, id) => urisOf(reader.present(await rowOf(caller, 'see', id)))),
    getFiles: method([gid], async (caller, id) =>
      filesOf(shown(caller.user, await rowOf(caller, 'see', id)), await defaults.of(caller.user)),
    ),
    getPeers: method([gid], (caller, id) => rowOf(caller, 'see', id).then(() => [])),
    getServers: method([gid], async (caller, id) => {
      const transfer = reader.present(await rowOf(caller, 'see', id));
      if (stateOf(transfer) !== 'active') throw refusal(`No active download for GID#${id}`);
      return [
        {
          index: '1',
          servers: [
            { uri: transfer.url, currentUri: transfer.url, downloadSpeed: String(speedsOf(transfer).download) },
          ],
        },
      ];
    }),
    tellActive: method([keys], async (caller, wanted) => tell(caller, await lines.running(caller.user), wanted)),
    tellWaiting: method([whole, whole, keys], async (caller, offset, count, wanted) =>
      tell(caller, pageOf(await lines.waiting(caller.user), offset, count), wanted),
    ),
    tellStopped: method([whole, whole, keys], async (caller, offset, count, wanted) =>
      tell(caller, pageOf(await lines.ended(caller.user), offset, count), wanted),
    ),

    changePosition: method([gid, whole, z.enum(['POS_SET', 'POS_CUR', 'POS_END'])], async (caller, id, by, from) => {
      const complaint = `GID#${id} not found in the waiting queue.`;
      const row = await rowToChange(caller, id, ['waiting', 'paused'], complaint);
      const place = await lines.move(
        caller.user,
        row.id,
        (now, last) => by + { POS_SET: 0, POS_CUR: now, POS_END: last }[from],
      );
      if (place === null) throw refusal(complaint);
      return place;
    }),
    changeUri: method(
      [gid, whole.min(1).max(1), links, links, whole.min(0).optional()],
      async (caller, id, _file, gone, added, position) => {
        let removed = 0;
        await change(caller, id, (request) => {
          const before = [request.url, ...(request.mirrors ?? [])];
          const left = before.filter((link) => !gone.includes(splitLink(link).url.href)).map(String);
          removed = before.length - left.length;
          const { url, mirrors } = readLinks(left.toSpliced(position ?? left.length, 0, ...added));
          // A mirror may hold a secret, and the first link is shown.
          if (!added.includes(url.href) && request.mirrors?.some(({ href }) => href === url.href))
            throw refusal('Give the link that is to come first, with the position 0.');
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
      return shownOptionsOf(row, shown(caller.user, row), await defaults.of(caller.user));
    }),
    changeOption: method([gid, changedOptionsSchema], async (caller, id, options) => {
      await change(caller, id, (request, own) => requestWith(request, options, own));
      return 'OK';
    }),
    getGlobalOption: async () => GLOBAL_OPTIONS,
    changeGlobalOption: method([globalOptionsSchema], async () => 'OK'),

    async getGlobalStat({ user }) {
      const [running, { waiting, ended }] = await Promise.all([lines.running(user), lines.counts(user)]);
      const speeds = running.map((row) => speedsOf(reader.present(row)));
      const sum = (way: 'download' | 'upload'): string => String(speeds.reduce((all, one) => all + one[way], 0));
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
    // Every change is on disk already.
    saveSession: async () => 'OK',
    shutdown,
    forceShutdown: shutdown,
  };
}
