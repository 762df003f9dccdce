import { setMaxListeners } from 'node:events';
import { type RawBuilder, sql as raw } from 'kysely';
import { backoff } from '../core/backoff.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../core/clock.ts';
import { SideTasks } from '../core/side-tasks.ts';
import type { TransferError } from '../core/transfer-error.ts';
import { patient } from '../db/patient.ts';
import type { AlertRow, ChannelRow } from '../db/watch-schema.ts';
import type { QueueContext } from '../queue/context.ts';
import type { Channels } from './channels.ts';
import { RecipientsRefused } from './email-channel.ts';
import { fold, isBurst } from './message.ts';

/** An alert waits this long for others of its burst. */
const GATHER_MS = 700;
/** While news of transfers keeps coming, the pause between its messages doubles from the one to the other. */
const PAUSE_MS = { first: 5 * SECOND, longest: 5 * MINUTE };
/** After the usual retries, a channel that is down is tried this often, for this long. */
const LATE_RETRY = { everyMs: HOUR, forMs: 3 * DAY };
const MOST_IN_A_MESSAGE = 10_000;
/** A message that is on its way at a shutdown gets this long, since one that is cut off must be sent again. */
const LAST_MESSAGE_MS = 3 * SECOND;

type Alerts = [AlertRow, ...AlertRow[]];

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
    const { database, clock } = this.#queue;
    const due = await database.read
      .selectFrom('channels')
      .selectAll()
      .where('due_at', '<=', clock.now())
      .where('id', 'in', (query) => query.selectFrom('outbox').select('channel_id'))
      .execute();
    for (const channel of due) this.tasks.start(channel.id, () => this.#sendNext(channel));
    this.tasks.check(due.map(({ id }) => id));
  }

  /** In order, so that word of a recovery never overtakes the alarm. */
  async #sendNext(channel: ChannelRow): Promise<void> {
    const { database, clock } = this.#queue;
    const isPaused = (alert: AlertRow): boolean =>
      clock.now() < (this.#pauses.get(channel.id + alert.type)?.until ?? 0);
    const waiting = await database.read
      .selectFrom('outbox')
      .innerJoin('alerts', 'alerts.id', 'outbox.alert_id')
      .selectAll('alerts')
      .select('sending')
      .where('channel_id', '=', channel.id)
      .orderBy('seq')
      .limit(MOST_IN_A_MESSAGE)
      .execute();
    // A message that a crash interrupted goes again as it was, so that its id tells the receiver that it is the same.
    const interrupted = waiting.filter(({ sending }) => sending);
    const first = interrupted[0] ?? waiting.find((alert) => !isPaused(alert));
    if (!first || clock.now() - first.at < GATHER_MS || this.#closing.aborted) return;
    const alike = waiting.filter(({ type }) => type === first.type);
    const next = isBurst(first.type, alike.length) ? alike : [first];
    const alerts = (interrupted.length > 0 ? interrupted : next) as AlertRow[] as Alerts;
    await database.write((sql) =>
      sql.updateTable('outbox').set({ sending: 1 }).where(rowsOf(channel, alerts)).execute(),
    );
    const error = await this.#channels.send(channel, fold(alerts), this.#givingUp.signal);
    await this.#record(channel, alerts, error);
    if (error) return;
    if (first.type.startsWith('transfer.')) this.#pause(channel.id + first.type);
    await this.#sendNext({ ...channel, tries: 0 });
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
    const isHopeless = (delayMs === undefined && error?.kind === 'permanent') || now - alerts[0].at > LATE_RETRY.forMs;
    const isOver = !error || error instanceof RecipientsRefused || isHopeless;
    const wait = isOver
      ? { tries: 0 }
      : {
          tries: channel.tries + 1,
          due_at: now + backoff(delayMs ?? LATE_RETRY.everyMs, error.details.retryAfterMs ?? 0, Math.random()),
        };
    await patient(database, clock, this.#givingUp.signal).write(async (sql) => {
      await sql
        .updateTable('channels')
        .set({ ...wait, failing: error?.message ?? null, ...(!error && { last_sent_at: now }) })
        .where('id', '=', channel.id)
        .execute();
      if (isOver) await sql.deleteFrom('outbox').where(rowsOf(channel, alerts)).execute();
      else await sql.updateTable('outbox').set({ sending: 0 }).where(rowsOf(channel, alerts)).execute();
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
