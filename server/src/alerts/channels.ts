import { randomUUID } from 'node:crypto';
import {
  ALERTS_ROUTE,
  type Channel,
  type ChannelChanges,
  type ChannelSettings,
  channelSettingsSchema,
  invalidField,
  PROBLEM_ALERT_TYPES,
} from '@towline/shared';
import { type Action, type Actor, requirePermission, resolveOwner, teamOf, visibleTo } from '../accounts/can.ts';
import { audit, describeChanges } from '../db/audit.ts';
import type { Database, Sql } from '../db/database.ts';
import { fromJson, storageSchemaOf } from '../db/json.ts';
import { checkNameIsFree } from '../db/resource-names.ts';
import type { SecretBox } from '../db/secret-box.ts';
import type { ChannelRow } from '../db/watch-schema.ts';
import { withDeadline } from '../lib/abort.ts';
import { type Clock, isoTime, SECOND } from '../lib/clock.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { TransferError, tooSlow } from '../model/transfer-error.ts';
import type { Dialer } from '../net/dialer.ts';
import type { HttpClient } from '../net/http-client.ts';
import { type Confirmations, moveChannel, removeChannel } from './channel-removal.ts';
import { applyChannelChanges, displayAddressOf, hasAddressChanged, mailSettingsOf } from './channel-settings.ts';
import { sendEmail } from './email-channel.ts';
import { postMessage } from './http-channels.ts';
import type { Message } from './message.ts';
import { refreshDoneSubscription } from './raising/raise-alert.ts';
import { eventsSchema } from './raising/recipients.ts';

const SEND_TIMEOUT_MS = 30 * SECOND;
const UNREADABLE_SETTINGS_MESSAGE =
  "The channel's settings cannot be read, because the server's secret key has changed. Enter the channel's address again.";

const storedChannelSchema = storageSchemaOf(channelSettingsSchema);

async function loadChannelRow(sql: Sql, user: Actor, action: Action, id: string): Promise<ChannelRow> {
  const row = await sql.selectFrom('channels').selectAll().where('id', '=', id).executeTakeFirst();
  return requirePermission(user, action, row, 'channel');
}

async function countWaiting(sql: Sql, id: string): Promise<number> {
  const rows = sql.selectFrom('outbox').where('channel_id', '=', id);
  return (await rows.select(({ fn }) => fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
}

/**
 * Clears the channel's failure and makes its waiting messages due now. Call this when the channel works again, or may
 * work again.
 */
export async function resetChannelRetries(sql: Sql, id: string): Promise<void> {
  await sql.updateTable('channels').set({ failing: null, tries: 0, due_at: 0 }).where('id', '=', id).execute();
  await sql.updateTable('outbox').set({ due_at: 0 }).where('channel_id', '=', id).where('due_at', '>', 0).execute();
}

function checkEvents(type: ChannelSettings['type'], events: string[]): void {
  if (type !== 'webhook' && events.includes('file.saved'))
    throw invalidField('events', 'Only a webhook can receive an event for each saved file. Use transfer.done instead.');
}

/** Manages the channels through which users and teams are notified, and sends messages to them. */
export class Channels {
  readonly #database: Database;
  readonly #box: SecretBox;
  readonly #network: { http: HttpClient; dialer: Dialer };
  readonly #clock: Clock;
  readonly #publicUrl: URL | undefined;

  constructor(
    database: Database,
    box: SecretBox,
    network: { http: HttpClient; dialer: Dialer },
    clock: Clock,
    publicUrl: URL | undefined,
  ) {
    this.#database = database;
    this.#box = box;
    this.#network = network;
    this.#clock = clock;
    this.#publicUrl = publicUrl;
  }

  async all(user: Actor): Promise<Channel[]> {
    const query = this.#database.read.selectFrom('channels').selectAll().where(visibleTo(user));
    const channels: Channel[] = [];
    for (const row of await query.orderBy('name').execute()) {
      await yieldIfBusy();
      channels.push(await this.#present(user, row));
    }
    return channels;
  }

  async withId(user: Actor, id: string): Promise<Channel> {
    return this.#present(user, await loadChannelRow(this.#database.read, user, 'see', id));
  }

  async add(user: Actor, settings: ChannelSettings): Promise<Channel> {
    const { name, type, events = [...PROBLEM_ALERT_TYPES, ...(type === 'email' ? ['summary.daily'] : [])] } = settings;
    checkEvents(type, events);
    const id = randomUUID();
    const owner_id = resolveOwner(user, 'manage', settings.team);
    const values = { id, owner_id, name, events: JSON.stringify(events), ...this.#addressColumns(id, settings) };
    await this.#database.write(async (sql) => {
      await checkNameIsFree(sql, 'channels', owner_id, name, id);
      await sql.insertInto('channels').values(values).execute();
      await refreshDoneSubscription(sql, owner_id);
      await audit(sql, user, 'channel.added', values, `${type} ${values.target}`);
    });
    return this.withId(user, id);
  }

  /**
   * If the address changes, waiting messages are sent to the new address immediately. An inherited channel becomes an
   * ordinary channel when it is given events or another address.
   */
  async change(
    user: Actor,
    id: string,
    { team, ...changes }: ChannelChanges,
    confirmations: Confirmations,
  ): Promise<Channel> {
    await this.#database.write(async (sql) => {
      const row = await loadChannelRow(sql, user, 'manage', id);
      const { name = row.name, events, ...address } = changes;
      const ownerId = resolveOwner(user, 'manage', team, row);
      await checkNameIsFree(sql, 'channels', ownerId, name, id);
      checkEvents(address.type ?? row.type, events ?? fromJson(row.events, eventsSchema));
      if (ownerId !== row.owner_id) await moveChannel(sql, user, row, { ownerId, name }, confirmations);
      const before = this.#box.open(row.secrets, id, storedChannelSchema);
      const settings = Object.keys(address).length > 0 ? applyChannelChanges(before, row, changes) : null;
      const hasNewAddress = settings !== null && hasAddressChanged(before, settings);
      const saved = await sql
        .updateTable('channels')
        .set({
          name,
          events: events ? JSON.stringify(events) : row.events,
          inherited: hasNewAddress || events?.length ? 0 : row.inherited,
          ...(settings && this.#addressColumns(id, settings)),
        })
        .where('id', '=', id)
        .returningAll()
        .executeTakeFirstOrThrow();
      if (settings) await resetChannelRetries(sql, id);
      await refreshDoneSubscription(sql, ownerId);
      const auditedFields = ({ name, target, events }: ChannelRow): object => ({ name, target, events });
      const detail = describeChanges(
        { ...before, ...auditedFields(row) },
        { ...(settings ?? before), ...auditedFields(saved) },
        ['name', 'target'],
      );
      if (detail) await audit(sql, user, 'channel.changed', saved, detail);
    });
    return this.withId(user, id);
  }

  remove(user: Actor, id: string, confirmations: Confirmations): Promise<void> {
    return this.#database.write(async (sql) => {
      const row = await loadChannelRow(sql, user, 'manage', id);
      await removeChannel(sql, user, row, confirmations);
      await refreshDoneSubscription(sql, row.owner_id);
      await audit(sql, user, 'channel.removed', row);
    });
  }

  /** Sends a message with a link to the page at `route`. Resolves to the error, or to null on success. */
  async send(row: ChannelRow, content: Message, route: string, stop: AbortSignal): Promise<TransferError | null> {
    const channel = this.#box.open(row.secrets, row.id, storedChannelSchema);
    if (!channel) return new TransferError('permanent', 'internal', UNREADABLE_SETTINGS_MESSAGE);
    const { http, dialer } = this.#network;
    const message = { ...content, ...(this.#publicUrl && { url: new URL(`#/${route}`, this.#publicUrl).href }) };
    try {
      await withDeadline(stop, SEND_TIMEOUT_MS, tooSlow, (signal) =>
        channel.type === 'email'
          ? sendEmail(dialer, channel, message, signal)
          : postMessage(http, channel, message, this.#clock.now(), signal),
      );
      return null;
    } catch (error) {
      if (error instanceof TransferError) return error;
      throw error;
    }
  }

  /** Sends a test message. If that succeeds, the channel's waiting messages become due immediately. */
  async test(user: Actor, id: string, signal: AbortSignal): Promise<{ ok: boolean; message: string }> {
    const row = await loadChannelRow(this.#database.read, user, 'operate', id);
    const message = {
      id: randomUUID(),
      type: 'test',
      title: 'Towline test message',
      body: `The channel "${row.name}" works.`,
      at: this.#clock.now(),
      count: 1,
    } as const;
    const error = await this.send(row, message, ALERTS_ROUTE, signal);
    await this.#database.write(async (sql) => {
      if (error) await sql.updateTable('channels').set({ failing: error.message }).where('id', '=', id).execute();
      else await resetChannelRetries(sql, id);
    });
    return { ok: !error, message: error?.message ?? 'The test message was sent.' };
  }

  #addressColumns(
    id: string,
    { team: _team, ...settings }: ChannelSettings,
  ): Pick<ChannelRow, 'type' | 'target' | 'secrets'> {
    return { type: settings.type, target: displayAddressOf(settings), secrets: this.#box.seal(settings, id) };
  }

  async #present(user: Actor, row: ChannelRow): Promise<Channel> {
    const { id, name, type, target, events, secrets, failing, last_sent_at } = row;
    const settings = this.#box.open(secrets, id, storedChannelSchema);
    return {
      id,
      name,
      team: teamOf(user, row),
      type,
      target,
      mail: mailSettingsOf(settings),
      events: fromJson(events, eventsSchema),
      inherited: row.inherited === 1,
      failing: settings ? failing : UNREADABLE_SETTINGS_MESSAGE,
      waiting: await countWaiting(this.#database.read, id),
      lastSentAt: isoTime(last_sent_at),
    };
  }
}
