import { type AuditEntry, type AuditPage, type AuditQuery, Problem } from '@towline/shared';
import { sql as raw, type Selectable } from 'kysely';
import type { Database } from '../db/database.ts';
import type { Schema } from '../db/schema.ts';
import { DAY, isoTime } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { type Actor, can, ownersFor, SERVER } from './can.ts';
import { teamKeyOf } from './teams.ts';

const KEPT_FOR_MS = 2 * 366 * DAY;
const LOGGED_AT_ONCE = 500;

function present({
  seq,
  at,
  subject_id: _subject,
  team_id: _team,
  logged: _logged,
  ...entry
}: Selectable<Schema['audit']>): AuditEntry {
  return { id: String(seq), at: isoTime(at), ...entry };
}

/** Reads what `audit` has recorded. */
export class AuditTrail {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async page(
    user: Actor,
    { team, actor, kind, subject, since, before, limit, cursor }: AuditQuery,
  ): Promise<AuditPage> {
    const [seesAll, [, ...managed]] = [can(user, 'manage', SERVER), ownersFor(user, 'manage')];
    const teamId = team && (await this.#teamIdFor(team));
    if (!seesAll && (teamId ? !managed.includes(teamId) : managed.length === 0))
      throw new Problem('forbidden', "Only an admin, or a team's managers, can read the audit trail.");
    const isVisible = seesAll ? raw`true` : raw`team_id in (${raw.join(managed)})`;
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
      items: rows.slice(0, limit).map(present),
      next: rows.length > limit ? String(rows[limit - 1]?.seq) : null,
    };
  }

  /** For a team's name or id. The id of a removed team still finds its entries. */
  async #teamIdFor(team: string): Promise<string> {
    const teams = this.#database.read.selectFrom('users').select('id');
    return (await teams.where('name_key', '=', teamKeyOf(team)).executeTakeFirst())?.id ?? team;
  }

  async forgetOld(now: number): Promise<void> {
    await this.#database.write((sql) =>
      sql
        .deleteFrom('audit')
        .where('at', '<', now - KEPT_FOR_MS)
        .execute(),
    );
  }
}

/** From the table, so that the log has only what was committed, and also what the command line did. */
export async function logNewEntries(database: Database, log: Log): Promise<void> {
  const unlogged = database.read.selectFrom('audit').selectAll().where(raw<boolean>`logged = 0`);
  const rows = await unlogged.orderBy('seq').limit(LOGGED_AT_ONCE).execute();
  if (rows.length === 0) return;
  for (const row of rows) log.info({ event: 'audit', ...present(row) }, `${row.kind} ${row.action}`);
  const seqs = rows.map(({ seq }) => seq);
  await database.write((sql) => sql.updateTable('audit').set({ logged: 1 }).where('seq', 'in', seqs).execute());
}
