import { setMaxListeners } from 'node:events';
import { type RawBuilder, sql as raw } from 'kysely';
import { withRetry } from '../db/database.ts';
import type { AlertRow, ChannelRow } from '../db/watch-schema.ts';
import { backoff } from '../lib/backoff.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../lib/clock.ts';
import { SideTasks } from '../lib/side-tasks.ts';
import type { TransferError } from '../model/transfer-error.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { type Channels, resetChannelRetries } from './channels.ts';
import { RecipientsRefusedError } from './email-channel.ts';
import { queueLateAlarms } from './late-alarms.ts';
import { combineAlerts, isBurst, routeOf } from './message.ts';

/** An alert is delayed by this long, so that the rest of a burst can be sent in the same message. */
const BURST_WINDOW_MS = 700;
/** While transfer alerts keep coming, the pause between a channel's messages doubles, from `first` up to `longest`. */
const PAUSE_MS = { first: 5 * SECOND, longest: 5 * MINUTE };
/**
 * After the normal retries, a message is retried every `everyMs`. It is dropped when it is older than `forMs` and has
 * also been tried `minTries` times, so downtime or a wrong clock cannot use up its retries.
 */
const LATE_RETRY = { everyMs: HOUR, forMs: 3 * DAY, minTries: 24 };
const MAX_ALERTS_PER_MESSAGE = 10_000;
const FILES_BETWEEN_ALARMS = 50;
/**
 * At shutdown, a message that is being sent gets this long to finish, because an interrupted message must be sent
 * again.
 */
const SHUTDOWN_GRACE_MS = 3 * SECOND;

type WaitingAlert = AlertRow & { sending: number; tries: number; due_at: number };
type AlertBatch = [WaitingAlert, ...WaitingAlert[]];

function matchesOutboxRows(channel: ChannelRow, alerts: AlertBatch): RawBuilder<boolean> {
  return raw`channel_id = ${channel.id} and alert_id in (${raw.join(alerts.map(({ id }) => id))})`;
}

/**
 * Sends the alerts that are waiting in the outbox. A row is deleted only after its message has been sent, so a crash
 * can repeat a message but never lose one.
 */
export class Outbox {
  readonly #queue: QueueContext;
  readonly #channels: Channels;
  readonly #delaysMs: readonly number[];
  readonly #shutdown: AbortSignal;
  readonly #abortSending = new AbortController();
  readonly tasks: SideTasks;
  /** The current pause between messages, keyed by channel id and alert type. */
  readonly #pauses = new Map<string, { until: number; ms: number }>();

  constructor(queue: QueueContext, channels: Channels, delaysMs: readonly number[], shutdown: AbortSignal) {
    this.#queue = queue;
    this.#channels = channels;
    this.#delaysMs = delaysMs;
    this.#shutdown = shutdown;
    setMaxListeners(0, this.#abortSending.signal);
    shutdown.addEventListener('abort', () => setTimeout(() => this.#abortSending.abort(), SHUTDOWN_GRACE_MS).unref());
    this.tasks = new SideTasks(queue.log, shutdown);
  }

  async round(): Promise<void> {
    await queueLateAlarms(this.#queue);
    const { database, clock } = this.#queue;
    const due = await database.read
      .selectFrom('channels')
      .select('id')
      .where('due_at', '<=', clock.now())
      .where('id', 'in', (query) => query.selectFrom('outbox').select('channel_id').where('due_at', '<=', clock.now()))
      .execute();
    for (const { id } of due) this.tasks.start(id, () => this.#sendNext(id));
    this.tasks.throwIfFailing(due.map(({ id }) => id));
  }

  async #nextMessages(channel: ChannelRow): Promise<AlertBatch[]> {
    const { database, clock } = this.#queue;
    const now = clock.now();
    const outboxQuery = database.read
      .selectFrom('outbox')
      .innerJoin('alerts', 'alerts.id', 'outbox.alert_id')
      .selectAll('alerts')
      .select(['sending', 'tries', 'due_at'])
      .where('channel_id', '=', channel.id)
      .orderBy((row) => row('due_at', '>', now))
      .orderBy('seq');
    const waiting = await outboxQuery.where('type', '!=', 'file.saved').limit(MAX_ALERTS_PER_MESSAGE).execute();
    const [first, ...rest] = this.#selectAlerts(channel, waiting, now);
    if (first) return [[first, ...rest]];
    // File events are sent in limited batches, so an alarm never waits long behind them.
    const files = await outboxQuery
      .where('type', '=', 'file.saved')
      .where('due_at', '<=', now)
      .limit(FILES_BETWEEN_ALARMS)
      .execute();
    return files.map((file) => [file]);
  }

  /**
   * Selects the alerts for the next message. Alerts about the same subject stay in order, so that a recovery is never
   * sent before its alarm.
   */
  #selectAlerts(channel: ChannelRow, waiting: WaitingAlert[], now: number): WaitingAlert[] {
    // A message that was interrupted by a crash is sent again unchanged, so that the receiver can recognize the
    // duplicate by its id.
    const interrupted = waiting.filter(({ sending }) => sending);
    if (interrupted.length > 0) return interrupted;

    const message: WaitingAlert[] = [];
    const blockedSubjects = new Set<string>();
    for (const alert of waiting.sort((a, b) => a.seq - b.seq)) {
      const { until = 0, ms = 0 } = this.#pauses.get(channel.id + alert.type) ?? {};
      const subject = alert.subject_id ?? `${alert.type} ${alert.subject}`;
      const isBlocked = alert.due_at > now || blockedSubjects.has(subject) || (now < until && now >= until - ms);
      if (isBlocked || alert.type !== (message[0] ?? alert).type) blockedSubjects.add(subject);
      else message.push(alert);
    }
    const [first] = message;
    if (!first || Math.abs(now - first.at) < BURST_WINDOW_MS) return [];
    return isBurst(first.type, message.length) ? message : [first];
  }

  async #sendNext(channelId: string): Promise<void> {
    const { database } = this.#queue;
    const read = (): Promise<ChannelRow | undefined> =>
      database.read.selectFrom('channels').selectAll().where('id', '=', channelId).executeTakeFirst();
    for (let messages: AlertBatch[] = []; ; ) {
      const channel = await read();
      if (channel && messages.length === 0) messages = await this.#nextMessages(channel);
      const alerts = messages.shift();
      if (!channel || !alerts || this.#shutdown.aborted) return;
      await database.write((sql) =>
        sql.updateTable('outbox').set({ sending: 1 }).where(matchesOutboxRows(channel, alerts)).execute(),
      );
      const error = await this.#channels.send(
        channel,
        combineAlerts(alerts),
        routeOf(alerts),
        this.#abortSending.signal,
      );
      await this.#recordResult(channel, alerts, error);
      if (error) return;
      if (alerts[0].type.startsWith('transfer.')) this.#pause(channel.id + alerts[0].type);
    }
  }

  #pause(key: string): void {
    const now = this.#queue.clock.now();
    const last = this.#pauses.get(key);
    const ms = last && now < last.until + last.ms ? Math.min(last.ms * 2, PAUSE_MS.longest) : PAUSE_MS.first;
    this.#pauses.set(key, { until: now + ms, ms });
  }

  async #recordResult(channel: ChannelRow, alerts: AlertBatch, error: TransferError | null): Promise<void> {
    const { database, clock, log } = this.#queue;
    const now = clock.now();
    const delayMs = this.#delaysMs[channel.tries];
    const hasExhaustedRetries = now - alerts[0].at > LATE_RETRY.forMs && alerts[0].tries >= LATE_RETRY.minTries;
    const nextTryAt = now + backoff(delayMs ?? LATE_RETRY.everyMs, error?.details.retryAfterMs ?? 0, Math.random());
    // The receiver may have rejected only this message. In that case, after the normal retries, only this message is
    // delayed and the channel continues with the next one.
    const isFileEventRejected = alerts[0].type === 'file.saved' && error?.details.httpStatus !== undefined;
    const defersMessageOnly = delayMs === undefined && (error?.kind === 'permanent' || isFileEventRejected);
    await withRetry(database, clock, this.#abortSending.signal).write(async (sql) => {
      const outbox = sql
        .updateTable('outbox')
        .set({ sending: 0, tries: raw`tries + 1` })
        .where(matchesOutboxRows(channel, alerts));
      const channelUpdate = sql.updateTable('channels').where('id', '=', channel.id);
      if (!error || error instanceof RecipientsRefusedError) {
        await sql.deleteFrom('outbox').where(matchesOutboxRows(channel, alerts)).execute();
        // The page does not list file events, so the alert is deleted when its last message has been sent.
        if (alerts[0].type === 'file.saved')
          await sql
            .deleteFrom('alerts')
            .where('id', '=', alerts[0].id)
            .where('id', 'not in', sql.selectFrom('outbox').select('alert_id').where('alert_id', '=', alerts[0].id))
            .execute();
        if (channel.tries > 0) await resetChannelRetries(sql, channel.id);
        await channelUpdate.set({ failing: error?.message ?? null, ...(!error && { last_sent_at: now }) }).execute();
        return;
      }
      const failing = channelUpdate.set({
        failing: error.message,
        tries: channel.tries + 1,
        due_at: defersMessageOnly ? 0 : nextTryAt,
      });
      // If the channel's address was changed during this attempt, the new address is tried immediately.
      const isChannelUnchanged =
        (await failing.where('secrets', '=', channel.secrets).executeTakeFirstOrThrow()).numUpdatedRows > 0;
      await outbox.set({ due_at: isChannelUnchanged && defersMessageOnly ? nextTryAt : 0 }).execute();
      const expired = alerts.flatMap(({ id, at }) =>
        isChannelUnchanged && hasExhaustedRetries && now - at > LATE_RETRY.forMs ? id : [],
      );
      if (expired.length > 0)
        await sql.deleteFrom('outbox').where('channel_id', '=', channel.id).where('alert_id', 'in', expired).execute();
    });
    const fields = {
      event: error ? 'alert.failed' : 'alert.sent',
      channel: channel.id,
      type: alerts[0].type,
      count: alerts.length,
      reason: error?.message,
    };
    log[error ? 'warn' : 'info'](fields, error ? 'alert not sent' : 'alert sent');
  }
}
