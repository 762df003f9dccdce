import { setMaxListeners } from 'node:events';
import { type RawBuilder, sql as raw } from 'kysely';
import type { TransferError } from '../../core/transfer-error.ts';
import { withRetry } from '../../db/database.ts';
import type { AlertRow, ChannelRow } from '../../db/watch-schema.ts';
import { backoff } from '../../lib/backoff.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../lib/clock.ts';
import { SideTasks } from '../../lib/side-tasks.ts';
import type { QueueContext } from '../../queue/transaction.ts';
import { type Channels, releaseChannel } from './channels.ts';
import { RecipientsRefused } from './email-channel.ts';
import { queueLateAlarms } from './late-alarms.ts';
import { fold, isBurst } from './message.ts';

/** An alert waits this long for others of its burst. */
const GATHER_MS = 700;
/** While alerts about transfers keep coming, the pause between its messages doubles from the one to the other. */
const PAUSE_MS = { first: 5 * SECOND, longest: 5 * MINUTE };
/** After the usual retries, a message is tried this often, for this long. Downtime or a wrong clock uses up no tries. */
const LATE_RETRY = { everyMs: HOUR, forMs: 3 * DAY, minTries: 24 };
const MAX_IN_A_MESSAGE = 10_000;
const FILES_BETWEEN_ALARMS = 50;
/** A message that is on its way at a shutdown gets this long, since one that is cut off must be sent again. */
const LAST_MESSAGE_MS = 3 * SECOND;

type Waiting = AlertRow & { sending: number; tries: number; due_at: number };
type Alerts = [Waiting, ...Waiting[]];

function rowsOf(channel: ChannelRow, alerts: Alerts): RawBuilder<boolean> {
  return raw`channel_id = ${channel.id} and alert_id in (${raw.join(alerts.map(({ id }) => id))})`;
}

/** Sends what alerts have left in the outbox. A row goes only after its message has, so a crash can repeat one but never lose it. */
export class Outbox {
  readonly #queue: QueueContext;
  readonly #channels: Channels;
  readonly #delaysMs: readonly number[];
  readonly #closing: AbortSignal;
  readonly #givingUp = new AbortController();
  readonly tasks: SideTasks;
  /** By channel and type. */
  readonly #pauses = new Map<string, { until: number; ms: number }>();

  constructor(queue: QueueContext, channels: Channels, delaysMs: readonly number[], closing: AbortSignal) {
    this.#queue = queue;
    this.#channels = channels;
    this.#delaysMs = delaysMs;
    this.#closing = closing;
    setMaxListeners(0, this.#givingUp.signal);
    closing.addEventListener('abort', () => setTimeout(() => this.#givingUp.abort(), LAST_MESSAGE_MS).unref());
    this.tasks = new SideTasks(queue.log, closing);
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
    this.tasks.check(due.map(({ id }) => id));
  }

  async #nextMessages(channel: ChannelRow): Promise<Alerts[]> {
    const { database, clock } = this.#queue;
    const now = clock.now();
    const all = database.read
      .selectFrom('outbox')
      .innerJoin('alerts', 'alerts.id', 'outbox.alert_id')
      .selectAll('alerts')
      .select(['sending', 'tries', 'due_at'])
      .where('channel_id', '=', channel.id)
      .orderBy((row) => row('due_at', '>', now))
      .orderBy('seq');
    const waiting = await all.where('type', '!=', 'file.saved').limit(MAX_IN_A_MESSAGE).execute();
    const [first, ...rest] = this.#choose(channel, waiting, now);
    if (first) return [[first, ...rest]];
    // No alarm waits long behind these, however many they are.
    const files = await all
      .where('type', '=', 'file.saved')
      .where('due_at', '<=', now)
      .limit(FILES_BETWEEN_ALARMS)
      .execute();
    return files.map((file) => [file]);
  }

  /** In order for each subject, so that word of a recovery never overtakes its alarm. */
  #choose(channel: ChannelRow, waiting: Waiting[], now: number): Waiting[] {
    // A message that a crash interrupted goes again as it was, so that its id tells the receiver that it is the same.
    const interrupted = waiting.filter(({ sending }) => sending);
    if (interrupted.length > 0) return interrupted;

    const message: Waiting[] = [];
    const heldUp = new Set<string>();
    for (const alert of waiting.sort((a, b) => a.seq - b.seq)) {
      const { until = 0, ms = 0 } = this.#pauses.get(channel.id + alert.type) ?? {};
      const subject = alert.subject_id ?? `${alert.type} ${alert.subject}`;
      const isHeldUp = alert.due_at > now || heldUp.has(subject) || (now < until && now >= until - ms);
      if (isHeldUp || alert.type !== (message[0] ?? alert).type) heldUp.add(subject);
      else message.push(alert);
    }
    const [first] = message;
    if (!first || Math.abs(now - first.at) < GATHER_MS) return [];
    return isBurst(first.type, message.length) ? message : [first];
  }

  async #sendNext(channelId: string): Promise<void> {
    const { database } = this.#queue;
    const read = (): Promise<ChannelRow | undefined> =>
      database.read.selectFrom('channels').selectAll().where('id', '=', channelId).executeTakeFirst();
    for (let messages: Alerts[] = []; ; ) {
      const channel = await read();
      if (channel && messages.length === 0) messages = await this.#nextMessages(channel);
      const alerts = messages.shift();
      if (!channel || !alerts || this.#closing.aborted) return;
      await database.write((sql) =>
        sql.updateTable('outbox').set({ sending: 1 }).where(rowsOf(channel, alerts)).execute(),
      );
      const error = await this.#channels.send(channel, fold(alerts), this.#givingUp.signal);
      await this.#record(channel, alerts, error);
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

  async #record(channel: ChannelRow, alerts: Alerts, error: TransferError | null): Promise<void> {
    const { database, clock, log } = this.#queue;
    const now = clock.now();
    const delayMs = this.#delaysMs[channel.tries];
    const isHopeless = now - alerts[0].at > LATE_RETRY.forMs && alerts[0].tries >= LATE_RETRY.minTries;
    const nextTryAt = now + backoff(delayMs ?? LATE_RETRY.everyMs, error?.details.retryAfterMs ?? 0, Math.random());
    // A refusal may be of this message alone, so it then stands aside for the next.
    const isOfOneFile = alerts[0].type === 'file.saved' && error?.details.httpStatus !== undefined;
    const standsAside = delayMs === undefined && (error?.kind === 'permanent' || isOfOneFile);
    await withRetry(database, clock, this.#givingUp.signal).write(async (sql) => {
      const outbox = sql
        .updateTable('outbox')
        .set({ sending: 0, tries: raw`tries + 1` })
        .where(rowsOf(channel, alerts));
      const own = sql.updateTable('channels').where('id', '=', channel.id);
      if (!error || error instanceof RecipientsRefused) {
        await sql.deleteFrom('outbox').where(rowsOf(channel, alerts)).execute();
        // The page does not list it, so it goes with its last message.
        if (alerts[0].type === 'file.saved')
          await sql
            .deleteFrom('alerts')
            .where('id', '=', alerts[0].id)
            .where('id', 'not in', sql.selectFrom('outbox').select('alert_id').where('alert_id', '=', alerts[0].id))
            .execute();
        if (channel.tries > 0) await releaseChannel(sql, channel.id);
        await own.set({ failing: error?.message ?? null, ...(!error && { last_sent_at: now }) }).execute();
        return;
      }
      const failing = own.set({
        failing: error.message,
        tries: channel.tries + 1,
        due_at: standsAside ? 0 : nextTryAt,
      });
      // If its address has been changed meanwhile, the new one is tried at once.
      const isSame =
        (await failing.where('secrets', '=', channel.secrets).executeTakeFirstOrThrow()).numUpdatedRows > 0;
      await outbox.set({ due_at: isSame && standsAside ? nextTryAt : 0 }).execute();
      const expired = alerts.flatMap(({ id, at }) => (isSame && isHopeless && now - at > LATE_RETRY.forMs ? id : []));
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
