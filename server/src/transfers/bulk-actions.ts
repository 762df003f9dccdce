import {
  ENDED_STATUSES,
  type Group,
  inBatches,
  OPEN_STATUSES,
  type Overview,
  type Transfer,
  type TransferStatus,
  type User,
} from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { type Actor, ownersFor, visibleTo } from '../accounts/can.ts';
import { isShown, isUngrouped } from '../db/conditions.ts';
import type { GroupRow } from '../db/schema.ts';
import { DAY } from '../lib/clock.ts';
import { cancel, deleteEmptyGroups, deleteEndedTransfers, dismiss, pause, resume, retry } from '../queue/actions.ts';
import { beginAction, cancelListingChanges, changeGroup } from '../queue/group-actions.ts';
import { hasFailures } from '../queue/group-counts.ts';
import { applyToSelection, byStatus, type Selection, type TransferQuery } from '../queue/selections.ts';
import { IDS_PER_TRANSACTION, type QueueContext, transact } from '../queue/transaction.ts';
import { adoptOrphanedTransfers } from './departed-senders.ts';

/** An open group needs its ended transfers, to retry them and to know which files it has listed. */
const isInNoOpenGroup = raw<boolean>`(group_id is null or group_id not in (select id from "groups" where ended_at is null))`;

/**
 * Actions on all transfers of some kind. Each resolves to the number of transfers that it processed. Actions that stop
 * or delete transfers skip those that other users sent.
 */
export class BulkActions {
  readonly #queue: QueueContext;

  constructor(queue: QueueContext) {
    this.#queue = queue;
  }

  /** A failed listing counts as one transfer. */
  async retryFailed(user: Actor): Promise<number> {
    const hasFailed = (group: GroupRow): boolean =>
      group.list_at === null && !group.cancel_reason && hasFailures({ ...group, failed: 0 });
    const relistColumns = { list_at: this.#queue.clock.now(), list_tries: 0, error: null };
    const count = await applyToSelection(this.#queue, this.#shown(user, ['failed']), (queue, ids) =>
      adoptOrphanedTransfers(queue, user, ids).then(() => retry(queue, ids)),
    );
    return count + (await this.#changeGroups(user, (group) => hasFailed(group) && relistColumns));
  }

  /**
   * A cancelled group with failed files stays, because `retryFailed` would retry those files. A team's transfers are not
   * dismissed, because the other members may not have seen them. See `withoutCleared`.
   */
  async clearFinished(user: Actor): Promise<number> {
    await this.#queue.database.write(async (sql) => {
      await sql
        .updateTable('memberships')
        .set({ cleared_at: this.#queue.clock.now() })
        .where('user_id', '=', user.id)
        .execute();
      const shown = sql.selectFrom('groups').where('owner_id', '=', user.id).where(isShown);
      const ended = await shown.selectAll().where('ended_at', 'is not', null).execute();
      const ids = ended
        .filter((group) => (group.cancel_reason ? group.failed === 0 : !hasFailures(group)))
        .map(({ id }) => id);
      for (const batch of inBatches(ids, IDS_PER_TRANSACTION))
        await sql.updateTable('groups').set({ dismissed: 1 }).where('id', 'in', batch).execute();
    });
    return applyToSelection(this.#queue, this.#shown({ ...user, teams: [] }, ['done', 'cancelled']), dismiss);
  }

  /** Removes the teams' transfers and groups that had finished when this member last used `clearFinished`. */
  async withoutCleared(user: Actor, overview: Overview): Promise<Overview> {
    if (user.teams.length === 0) return overview;
    const memberships = await this.#queue.database.read
      .selectFrom('memberships')
      .select(['team_id', 'cleared_at'])
      .where('user_id', '=', user.id)
      // A time in the future comes from a wrong clock, and would hide transfers until then.
      .where('cleared_at', '<=', this.#queue.clock.now())
      .execute();
    const clearedAt = new Map(memberships.map(({ team_id, cleared_at }) => [team_id, cleared_at]));
    const isShownRow = (row: Transfer | Group): boolean =>
      !row.endedAt ||
      row.status === 'failed' ||
      ('files' in row && row.files.failed > 0) ||
      Date.parse(row.endedAt) > (clearedAt.get(row.ownerId) ?? 0);
    return { ...overview, items: overview.items.filter(isShownRow), groups: overview.groups.filter(isShownRow) };
  }

  /** Only for a user who is in no team. */
  async cancelAll(user: User): Promise<number> {
    await this.#changeGroups(user, (group) => group.ended_at === null && cancelListingChanges(group));
    return applyToSelection(this.#queue, this.#shown(user, OPEN_STATUSES), (queue, ids) => cancel(queue, ids, 'user'));
  }

  /**
   * Also stops listings, which would otherwise keep adding transfers. Skips the files of an immediate group, which wait
   * only for each other.
   */
  async cancelWaiting(user: Actor): Promise<number> {
    await this.#changeGroups(
      user,
      (group) => group.mode === 'background' && group.sender_id === user.id && cancelListingChanges(group),
    );
    const waiting = this.#shown(
      user,
      ['queued'],
      raw`sender_id = ${user.id} and (${isUngrouped} or mode = 'background')`,
    );
    return applyToSelection(this.#queue, waiting, (queue, ids) => cancel(queue, ids, 'user'));
  }

  /**
   * Implements a download manager's actions on all transfers. With `onlyLinks`, it skips copies, and transfers that a
   * schedule or feed requested.
   */
  async applyToAllSent(
    user: Actor,
    action: 'pause' | 'resume' | 'dismiss',
    { onlyLinks }: { onlyLinks: boolean },
  ): Promise<void> {
    const isOther = raw<boolean>`(source_kind != 'link' or ordered_by is not null)`;
    const conditions = [raw`sender_id = ${user.id}`, isUngrouped, raw`coalesce(hold, 'user') = 'user'`];
    if (onlyLinks) conditions.push(raw`not ${isOther}`);
    if (action === 'dismiss')
      return void (await applyToSelection(this.#queue, this.#shown(user, ENDED_STATUSES, ...conditions), dismiss));
    const { read } = this.#queue.database;
    const open = read
      .selectFrom('groups')
      .select('id')
      .where(visibleTo(user))
      .where('sender_id', '=', user.id)
      .where(isShown);
    for (const { id } of await open.where('ended_at', 'is', null).execute()) {
      const member = this.#all().select(isOther.as('isOther')).where('group_id', '=', id).limit(1);
      if (!(onlyLinks && (await member.executeTakeFirst())?.isOther))
        await beginAction(this.#queue, id, { name: action });
    }
    // Pause queued transfers first, or they would take the slots that the running transfers free.
    conditions.push(action === 'pause' ? raw`hold is null` : raw`hold is not null`);
    const selection = this.#shown(user, ['queued', 'running'], ...conditions);
    await applyToSelection(this.#queue, selection, action === 'pause' ? pause : (queue, ids) => resume(queue, ids, 0));
  }

  async clearHistory(user: Actor): Promise<number> {
    await this.#queue.database.write((sql) => deleteEmptyGroups(sql).where('owner_id', '=', user.id).execute());
    const history = this.#all().where('owner_id', '=', user.id).where(isInNoOpenGroup);
    return applyToSelection(this.#queue, byStatus(history, ENDED_STATUSES), deleteEndedTransfers);
  }

  /** Returns the earliest end time among all users' deletable transfers. */
  async oldestEnd(): Promise<number | null> {
    return (await this.#deletable().select('ended_at').limit(1).executeTakeFirst())?.ended_at ?? null;
  }

  async deleteOlderThan(days: number): Promise<void> {
    const cutoff = this.#queue.clock.now() - days * DAY;
    await this.#queue.database.write((sql) => deleteEmptyGroups(sql).where('ended_at', '<', cutoff).execute());
    const oldest = this.#deletable().select('id').where('ended_at', '<', cutoff).limit(IDS_PER_TRANSACTION);
    while (true) {
      const ids = (await oldest.execute()).map(({ id }) => id);
      if (ids.length === 0) return;
      await deleteEndedTransfers(this.#queue, ids);
    }
  }

  /** Applies only to groups whose own listing is unfinished. Resolves to the number of changed groups. */
  #changeGroups(user: User, changesFor: (group: GroupRow) => Partial<GroupRow> | false): Promise<number> {
    return transact(this.#queue, async (transaction) => {
      const stillListing = transaction.sql
        .selectFrom('groups')
        .selectAll()
        .where('owner_id', 'in', ownersFor(user, 'operate'))
        .where(isShown)
        .where('id', 'in', transaction.sql.selectFrom('listings').select('id'));
      let count = 0;
      for (const group of await stillListing.execute()) {
        const changes = changesFor(group);
        if (!changes) continue;
        await changeGroup(transaction, group.id, changes);
        count += 1;
      }
      return count;
    });
  }

  #all(): TransferQuery {
    return this.#queue.database.read.selectFrom('transfers');
  }

  /** Oldest first. A transfer stays for as long as it keeps bytes, which for an upload are the only copy. */
  #deletable(): TransferQuery {
    return this.#all()
      .where('ended_at', 'is not', null)
      .where('reserved_bytes', '=', 0)
      .where(isInNoOpenGroup)
      .orderBy('ended_at');
  }

  /** The transfers that the user may operate, and that have not been dismissed. */
  #shown(user: User, statuses: readonly TransferStatus[], ...conditions: RawBuilder<unknown>[]): Selection {
    const shown = this.#all().where(raw<boolean>`${raw.join([isShown, ...conditions], raw` and `)}`);
    return ownersFor(user, 'operate').flatMap((id) => byStatus(shown.where('owner_id', '=', id), statuses));
  }
}
