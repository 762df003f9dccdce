import type { Alert, User } from '@towline/shared';
import { sql as raw } from 'kysely';
import { ownersFor, teamOf } from '../accounts/can.ts';
import type { Database } from '../db/database.ts';
import type { AlertRow } from '../db/watch-schema.ts';
import { DAY, isoTime } from '../lib/clock.ts';

const MAX_LISTED = 200;
const RETENTION_MS = 180 * DAY;

/** The list of alerts that the page shows. It includes alerts that were not sent to any channel. */
export class AlertList {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async listFor(user: User): Promise<{ items: Alert[]; unseen: number }> {
    const { read } = this.#database;
    const memberships = await read
      .selectFrom('memberships')
      .select(['team_id', 'seen_until'])
      .where('user_id', '=', user.id)
      .execute();
    const visibleAlerts: (AlertRow & { isSeen: boolean })[] = [];
    let unseen = 0;
    for (const ownerId of ownersFor(user, 'see')) {
      const seenUntil = memberships.find(({ team_id }) => team_id === ownerId)?.seen_until ?? 0;
      const alerts = read.selectFrom('alerts').where('owner_id', '=', ownerId).where('type', '!=', 'file.saved');
      const rows = await alerts.selectAll().orderBy('seq', 'desc').limit(MAX_LISTED).execute();
      visibleAlerts.push(...rows.map((row) => ({ ...row, isSeen: row.seen === 1 || row.seq <= seenUntil })));
      const countQuery = alerts.select(({ fn }) => fn.countAll<number>().as('count')).where('seen', '=', 0);
      unseen += (await countQuery.where('seq', '>', seenUntil).executeTakeFirstOrThrow()).count;
    }
    const items = visibleAlerts
      .sort((a, b) => b.seq - a.seq)
      .slice(0, MAX_LISTED)
      .map((row) => {
        const { id, type, title, body, at, isSeen, subject_id: subjectId } = row;
        return { id, type, team: teamOf(user, row), subjectId, title, body, at: isoTime(at), seen: isSeen };
      });
    return { items, unseen };
  }

  /** Marks the user's alerts as seen. A team's alerts stay unseen for the team's other members. */
  markSeen(user: User): Promise<void> {
    return this.#database.write(async (sql) => {
      await sql.updateTable('alerts').set({ seen: 1 }).where('owner_id', '=', user.id).where('seen', '=', 0).execute();
      const seen_until = raw<number>`coalesce((select max(seq) from alerts where owner_id = team_id), 0)`;
      await sql.updateTable('memberships').set({ seen_until }).where('user_id', '=', user.id).execute();
    });
  }

  async deleteExpired(now: number): Promise<void> {
    await this.#database.write((sql) =>
      sql
        .deleteFrom('alerts')
        .where('at', '<', now - RETENTION_MS)
        .execute(),
    );
  }
}
