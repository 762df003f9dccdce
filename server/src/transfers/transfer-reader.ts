import {
  type Failure,
  type History,
  type ListQuery,
  type Overview,
  Problem,
  type Transfer,
  type TransferPage,
  transferStatusSchema,
  type User,
} from '@towline/shared';
import { type SelectQueryBuilder, sql } from 'kysely';
import type { Clock } from '../core/clock.ts';
import { isoTime } from '../core/clock.ts';
import type { Progress } from '../core/job.ts';
import { isAside, isClaimed, isInLine, isLatelyEnded } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { fromJson, type Schema, type TransferRow } from '../db/schema.ts';
import { folded } from '../db/search-text.ts';
import { countByStatus } from '../db/tallies.ts';

const OVERVIEW_WAITING = 50;
const OVERVIEW_ENDED = 30;

type Transfers<Row> = SelectQueryBuilder<Schema, 'transfers', Row>;

function filtered(transfers: Transfers<object>, { search = '', since, before }: ListQuery): Transfers<object> {
  const patterns = (folded(search).match(/\S+/g) ?? []).map((word) => `%${word.replace(/[%_!]/g, '!$&')}%`);
  return patterns
    .reduce((query, pattern) => query.where(sql<boolean>`search_text like ${pattern} escape '!'`), transfers)
    .$if(since !== undefined, (query) => query.where('created_at', '>=', Number(since)))
    .$if(before !== undefined, (query) => query.where('created_at', '<', Number(before)));
}

/** Reads transfers as their owner sees them, with live progress. Nothing here is a heartbeat. */
export class TransferReader {
  readonly #sql: Sql;
  readonly #clock: Clock;
  readonly #progressOf: (claimToken: string) => Progress | null;

  constructor(sql: Sql, clock: Clock, progressOf: (claimToken: string) => Progress | null) {
    this.#sql = sql;
    this.#clock = clock;
    this.#progressOf = progressOf;
  }

  readonly present = (row: TransferRow): Transfer => {
    const live = this.#liveProgress(row);
    const waits = row.status === 'queued' && !row.paused && row.due_at > this.#clock.now();
    return {
      id: row.id,
      revision: row.revision,
      url: row.url,
      mode: row.mode,
      status: row.status,
      paused: row.paused === 1,
      restored: row.restored === 1,
      name: live?.name ?? row.name,
      destination: row.destination,
      folder: row.folder,
      phase: row.sealed ? 'delivering' : 'fetching',
      sentBytes: live?.sentBytes ?? null,
      delivery: row.delivery,
      bytes: live?.bytes ?? row.bytes,
      totalBytes: live ? live.totalBytes : row.total_bytes,
      bytesPerSecond: live?.bytesPerSecond ?? null,
      connections: live?.connections ?? 0,
      path: row.path,
      sha256: row.sha256,
      verified: row.verified === 1,
      attempts: row.attempts,
      nextAttemptAt: waits ? isoTime(row.due_at) : null,
      error: live?.connections ? null : fromJson(row.error),
      cancelReason: row.cancel_reason,
      createdAt: isoTime(row.created_at),
      endedAt: isoTime(row.ended_at),
    };
  };

  /** Another user's transfer is not found, just like one that does not exist. */
  async row(user: User, id: string): Promise<TransferRow> {
    const [row] = await this.rows(user, [id]);
    if (!row) throw new Problem('not_found', 'You have no transfer with this id.');
    return row;
  }

  /** Those of these transfers that are the user's, in the order asked. */
  async rows(user: Pick<User, 'id'>, ids: string[]): Promise<TransferRow[]> {
    if (ids.length === 0) return [];
    const rows = await this.#sql.selectFrom('transfers').selectAll().where('id', 'in', ids).execute();
    const own = new Map(rows.filter((row) => row.user_id === user.id).map((row) => [row.id, row]));
    return [...new Set(ids)].flatMap((id) => own.get(id) ?? []);
  }

  async get(user: User, id: string): Promise<Transfer> {
    return this.present(await this.row(user, id));
  }

  async running(): Promise<TransferRow[]> {
    return this.#sql.selectFrom('transfers').selectAll().where(isClaimed).execute();
  }

  async list(user: User, query: ListQuery): Promise<TransferPage> {
    const { limit, cursor, status = [] } = query;
    const matching = filtered(this.#of(user), query);
    // One query for each status, since only then does an index give the order.
    const parts =
      status.length > 0 ? [...new Set(status)].map((one) => matching.where('status', '=', one)) : [matching];
    const pages = parts.map((part) =>
      part
        .selectAll()
        .$if(Boolean(cursor), (page) => page.where('seq', '<', Number(cursor)))
        .orderBy('seq', 'desc')
        .limit(limit + 1)
        .execute(),
    );
    const rows = (await Promise.all(pages)).flat().sort((a, b) => b.seq - a.seq);
    const total = !cursor && rows.length <= limit ? rows.length : await this.#total(user, query, matching);
    return {
      items: rows.slice(0, limit).map(this.present),
      total,
      next: rows.length > limit ? String(rows[limit - 1]?.seq) : null,
    };
  }

  async overview(user: User): Promise<Overview> {
    const all = this.#of(user).selectAll();
    const groups = await Promise.all([
      all.where('status', 'in', ['prepared', 'running', 'committing']).execute(),
      all.where(isInLine).orderBy('rank').orderBy('seq').limit(OVERVIEW_WAITING).execute(),
      all.where(isAside).orderBy('seq').limit(OVERVIEW_WAITING).execute(),
      all.where(isLatelyEnded).orderBy('ended_at', 'desc').limit(OVERVIEW_ENDED).execute(),
    ]);
    const counts = await countByStatus(this.#sql, { user_id: user.id, dismissed: 0 });
    return { items: [...new Map(groups.flat().map((row) => [row.id, row])).values()].map(this.present), counts };
  }

  async history(user: User, id: string): Promise<History> {
    const row = await this.row(user, id);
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
      error: fromJson<Failure>(error),
      reason,
    }));
    return { items, speeds: this.#liveProgress(row)?.speeds() ?? fromJson(row.speeds) };
  }

  /** Only a search, or a range of dates, has to count rows. */
  async #total(user: User, query: ListQuery, matching: Transfers<object>): Promise<number> {
    const { status = [], search = '', since, before } = query;
    const statuses = status.length > 0 ? [...new Set(status)] : transferStatusSchema.options;
    if (search.trim() === '' && since === undefined && before === undefined) {
      const counts = await countByStatus(this.#sql, { user_id: user.id });
      return statuses.reduce((sum, one) => sum + counts[one], 0);
    }
    const counting = matching
      .$if(status.length > 0, (some) => some.where('status', 'in', statuses))
      .select(({ fn }) => fn.countAll<number>().as('total'));
    return (await counting.executeTakeFirstOrThrow()).total;
  }

  #liveProgress(row: TransferRow): Progress | null {
    return row.status === 'running' && row.claim_token ? this.#progressOf(row.claim_token) : null;
  }

  #of(user: User): Transfers<object> {
    return this.#sql.selectFrom('transfers').where('user_id', '=', user.id);
  }
}
