import { type AuditEntry, type AuditPage, type AuditQuery, Problem } from '@towline/shared';
import { sql as raw, type Selectable } from 'kysely';
import type { Database } from '../db/database.ts';
import type { Schema } from '../db/schema.ts';
import { DAY, isoTime } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { type Actor, can, ownersFor, SERVER } from './can.ts';
import { teamKeyOf } from './teams.ts';

const RETENTION_MS = 2 * 366 * DAY;
const LOG_BATCH_SIZE = 500;

function toAuditEntry({
  seq,
  at,
  subject_id: _subject,
  team_id: _team,
  logged: _logged,
  ...entry
}: Selectable<Schema['audit']>): AuditEntry {
  return { id: String(seq), at: isoTime(at), ...entry };
}

/** Reads the entries that `audit` has recorded. */
export class AuditTrail {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async page(
    user: Actor,
    { team, actor, kind, subject, since, before, limit, cursor }: AuditQuery,
  ): Promise<AuditPage> {
    const [seesAll, [, ...managedTeamIds]] = [can(user, 'manage', SERVER), ownersFor(user, 'manage')];
    const teamId = team && (await this.#teamIdFor(team));
    if (!seesAll && (teamId ? !managedTeamIds.includes(teamId) : managedTeamIds.length === 0))
      throw new Problem('forbidden', 'Only admins and team managers can read the audit trail.');
    const isVisible = seesAll ? raw`true` : raw`team_id in (${raw.join(managedTeamIds)})`;
    const isNamed = raw`lower(subject) = lower(${subject})`;
    const conditions = [
      teamId ? raw`team_id = ${teamId}` : isVisible,
      actor && raw`lower(coalesce(actor, case when kind = 'session' then subject end)) = ${actor.toLowerCase()}`,
      kind && raw`kind = ${kind}`,
      subject && raw`(${isNamed} or subject_id in (select subject_id from audit where ${isNamed} and ${isVisible}))`,
      since !== undefined && raw`at >= ${since}`,
      before !== undefined && raw`at < ${before}`,
      raw`seq < ${cursor ? Number(cursor) : Number.MAX_SAFE_INTEGER}`,
    ].filter(Boolean);
    const rows = await this.#database.read
      .selectFrom('audit')
      .selectAll()
      .where(raw<boolean>`${raw.join(conditions, raw` and `)}`)
      .orderBy('seq', 'desc')
      .limit(limit + 1)
      .execute();
    return {
      items: rows.slice(0, limit).map(toAuditEntry),
      next: rows.length > limit ? String(rows[limit - 1]?.seq) : null,
    };
  }

  /**
   * Accepts a team's name or id. An unknown value is returned unchanged, so the id of a removed team still finds its
   * entries.
   */
  async #teamIdFor(team: string): Promise<string> {
    const teams = this.#database.read.selectFrom('users').select('id');
    return (await teams.where('name_key', '=', teamKeyOf(team)).executeTakeFirst())?.id ?? team;
  }

  async deleteExpired(now: number): Promise<void> {
    await this.#database.write((sql) =>
      sql
        .deleteFrom('audit')
        .where('at', '<', now - RETENTION_MS)
        .execute(),
    );
  }
}

/**
 * Copies new audit entries to the log. Reading them from the table means that the log contains only committed entries,
 * and includes those written by the command line.
 */
export async function logNewEntries(database: Database, log: Log): Promise<void> {
  const unlogged = database.read.selectFrom('audit').selectAll().where(raw<boolean>`logged = 0`);
  const rows = await unlogged.orderBy('seq').limit(LOG_BATCH_SIZE).execute();
  if (rows.length === 0) return;
  for (const row of rows) log.info({ event: 'audit', ...toAuditEntry(row) }, `${row.kind} ${row.action}`);
  const seqs = rows.map(({ seq }) => seq);
  await database.write((sql) => sql.updateTable('audit').set({ logged: 1 }).where('seq', 'in', seqs).execute());
}
