import { createHash, randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  checkScheduleChange,
  invalidField,
  type PlannedRun,
  type Run,
  type Schedule,
  type SchedulePreview,
  type ScheduleSettings,
} from '@towline/shared';
import { type Action, type Actor, ownerNamed, permitted, visibleTo } from '../../access/can.ts';
import { linkSecretsSchema } from '../../core/job.ts';
import { audit, changesBetween } from '../../db/audit.ts';
import { checkClockIsNotBehind } from '../../db/clock-mark.ts';
import type { Sql } from '../../db/database.ts';
import { deleteInSteps } from '../../db/delete-in-steps.ts';
import { fromJson } from '../../db/json.ts';
import { checkHasHome, checkNameIsFree, checkNamesMeanTheSame, idsByName } from '../../db/named.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { storedScheduleSchema } from '../../db/stored-settings.ts';
import { checkMayRemove } from '../../db/usable.ts';
import { pace } from '../../lib/time-slice.ts';
import { openSettingsOf } from '../../locations/connections/connection-store.ts';
import { move } from '../../queue/moves.ts';
import { markOutdated } from '../../queue/orders.ts';
import { alertAtNextFailure } from '../../queue/schedule-outage.ts';
import { type QueueContext, type Transaction, transact } from '../../queue/transaction.ts';
import { Calendar } from '../calendar.ts';
import { accept } from './acceptance.ts';
import { type BackfillRequest, backfill, newRun } from './backfill.ts';
import { nextRunAfterChange } from './moved-time.ts';
import { Occurrence } from './occurrence.ts';
import { checkNeedsNoSavedLogin, partsOf, secretsFor, siteOf } from './schedule-secrets.ts';
import { presentRuns, presentSchedule } from './schedule-view.ts';
import { SharedSources } from './shared-source.ts';
import { LOGIN, type NamedSchedule, selectSchedules, settingsOf } from './stored-schedule.ts';

const PREVIEWED_RUNS = 5;
const MAX_RUNS_LISTED = 200;

interface Adding {
  runNow?: boolean | undefined;
  key?: string | null;
}

type Field = keyof ScheduleSettings;
const TIMING: Field[] = ['cron', 'timezone', 'businessDaysOnly', 'holidays'];
/** With its secrets and its connections, these decide what a run's transfers do. */
const ORDER: Field[] = [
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

/** The audit trail shows their values. A link may hold a key. */
const AUDITED: Field[] = [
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

async function rowWithId(sql: Sql, user: Actor, action: Action, id: string): Promise<NamedSchedule> {
  return permitted(user, action, await selectSchedules(sql).where('id', '=', id).executeTakeFirst(), 'schedule');
}

async function checkIsOnServer(sql: Sql, connectionId: string | null): Promise<void> {
  const row = await sql.selectFrom('connections').selectAll().where('id', '=', connectionId).executeTakeFirst();
  if (row && openSettingsOf(row).type !== 'folder')
    throw invalidField('keepLast', 'Towline deletes old files only on this server, not on another.');
}

/** Its open runs begin again with what is set now, or with `withdrawn` they end. */
export async function outdateRuns(
  transaction: Transaction,
  id: string,
  because: 'changed' | 'withdrawn',
): Promise<void> {
  const { sql } = transaction;
  const unfinished = sql
    .selectFrom('run_files')
    .select('transfer_id')
    .where('schedule_id', '=', id)
    .where('status', 'not in', ['done', 'unchanged'])
    .where('transfer_id', '!=', '');
  await markOutdated(transaction, unfinished, because);
  await alertAtNextFailure(sql, id);
  const ending = { state: 'cancelled', look_at: null, note: 'The schedule was disabled.' } as const;
  await sql
    .updateTable('runs')
    .set({ sightings: null, ...(because === 'changed' ? { state: 'waiting', look_at: 0, note: null } : ending) })
    .where('schedule_id', '=', id)
    .where('state', 'in', ['waiting', 'fetching'])
    .execute();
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
      await pace();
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
      await rowWithId(read, user, 'see', id),
      new SharedSources(read, user),
    );
  }

  /** With no id, it is added: once for each idempotency key. */
  async save(
    user: Actor,
    knownId: string | null,
    given: ScheduleSettings,
    { runNow = false, key = null }: Adding = {},
  ): Promise<Schedule> {
    const id = knownId ?? (key ? createHash('sha256').update(`${user.id} ${key}`).digest('hex') : randomUUID());
    const settings = { ...given, url: given.url?.replace(LOGIN, '$1$3') };
    const { name, team, from, destination } = settings;
    if (runNow && !given.enabled) throw invalidField('enabled', 'A disabled schedule cannot be run now.');
    const now = this.#queue.clock.now();
    const first = new Calendar(given).firstAfter(now);
    await transact(this.#queue, async (transaction) => {
      const { sql } = transaction;
      await checkClockIsNotBehind(sql);
      if (key && (await sql.selectFrom('schedules').select('id').where('id', '=', id).executeTakeFirst())) return;
      const before = knownId === null ? null : await rowWithId(sql, user, 'manage', id);
      if (before) checkScheduleChange(given, settingsOf(before));
      const ownerId = ownerNamed(user, 'manage', team, before);
      await checkNameIsFree(sql, 'schedules', ownerId, name, id);
      if (!destination) await checkHasHome(sql, ownerId, 'destination');
      const [idOf, old] = [await idsByName(sql, 'connections', ownerId), before && settingsOf(before)];
      if (settings.keepLast) await checkIsOnServer(sql, idOf(destination, 'destination'));
      await checkMayRemove(sql, ownerId, idOf(from, 'from'), settings);
      if (settings.keepLast)
        await checkMayRemove(sql, ownerId, idOf(destination, 'destination'), { afterFetch: 'delete' });
      const differs = (fields: Field[]): boolean =>
        fields.some((field) => String(old?.[field] ?? '') !== String(settings[field] ?? ''));
      const secrets = secretsFor(this.#box, given, before);
      if (before && before.owner_id !== ownerId) {
        if (!secrets?.userInfo) await checkNeedsNoSavedLogin(sql, before.owner_id, settings.url);
        await checkNamesMeanTheSame(sql, 'connections', [before.owner_id, ownerId], {
          from: [from],
          destination: [destination],
        });
        await move(sql, user, 'schedules', before, ownerId, name);
      }
      const sealed = secrets
        ? { secrets: this.#box.seal(secrets, id), secret_parts: partsOf(secrets) }
        : { secrets: before?.secrets ?? '' };
      // A time that has come is run, whatever becomes of the timing.
      const keepsDueTime = given.enabled && before?.due_at && (before.due_at <= now || !differs(TIMING));
      const next = before && !keepsDueTime ? await nextRunAfterChange(sql, before, given, now) : first;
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
        ...(!keepsDueTime && { due_at: given.enabled ? next : null }),
      };
      await sql
        .insertInto('schedules')
        .values({ id, owner_id: ownerId, ...columns })
        .onConflict((conflict) => conflict.column('id').doUpdateSet(columns))
        .execute();
      if (runNow) await sql.insertInto('runs').values(newRun(id, now)).execute();
      const saved = await rowWithId(sql, user, 'see', id);
      if (!before) return audit(sql, user, 'schedule.added', saved, from ?? siteOf(settings.url));
      const oldSecrets = this.#box.open(before.secrets, id, linkSecretsSchema);
      const isRedirected = before.source_id !== saved.source_id || before.destination_id !== saved.destination_id;
      const isHomeMoved = before.owner_id !== ownerId && !destination;
      if (differs(ORDER) || isRedirected || isHomeMoved || JSON.stringify(secrets) !== JSON.stringify(oldSecrets))
        await outdateRuns(transaction, id, 'changed');
      if (!given.alertIfNothing)
        await sql
          .deleteFrom('schedule_failures')
          .where('schedule_id', '=', id)
          .where('state', '=', 'nothing')
          .execute();
      const detail = changesBetween(
        { ...old, ...oldSecrets },
        { ...settingsOf(saved), ...secrets, ...(isRedirected && { from, destination }) },
        AUDITED,
      );
      if (detail) await audit(sql, user, 'schedule.changed', saved, detail);
      if (old?.enabled && !given.enabled) await outdateRuns(transaction, id, 'withdrawn');
    });
    return this.withId(user, id);
  }

  async setEnabled(user: Actor, id: string, enabled: boolean): Promise<Schedule> {
    await transact(this.#queue, async (transaction) => {
      const { sql, now } = transaction;
      await checkClockIsNotBehind(sql);
      const row = await rowWithId(sql, user, 'operate', id);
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
      if (!enabled) await outdateRuns(transaction, id, 'withdrawn');
      await audit(sql, user, enabled ? 'schedule.resumed' : 'schedule.paused', row);
    });
    return this.withId(user, id);
  }

  remove(user: Actor, id: string): Promise<void> {
    return transact(this.#queue, async (transaction) => {
      await audit(transaction.sql, user, 'schedule.removed', await rowWithId(transaction.sql, user, 'manage', id));
      await outdateRuns(transaction, id, 'withdrawn');
      for (const table of ['outage_channels', 'fallback_channels'] as const)
        await transaction.sql.deleteFrom(table).where('subject_id', '=', id).execute();
      await deleteInSteps(transaction.sql, 'schedule', id);
    });
  }

  /** Accepts an incomplete listing, or a followed link's different document. A repeated call changes nothing. */
  async acceptChange(user: Actor, id: string): Promise<Schedule> {
    await transact(this.#queue, async (transaction) => {
      const { sql } = transaction;
      await checkClockIsNotBehind(sql);
      const row = await rowWithId(sql, user, 'manage', id);
      const accepted = await accept(transaction, row);
      if (accepted) await audit(sql, user, 'schedule.changed', row, `accepted ${accepted}`);
    });
    return this.withId(user, id);
  }

  /** `id` is that of the schedule which these settings would replace. */
  async preview(user: Actor, settings: ScheduleSettings, id = ''): Promise<SchedulePreview> {
    const { read } = this.#queue.database;
    const before = id ? await rowWithId(read, user, 'see', id) : null;
    checkScheduleChange(settings, before && settingsOf(before));
    const ownerId = ownerNamed(user, 'see', settings.team, before);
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

  async runs(user: Actor, id: string): Promise<Run[]> {
    await rowWithId(this.#queue.database.read, user, 'see', id);
    return presentRuns(this.#queue.database.read, id, MAX_RUNS_LISTED);
  }

  async backfill(user: Actor, id: string, request: BackfillRequest): Promise<PlannedRun[]> {
    return backfill(this.#queue, user, await rowWithId(this.#queue.database.read, user, 'operate', id), request);
  }
}
