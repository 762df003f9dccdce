// A group records what its listing left out, and how often the listing was started without finishing.
import type { Kysely } from 'kysely';
import { counter, key, partOf, required } from './columns.ts';

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('left_out')
    .addColumn('group_id', 'text', (column) => key(partOf('groups')(column)))
    .addColumn('entries', 'text', required)
    .execute();
  for (const name of ['left_out_count', 'list_starts'])
    await schema.alterTable('groups').addColumn(name, 'integer', counter).execute();
}
