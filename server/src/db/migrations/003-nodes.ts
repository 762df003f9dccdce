import { randomUUID } from 'node:crypto';
import { type Kysely, sql } from 'kysely';
import { counter, type Dialect, key, owner, required } from './columns.ts';

const LANE = `case
  when sealed = 1 then 'to ' || destination_id
  when source_id is not null then 'from ' || source_id
  when url like 'http%' then 'site ' || substr(site, 1, 300)
  else 'own' end`;
const IN_LINE = "status = 'queued' and paused = 0 and mode = 'background'";

function lanes(dialect: Dialect): string[] {
  const column = dialect === 'sqlite' ? `as (${LANE}) virtual` : `collate "C" generated always as (${LANE}) stored`;
  return [
    `alter table transfers add column lane text ${column}`,
    'drop index transfers_in_line',
    'drop index transfers_due',
    `create index transfers_in_line on transfers (user_id, rank, seq) where ${IN_LINE}`,
    `create index transfers_by_lane on transfers (user_id, lane, rank, seq) where ${IN_LINE} and due_at = 0`,
    "create index transfers_due on transfers (due_at, seq) where status = 'queued' and paused = 0 and due_at != 0",
    "create index transfers_aside on transfers (user_id, status, seq) where status = 'queued' and (paused = 1 or mode = 'immediate')",
    'create index transfers_committing on transfers (user_id) where commit_intent is not null and ended_at is null',
  ];
}

const GROUP = 'user_id, status, dismissed';
const ADDING = `on conflict (${GROUP}) do update set count = tallies.count + excluded.count`;
const ADD_NEW = `insert into tallies values (new.user_id, new.status, new.dismissed, 1) ${ADDING};`;
const TAKE_OLD = `update tallies set count = count - 1 where (${GROUP}) = (old.user_id, old.status, old.dismissed);`;
const ON_CHANGE = `after update of status, dismissed on transfers for each row
  when (old.status != new.status or old.dismissed != new.dismissed)`;

function postgresTrigger(name: string, when: string, body: string): string[] {
  return [
    `create function ${name}() returns trigger language plpgsql as $$ begin ${body} return null; end $$`,
    `create trigger ${name} ${when} execute function ${name}()`,
  ];
}

const TALLY_TRIGGERS: Record<Dialect, string[]> = {
  sqlite: [
    `create trigger tally_added after insert on transfers begin ${ADD_NEW} end`,
    `create trigger tally_changed ${ON_CHANGE} begin ${TAKE_OLD} ${ADD_NEW} end`,
    `create trigger tally_removed after delete on transfers begin ${TAKE_OLD} end`,
  ],
  // By statement where many rows are usual: a row that one transaction updates again and again gets ever slower.
  postgres: [
    ...postgresTrigger(
      'tally_added',
      'after insert on transfers referencing new table as added for each statement',
      `insert into tallies select ${GROUP}, count(*) from added group by ${GROUP} ${ADDING};`,
    ),
    ...postgresTrigger('tally_changed', ON_CHANGE, `${TAKE_OLD} ${ADD_NEW}`),
    ...postgresTrigger(
      'tally_removed',
      'after delete on transfers referencing old table as removed for each statement',
      `update tallies set count = tallies.count - gone.count
       from (select ${GROUP}, count(*) from removed group by ${GROUP}) as gone
       where (tallies.user_id, tallies.status, tallies.dismissed) = (gone.user_id, gone.status, gone.dismissed);`,
    ),
  ],
};

export async function up(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  const { schema } = db;
  await schema.createTable('installation').addColumn('id', 'text', key).addColumn('state', 'text', required).execute();
  await sql`insert into installation values (${randomUUID()}, 'new')`.execute(db);
  await schema
    .createTable('holds')
    .addColumn('name', 'text', key)
    .addColumn('token', 'text', required)
    .addColumn('expires_at', 'bigint', required)
    .execute();
  await schema
    .createTable('tallies')
    .addColumn('user_id', 'text', owner)
    .addColumn('status', 'text', required)
    .addColumn('dismissed', 'integer', required)
    .addColumn('count', 'bigint', required)
    .addPrimaryKeyConstraint('tallies_key', ['user_id', 'status', 'dismissed'])
    .execute();
  await schema.alterTable('outbox').addColumn('sending', 'integer', counter).execute();
  const countAll = `insert into tallies select ${GROUP}, count(*) from transfers group by ${GROUP}`;
  for (const text of [...lanes(dialect), countAll, ...TALLY_TRIGGERS[dialect]]) await sql.raw(text).execute(db);
}
