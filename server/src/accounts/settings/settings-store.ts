import { isDeepStrictEqual } from 'node:util';
import { InputError, invalidField, Problem, type ServerSettings, serverSettingsSchema } from '@towline/shared';
import { type Author, audit, describeChanges } from '../../db/audit.ts';
import type { Database, Sql } from '../../db/database.ts';
import { storageSchemaOf } from '../../db/json.ts';
import { type HostRule, readHostRules } from '../../net/address-policy.ts';
import { periodAt } from './speed-limit.ts';

/** The topic on which other nodes are notified of a change. */
export const SETTINGS_CHANGED = 'settings';

const DEFAULTS: ServerSettings = {
  bytesPerSecond: null,
  speedPeriods: [],
  summaryAt: '07:00',
  timeZone: 'UTC',
  historyDays: null,
  allowHosts: [],
};

const storedSchema = storageSchemaOf(serverSettingsSchema);

async function read(sql: Sql): Promise<ServerSettings> {
  const rows = await sql.selectFrom('settings').selectAll().execute();
  const stored = rows.map(({ name, value }) => [name, JSON.parse(value)]);
  return storedSchema.parse({ ...DEFAULTS, ...Object.fromEntries(stored) });
}

function checkHosts(entries: string[]): void {
  try {
    readHostRules(entries.join(','));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new Problem('invalid_input', error.message, [{ field: 'allowHosts', detail: error.message }]);
  }
}

/**
 * Rejects a period that would never apply. The first matching period wins, so earlier periods can completely hide a
 * later one.
 */
function checkPeriodsApply(periods: ServerSettings['speedPeriods']): void {
  const winners = periods.flatMap(({ from, to }) => [periodAt(periods, from), periodAt(periods, to)]);
  const hidden = periods.find((period) => !winners.includes(period));
  if (hidden)
    throw invalidField(
      'speedPeriods',
      `The period from ${hidden.from} to ${hidden.to} would never apply, because the periods before it cover the same times. Move it to the top, or remove it.`,
    );
}

/**
 * The settings that an admin changes on the page. They are cached in memory, because some code reads them for every
 * write or every new socket.
 */
export class SettingsStore {
  readonly #database: Database;
  readonly #onHostsChanged: () => void;
  #current = DEFAULTS;
  #allowedHosts: HostRule[] = [];

  constructor(database: Database, onHostsChanged: () => void) {
    this.#database = database;
    this.#onHostsChanged = onHostsChanged;
  }

  get current(): ServerSettings {
    return this.#current;
  }

  get allowedHosts(): readonly HostRule[] {
    return this.#allowedHosts;
  }

  async refresh(): Promise<ServerSettings> {
    const before = this.#current.allowHosts.join(',');
    this.#current = await read(this.#database.read);
    const hosts = this.#current.allowHosts.join(',');
    if (hosts !== before) {
      this.#allowedHosts = readHostRules(hosts);
      this.#onHostsChanged();
    }
    return this.#current;
  }

  async change(author: Author, changes: Partial<ServerSettings>): Promise<ServerSettings> {
    checkHosts(changes.allowHosts ?? []);
    await this.#database.write(async (sql, { notify }) => {
      notify(SETTINGS_CHANGED, Object.keys(changes));
      const before = await read(sql);
      const { speedPeriods = before.speedPeriods } = changes;
      if (!isDeepStrictEqual(speedPeriods, before.speedPeriods)) checkPeriodsApply(speedPeriods);
      const detail = describeChanges(before, { ...before, ...changes }, Object.keys(changes));
      if (detail) await audit(sql, author, 'server.changed', { name: 'settings' }, detail);
      for (const [name, newValue] of Object.entries(changes)) {
        const value = JSON.stringify(newValue);
        await sql
          .insertInto('settings')
          .values({ name, value })
          .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
          .execute();
      }
    });
    return this.refresh();
  }
}
