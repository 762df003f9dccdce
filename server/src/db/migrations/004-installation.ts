import { type Kysely, sql } from 'kysely';
import { counter, type Dialect } from './columns.ts';

/**
 * Whether the database was loaded from a dump, judged by the transactions that wrote its rows. In an original, the
 * migrator's lock and the first migration share one, and the installation was bound in a later one. A dump is loaded
 * either in one transaction for each table or in one for all.
 */
const WAS_LOADED = `
  select first.xmin::text != migrator.xmin::text or (state = 'bound' and first.xmin::text = installation.xmin::text) as was
  from kysely_migration as first, kysely_migration_lock as migrator, installation where first.name = '001-initial'`;

/** See db/postgres/copy-mark.ts. */
async function createWitness(db: Kysely<unknown>): Promise<void> {
  const [loaded] = (await sql.raw<{ was: boolean }>(WAS_LOADED).execute(db)).rows;
  await sql`create table witness (renewals integer not null)`.execute(db);
  await sql`insert into witness values (0)`.execute(db);
  if (!loaded?.was)
    await sql`update installation set witness = (select tableoid::text || ' ' || xmin::text from witness)`.execute(db);
}

export async function up(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  const { schema } = db;
  await schema.alterTable('installation').addColumn('restored_at', 'bigint').execute();
  await schema.alterTable('installation').addColumn('known_until', 'bigint').execute();
  await schema.alterTable('installation').addColumn('generation', 'bigint', counter).execute();
  await schema.alterTable('installation').addColumn('key_check', 'text').execute();
  await schema.alterTable('installation').addColumn('witness', 'text').execute();
  await schema.alterTable('transfers').addColumn('restored', 'integer', counter).execute();
  await schema.alterTable('transfers').addColumn('stays_paused', 'integer', counter).execute();
  await sql`create index transfers_restored on transfers (user_id, seq) where restored = 1 and ended_at is null`.execute(
    db,
  );
  if (dialect === 'postgres') await createWitness(db);
}
