import type { Kysely } from 'kysely';
import { counter } from './columns.ts';

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema.alterTable('installation').addColumn('restored_at', 'bigint').execute();
  await schema.alterTable('transfers').addColumn('restored', 'integer', counter).execute();
}
