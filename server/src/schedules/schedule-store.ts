import { createHash, randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  checkScheduleChange,
  invalidField,
  type ListedRun,
  type PlannedRun,
  type Schedule,
  type SchedulePreview,
  type ScheduleSettings,
} from '@towline/shared';
import { type Action, type Actor, requirePermission, resolveOwner, visibleTo } from '../accounts/can.ts';
import { openSettingsOf } from '../connections/connection-store.ts';
import { audit, describeChanges } from '../db/audit.ts';
import { checkClockIsNotBehind } from '../db/clock-mark.ts';
import type { Sql } from '../db/database.ts';
import { deleteInBatches } from '../db/delete-in-batches.ts';
import { fromJson } from '../db/json.ts';
import { checkHasHome, checkNameIsFree, checkNamesUnambiguous, idsByName } from '../db/resource-names.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { storedScheduleSchema } from '../db/stored-settings.ts';
import { checkMayRemove } from '../db/usage-rights.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { Calendar } from '../model/calendar.ts';
import { linkSecretsSchema } from '../model/job.ts';
import { moveResource } from '../queue/move-resource.ts';
import { type QueueContext, transact } from '../queue/transaction.ts';
import { acceptListingChange } from './acceptance.ts';
import { type BackfillRequest, backfill, newRun } from './backfill.ts';
import { nextRunAfterChange } from './moved-time.ts';
import { Occurrence } from './occurrence.ts';
import { markRunsOutdated } from './outdated-runs.ts';
import { checkNeedsNoSavedLogin, describeSecretParts, mergeSecrets, siteOf } from './schedule-secrets.ts';
import { presentRuns, presentSchedule, withTransfers } from './schedule-view.ts';
import { SharedSources } from './shared-source.ts';
import { LINK_LOGIN_PATTERN, type NamedSchedule, selectSchedules, settingsOf } from './stored-schedule.ts';

const PREVIEWED_RUNS = 5;
const MAX_RUNS_LISTED = 200;

interface AddOptions {
  runNow?: boolean | undefined;
  key?: string | null;
}

type Field = keyof ScheduleSettings;
const TIMING_FIELDS: Field[] = ['cron', 'timezone', 'businessDaysOnly', 'holidays'];
/** These fields, together with the schedule's secrets and connections, determine what a run's transfers do. */
const REQUEST_FIELDS: Field[] = [
  'timezone',
  'url',
  'fromFolder',
  'pattern',
  'follow',
  'include',
  'exclude',
  'afterFetch',
  'moveTo',
  'folder',
  'fileName',
  'ifExists',
  'waitFor',
  'askEvery',
];

/** The fields whose values the audit trail shows. The link is not one of them, because it may contain a secret key. */
const AUDITED_FIELDS: Field[] = [
  'name',
  'enabled',
  'cron',
  'timezone',
  'from',
  'fromFolder',
  'destination',
  'folder',
  'afterFetch',
  'keepLast',
];

async function loadScheduleRow(sql: Sql, user: Actor, action: Action, id: string): Promise<NamedSchedule> {
  return requirePermission(
    user,
    action,
    await selectSchedules(sql).where('id', '=', id).executeTakeFirst(),
    'schedule',
  );
}

async function checkIsOnServer(sql: Sql, connectionId: string | null): Promise<void> {
  const row = await sql.selectFrom('connections').selectAll().where('id', '=', connectionId).executeTakeFirst();
  if (row && openSettingsOf(row).type !== 'folder')
    throw invalidField('keepLast', 'Towline can delete old files only on its own server, not on a remote connection.');
}

export class ScheduleStore {
  readonly #queue: QueueContext;
  readonly #box: SecretBox;

  constructor(queue: QueueContext, box: SecretBox) {
    this.#queue = queue;
    this.#box = box;
  }

  async all(user: Actor): Promise<Schedule[]> {
    const schedules: Schedule[] = [];
    const sharedSources = new SharedSources(this.#queue.database.read, user);
    for (const row of await selectSchedules(this.#queue.database.read)
      .where(visibleTo(user))
      .orderBy('name')
      .execute()) {
      await yieldIfBusy();
      schedules.push(await presentSchedule(this.#queue.database.read, this.#box, user, row, sharedSources));
    }
    return schedules;
  }

  async withId(user: Actor, id: string): Promise<Schedule> {
    const { read } = this.#queue.database;
    return presentSchedule(
      read,
      this.#box,
      user,
      await loadScheduleRow(read, user, 'see', id),
      new SharedSources(read, user),
    );
  }

  /**
   * Adds a new schedule if `existingId` is null, and otherwise changes that schedule. Adding twice with the same
   * idempotency key creates only one schedule.
   */
  async save(
    user: Actor,
    existingId: string | null,
    input: ScheduleSettings,
    { runNow = false, key = null }: AddOptions = {},
  ): Promise<Schedule> {
    const id = existingId ?? (key ? createHash('sha256').update(`${user.id} ${key}`).digest('hex') : randomUUID());
    const settings = { ...input, url: input.url?.replace(LINK_LOGIN_PATTERN, '$1$3') };
    const { name, team, from, destination } = settings;
    if (runNow && !input.enabled)
      throw invalidField('enabled', 'This schedule is disabled. Enable it before running it.');
    const now = this.#queue.clock.now();
    const first = new Calendar(input).firstAfter(now);
    await transact(this.#queue, async (transaction) => {
      const { sql } = transaction;
      await checkClockIsNotBehind(sql);
      if (key && (await sql.selectFrom('schedules').select('id').where('id', '=', id).executeTakeFirst())) return;
      const before = existingId === null ? null : await loadScheduleRow(sql, user, 'manage', id);
      if (before) checkScheduleChange(input, settingsOf(before));
      const ownerId = resolveOwner(user, 'manage', team, before);
      await checkNameIsFree(sql, 'schedules', ownerId, name, id);
      if (!destination) await checkHasHome(sql, ownerId, 'destination');
      const [idOf, old] = [await idsByName(sql, 'connections', ownerId), before && settingsOf(before)];
      if (settings.keepLast) await checkIsOnServer(sql, idOf(destination, 'destination'));
      await checkMayRemove(sql, ownerId, idOf(from, 'from'), settings);
      if (settings.keepLast)
        await checkMayRemove(sql, ownerId, idOf(destination, 'destination'), { afterFetch: 'delete' });
      const differs = (fields: Field[]): boolean =>
        fields.some((field) => String(old?.[field] ?? '') !== String(settings[field] ?? ''));
      const secrets = mergeSecrets(this.#box, input, before);
      if (before && before.owner_id !== ownerId) {
        if (!secrets?.userInfo) await checkNeedsNoSavedLogin(sql, before.owner_id, settings.url);
        await checkNamesUnambiguous(sql, 'connections', [before.owner_id, ownerId], {
          from: [from],
          destination: [destination],
        });
        await moveResource(sql, user, 'schedules', before, ownerId, name);
      }
      const sealed = secrets
        ? { secrets: this.#box.seal(secrets, id), secret_parts: describeSecretParts(secrets) }
        : { secrets: before?.secrets ?? '' };
      // A due time that has already been reached is still run, even if the timing changes.
      const keepsDueTime = input.enabled && before?.due_at && (before.due_at <= now || !differs(TIMING_FIELDS));
      const next = before && !keepsDueTime ? await nextRunAfterChange(sql, before, input, now) : first;
      const hasNewSource = differs(['url', 'from', 'fromFolder', 'follow']);
      const columns = {
        name,
        settings: JSON.stringify(storedScheduleSchema.parse(settings)),
        ...sealed,
        source_id: idOf(from, 'from'),
        destination_id: idOf(destination, 'destination'),
        revision: (before?.revision ?? 0) + 1,
        list_starts: 0,
        ...(hasNewSource && { acceptable_problem: null }),
        ...((hasNewSource || !isDeepStrictEqual(old?.firstRun, settings.firstRun)) && { choice_applied_at: null }),
        timed_at: Math.max(before?.timed_at ?? 0, now),
        ...(!keepsDueTime && { due_at: input.enabled ? next : null }),
      };
      await sql
        .insertInto('schedules')
        .values({ id, owner_id: ownerId, ...columns })
        .onConflict((conflict) => conflict.column('id').doUpdateSet(columns))
        .execute();
      if (runNow) await sql.insertInto('runs').values(newRun(id, now)).execute();
      const saved = await loadScheduleRow(sql, user, 'see', id);
      if (!before) return audit(sql, user, 'schedule.added', saved, from ?? siteOf(settings.url));
      const oldSecrets = this.#box.open(before.secrets, id, linkSecretsSchema);
      const isRedirected = before.source_id !== saved.source_id || before.destination_id !== saved.destination_id;
      const isHomeMoved = before.owner_id !== ownerId && !destination;
      if (
        differs(REQUEST_FIELDS) ||
        isRedirected ||
        isHomeMoved ||
        JSON.stringify(secrets) !== JSON.stringify(oldSecrets)
      )
        await markRunsOutdated(transaction, id, 'changed');
      if (!input.alertIfNothing)
        await sql
          .deleteFrom('schedule_failures')
          .where('schedule_id', '=', id)
          .where('state', '=', 'nothing')
          .execute();
      const detail = describeChanges(
        { ...old, ...oldSecrets },
        { ...settingsOf(saved), ...secrets, ...(isRedirected && { from, destination }) },
        AUDITED_FIELDS,
      );
      if (detail) await audit(sql, user, 'schedule.changed', saved, detail);
      if (old?.enabled && !input.enabled) await markRunsOutdated(transaction, id, 'withdrawn');
    });
    return this.withId(user, id);
  }

  async setEnabled(user: Actor, id: string, enabled: boolean): Promise<Schedule> {
    await transact(this.#queue, async (transaction) => {
      const { sql, now } = transaction;
      await checkClockIsNotBehind(sql);
      const row = await loadScheduleRow(sql, user, 'operate', id);
      if (settingsOf(row).enabled === enabled) return;
      await sql
        .updateTable('schedules')
        .set({
          settings: JSON.stringify({ ...fromJson(row.settings, storedScheduleSchema), enabled }),
          due_at: enabled ? await nextRunAfterChange(sql, row, { ...settingsOf(row), enabled }, now) : null,
          revision: row.revision + 1,
          timed_at: Math.max(row.timed_at, now),
        })
        .where('id', '=', id)
        .execute();
      if (!enabled) await markRunsOutdated(transaction, id, 'withdrawn');
      await audit(sql, user, enabled ? 'schedule.resumed' : 'schedule.paused', row);
    });
    return this.withId(user, id);
  }

  remove(user: Actor, id: string): Promise<void> {
    return transact(this.#queue, async (transaction) => {
      await audit(
        transaction.sql,
        user,
        'schedule.removed',
        await loadScheduleRow(transaction.sql, user, 'manage', id),
      );
      await markRunsOutdated(transaction, id, 'withdrawn');
      for (const table of ['outage_channels', 'fallback_channels'] as const)
        await transaction.sql.deleteFrom(table).where('subject_id', '=', id).execute();
      await deleteInBatches(transaction.sql, 'schedule', id);
    });
  }

  /** Accepts an incomplete listing, or a followed link's different document. A repeated call changes nothing. */
  async acceptChange(user: Actor, id: string): Promise<Schedule> {
    await transact(this.#queue, async (transaction) => {
      const { sql } = transaction;
      await checkClockIsNotBehind(sql);
      const row = await loadScheduleRow(sql, user, 'manage', id);
      const accepted = await acceptListingChange(transaction, row);
      if (accepted) await audit(sql, user, 'schedule.changed', row, `accepted ${accepted}`);
    });
    return this.withId(user, id);
  }

  /** When previewing an edit, `id` is the id of the schedule that these settings would replace. */
  async preview(user: Actor, settings: ScheduleSettings, id = ''): Promise<SchedulePreview> {
    const { read } = this.#queue.database;
    const before = id ? await loadScheduleRow(read, user, 'see', id) : null;
    checkScheduleChange(settings, before && settingsOf(before));
    const ownerId = resolveOwner(user, 'see', settings.team, before);
    const source_id = (await idsByName(read, 'connections', ownerId))(settings.from, 'from');
    const calendar = new Calendar(settings);
    const times = calendar.between(
      calendar.firstAfter(this.#queue.clock.now()) - 1,
      Number.POSITIVE_INFINITY,
      PREVIEWED_RUNS,
    );
    return {
      items: times.map((time) => new Occurrence(settings, time, calendar).plan(null)),
      warning: await new SharedSources(read, user).warningFor({ id, source_id }, settings),
    };
  }

  async runs(user: Actor, id: string): Promise<ListedRun[]> {
    const { read } = this.#queue.database;
    await loadScheduleRow(read, user, 'see', id);
    const runs: ListedRun[] = [];
    for (const run of await presentRuns(read, id, MAX_RUNS_LISTED)) runs.push(await withTransfers(read, user, id, run));
    return runs;
  }

  async backfill(user: Actor, id: string, request: BackfillRequest): Promise<PlannedRun[]> {
    return backfill(this.#queue, user, await loadScheduleRow(this.#queue.database.read, user, 'operate', id), request);
  }
}
