import type { QueueContext } from './context.ts';

/** Takes ended transfers off the overview. */
export async function dismiss({ database }: QueueContext, ids: readonly string[]): Promise<void> {
  await database.write((sql) =>
    sql
      .updateTable('transfers')
      .set({ dismissed: 1 })
      .where('id', 'in', ids)
      .where('ended_at', 'is not', null)
      .execute(),
  );
}

/** Deletes ended transfers and their history. The sweep then removes any bytes that they kept. */
export async function forget({ database }: QueueContext, ids: readonly string[]): Promise<void> {
  await database.write((sql) =>
    sql.deleteFrom('transfers').where('id', 'in', ids).where('ended_at', 'is not', null).execute(),
  );
}

/** Deletes an upload whose bytes never arrived, in whatever state that has left it. */
export async function forgetUpload({ database }: QueueContext, id: string): Promise<void> {
  await database.write((sql) => sql.deleteFrom('transfers').where('id', '=', id).execute());
}
