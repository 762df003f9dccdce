import {
  type Group,
  type History,
  inBatches,
  type ListQuery,
  limits,
  type Overview,
  speedsSchema,
  type Transfer,
  type TransferPage,
  type TransferStatus,
  transferStatusSchema,
  type WaitingFor,
} from '@towline/shared';
import { type Action, type Actor, can, ownersFor, requirePermission, transfersVisibleTo } from '../accounts/can.ts';
import { compileOnce } from '../db/compile-once.ts';
import {
  isEndedAndShown,
  isFailedAndShown,
  isInQueue,
  isOpenImmediate,
  isOutsideQueue,
  isQueued,
  isRunning,
  isUngrouped,
  ONE,
} from '../db/conditions.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { countByStatus } from '../db/queue-counts.ts';
import type { TransferRow } from '../db/schema.ts';
import { failureOf } from '../db/transfer-row.ts';
import { type Clock, isoTime } from '../lib/clock.ts';
import { TimeSlice } from '../lib/time-slice.ts';
import type { Progress } from '../model/job.ts';
import type { Claimant } from '../model/job-queue.ts';
import { findGroup } from '../queue/group-actions.ts';
import type { ConcurrencyLimits } from '../queue/occupancy.ts';
import { countsAgainstQuotaOf } from '../queue/reserve-bytes.ts';
import { findTransfer, findTransfers, type QueueContext } from '../queue/transaction.ts';
import { findObstacles, type Wait } from '../queue/waits.ts';
import { explainFailures } from './groups/group-login.ts';
import { buildSearchFilter, pageBefore, search, type Transfers } from './history-search.ts';
import { PolledRows } from './polled-rows.ts';
import { presentTransfer } from './present-transfer.ts';

const OVERVIEW_WAITING = 50;
const OVERVIEW_ENDED = 40;

const selectFirstQueued = compileOnce((sql, { groupId }: { groupId: string }) =>
  sql.selectFrom('transfers').selectAll().where('group_id', '=', groupId).where(isQueued).orderBy('seq').limit(ONE),
);

async function countOf(transfers: Transfers): Promise<number> {
  return (await transfers.select(({ fn }) => fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
}

/** Names the blocking connection or transfer only if the user may see it. */
function waitingForOf(user: Actor, wait: Wait): WaitingFor {
  const connection = 'connection' in wait && can(user, 'see', wait.connection) ? wait.connection : null;
  const earlier = 'earlier' in wait && can(user, 'see', wait.earlier) ? wait.earlier : null;
  return {
    reason: wait.reason,
    connection: connection?.name ?? null,
    transfer: earlier && { id: earlier.id, name: earlier.name },
  };
}

export type LiveProgress = (row: Pick<TransferRow, 'status' | 'claim_token'>) => Progress | null;

/** Reads transfers as their owner sees them, with live progress. No read here counts as a heartbeat. */
export class TransferReader {
  readonly #sql: Sql;
  readonly #clock: Clock;
  readonly #progressOf: (claimToken: string) => Progress | null;
  readonly #polled: PolledRows;
  readonly #concurrencyLimits: ConcurrencyLimits;
  readonly #isSitePaused: Claimant['isPaused'];

  constructor(
    { database, clock, changes }: QueueContext,
    progressOf: (claimToken: string) => Progress | null,
    concurrencyLimits: ConcurrencyLimits,
    isSitePaused: Claimant['isPaused'],
  ) {
    this.#isSitePaused = isSitePaused;
    this.#concurrencyLimits = concurrencyLimits;
    this.#sql = database.read;
    this.#clock = clock;
    this.#progressOf = progressOf;
    this.#polled = new PolledRows(database.read, changes, (row) => this.liveProgress(row) !== null);
  }

  /**
   * Converts a row for the API without any query. `explain` also finds out what blocks a transfer from being claimed.
   */
  readonly present = (row: TransferRow): Transfer => presentTransfer(row, this.liveProgress(row), this.#clock.now());

  async explain(user: Actor, rows: TransferRow[]): Promise<Transfer[]> {
    const obstacles = await findObstacles(
      this.#sql,
      this.#concurrencyLimits,
      this.#isSitePaused,
      rows,
      this.#clock.now(),
    );
    return rows.map((row) => {
      const obstacle = obstacles.get(row.id);
      return obstacle ? { ...this.present(row), waitingFor: waitingForOf(user, obstacle) } : this.present(row);
    });
  }

  /** Adds why each group waits or has failed. A group in which nothing runs waits for whatever its first queued file waits for. */
  async explainGroups(user: Actor, groups: Group[]): Promise<Group[]> {
    const firstQueued: TransferRow[] = [];
    for (const { id } of groups.filter(({ endedAt }) => endedAt === null))
      firstQueued.push(...(await selectFirstQueued(this.#sql, { groupId: id })).rows);
    const idleIds = new Set<string | null>(groups.flatMap(({ id, files }) => (files.running === 0 ? id : [])));
    const idle = await this.explain(
      user,
      firstQueued.filter(({ group_id }) => idleIds.has(group_id)),
    );
    const explained: Group[] = [];
    for (const group of groups) {
      const next = firstQueued.filter(({ group_id }) => group_id === group.id).map(this.present)[0];
      explained.push({
        ...group,
        waitingFor: idle.find((transfer) => transfer.group === group.id)?.waitingFor ?? null,
        retryError: next?.error ?? null,
        nextAttemptAt: next?.nextAttemptAt ?? null,
        ...(await explainFailures(this.#sql, user, group)),
      });
    }
    return explained;
  }

  async row(user: Actor, action: Action, id: string): Promise<TransferRow> {
    return requirePermission(user, action, await findTransfer(this.#sql, id), 'transfer');
  }

  /** Returns those of the transfers on which the user may perform the action, in the requested order. */
  async rows(user: Actor, action: Action, ids: string[]): Promise<TransferRow[]> {
    const found = await findTransfers(this.#sql, ids);
    return [...new Set(ids)].flatMap((id) => found.get(id) ?? []).filter((row) => can(user, action, row));
  }

  /** Like `rows`, for a progress poll. A row may lack a change that another node made a moment ago. */
  async polled(user: Actor, ids: string[]): Promise<TransferRow[]> {
    return (await this.#polled.find(ids)).filter((row) => can(user, 'see', row));
  }

  async get(user: Actor, id: string): Promise<Transfer> {
    return (await this.explain(user, [await this.row(user, 'see', id)]))[0] as Transfer;
  }

  /** Reads in batches, because there may be thousands of rows. */
  async running(ownerIds?: string[]): Promise<TransferRow[]> {
    const claimed = this.#sql.selectFrom('transfers').select(['id', 'owner_id']).where(isRunning);
    const owners = ownerIds && new Set(ownerIds);
    const ids = (await claimed.execute()).flatMap(({ id, owner_id }) => (!owners || owners.has(owner_id) ? id : []));
    const [slice, rows] = [new TimeSlice(), [] as TransferRow[]];
    for (const batch of inBatches(ids, ROWS_PER_STATEMENT)) {
      await slice.next();
      rows.push(...(await findTransfers(this.#sql, batch)).values());
    }
    return rows.filter(({ claim_token }) => claim_token);
  }

  async list(user: Actor, query: ListQuery): Promise<TransferPage> {
    const { limit, cursor, group, status = [] } = query;
    const all = group === undefined ? this.#visibleTo(user) : [await this.#ofGroup(user, group)];
    const statuses = status.length === 0 && group !== undefined ? transferStatusSchema.options : [...new Set(status)];
    const page = { beforeSeq: cursor ? Number(cursor) : Number.MAX_SAFE_INTEGER, limit: limit + 1 };
    const searchFilter = await buildSearchFilter(this.#sql, query);
    // One query for each owner and status, because only then does an index provide the order.
    const parts =
      statuses.length > 0
        ? all.flatMap((ofOwner) => statuses.map((eachStatus) => ofOwner.where('status', '=', eachStatus)))
        : all;
    const seesOnlyPart = user.onlyDestinationId !== undefined || (user.onlySent && user.teams.length > 0);
    const isTallied = group === undefined && !seesOnlyPart;
    const rows: TransferRow[] = [];
    let total = 0;
    for (const statusQuery of parts) {
      const found = searchFilter
        ? await search(this.#sql, statusQuery, searchFilter, page)
        : {
            rows: await pageBefore(statusQuery, page.beforeSeq, page.limit),
            total: isTallied ? 0 : await countOf(statusQuery),
          };
      rows.push(...found.rows);
      total += found.total;
    }
    rows.sort((a, b) => b.seq - a.seq);
    if (!searchFilter && isTallied)
      total = !cursor && rows.length <= limit ? rows.length : await this.#count(user, statuses);
    return {
      items: await this.explain(user, rows.slice(0, limit)),
      total,
      next: rows.length > limit ? String(rows[limit - 1]?.seq) : null,
    };
  }

  async overview(user: Actor): Promise<Omit<Overview, 'groups'>> {
    const lists = this.#visibleTo(user)
      .map((ofOwner) => ofOwner.selectAll().where(isUngrouped))
      .flatMap((all) => [
        all.where('status', 'in', ['running', 'committing']).execute(),
        all
          .where(isOpenImmediate)
          .where('status', '=', 'prepared')
          .orderBy('seq', 'desc')
          .limit(OVERVIEW_WAITING)
          .execute(),
        all.where(isInQueue).orderBy('rank').orderBy('seq').limit(OVERVIEW_WAITING).execute(),
        all.where(isOutsideQueue).orderBy('seq').limit(OVERVIEW_WAITING).execute(),
        all.where(isFailedAndShown).orderBy('ended_at', 'desc').limit(OVERVIEW_WAITING).execute(),
        all.where(isEndedAndShown).orderBy('ended_at', 'desc').limit(OVERVIEW_ENDED).execute(),
      ]);
    const parts = await Promise.all(lists);
    const counts = await countByStatus(this.#sql, { owners: ownersFor(user, 'see'), dismissed: 0 });
    const rows = new Map(parts.flat().map((row) => [row.id, row]));
    // The counters include the transfers to other locations, so such a user gets the counts of the listed transfers.
    if (user.onlyDestinationId !== undefined)
      for (const status of transferStatusSchema.options)
        counts[status] = [...rows.values()].filter((row) => row.status === status).length;
    return { items: await this.explain(user, [...rows.values()]), counts };
  }

  async kept(user: Actor): Promise<Transfer[]> {
    const stopped = this.#sql
      .selectFrom('transfers')
      .selectAll()
      .where(countsAgainstQuotaOf(user.id))
      .where('claim_token', 'is', null);
    return this.explain(user, await stopped.orderBy('reserved_bytes', 'desc').limit(limits.entriesPerChange).execute());
  }

  async history(user: Actor, id: string): Promise<History> {
    const row = await this.row(user, 'see', id);
    const events = await this.#sql
      .selectFrom('history')
      .selectAll()
      .where('transfer_seq', '=', row.seq)
      .orderBy('seq')
      .execute();
    const items = events.map(({ at, type, attempt, bytes, error, reason }) => ({
      at: isoTime(at),
      type,
      attempt,
      bytes,
      error: failureOf({ error }),
      reason,
    }));
    return { items, speeds: this.liveProgress(row)?.speeds() ?? fromJson(row.speeds, speedsSchema) };
  }

  /** An empty `statuses` counts all statuses. */
  async #count(user: Actor, statuses: TransferStatus[]): Promise<number> {
    const counts = await countByStatus(this.#sql, { owners: ownersFor(user, 'see') });
    return (statuses.length > 0 ? statuses : transferStatusSchema.options).reduce(
      (sum, eachStatus) => sum + counts[eachStatus],
      0,
    );
  }

  readonly liveProgress: LiveProgress = (row) =>
    row.status === 'running' && row.claim_token ? this.#progressOf(row.claim_token) : null;

  /** Does not also filter by owner, which would make the planner choose the wrong index. */
  async #ofGroup(user: Actor, id: string): Promise<Transfers> {
    requirePermission(user, 'see', await findGroup(this.#sql, id), 'group');
    return this.#sql.selectFrom('transfers').where('group_id', '=', id);
  }

  #visibleTo(user: Actor): Transfers[] {
    return transfersVisibleTo(user).map((ofOwner) => this.#sql.selectFrom('transfers').where(ofOwner));
  }
}
