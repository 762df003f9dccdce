import { hash } from 'node:crypto';
import { sql as raw } from 'kysely';
import { z } from 'zod';
import type { Sql } from '../db/database.ts';
import { fromJson, toJson } from '../db/json.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { knownFileSchema } from '../model/job.ts';
import type { Location } from '../model/location.ts';
import { isRestored } from '../model/transition.ts';

/** A short hash, for keys that would otherwise hold a long path or a secret. */
export function hashOf(text: string, length = 24): string {
  return hash('sha256', text, 'base64url').slice(0, length);
}

/** Returns the status and error that a schedule's runs record for a transfer. */
export function runFileStateOf(row: TransferRow): Pick<Schema['run_files'], 'status' | 'error' | 'error_code'> {
  const { error, error_code } = row;
  if (row.ended_at === null) return { status: 'open', error: null, error_code: null };
  if (row.status === 'done')
    return { status: row.delivery === 'already_there' ? 'unchanged' : 'done', error, error_code };
  return { status: row.status === 'cancelled' && isRestored(row) ? 'skipped' : 'failed', error, error_code };
}

/**
 * `locationId` is a connection's id, or the user's id for a home. A server folder's `root` can be edited, so it is
 * stored too.
 */
export const savedFileSchema = knownFileSchema.extend({ locationId: z.string(), root: z.string().optional() });
export type SavedFile = z.infer<typeof savedFileSchema>;

const rootSchema = z.object({ root: z.string().optional() });

/** Undefined for a home. */
export async function rootOf(sql: Sql, { kind, id }: Location): Promise<string | undefined> {
  if (kind === 'home') return undefined;
  const row = await sql.selectFrom('connections').select('settings').where('id', '=', id).executeTakeFirst();
  return row && fromJson(row.settings, rootSchema).root;
}

/** Describes the saved file for `keepLast`, which must find the file even after the history has been cleared. */
async function savedFileOf(sql: Sql, row: TransferRow): Promise<SavedFile | null> {
  const { path, bytes: size, sha256, file_stamp, destination_kind: kind, destination_id: id, delivery } = row;
  if (!path || !sha256 || (delivery ?? 'sent') !== 'sent') return null;
  return { path, size, sha256, stamp: file_stamp ?? undefined, locationId: id, root: await rootOf(sql, { kind, id }) };
}

/**
 * Call when a schedule's transfer ends or is retried. Its runs are then checked again, including runs that had ended.
 */
export async function updateRunsOfTransfer(sql: Sql, row: TransferRow): Promise<void> {
  const saved = toJson(await savedFileOf(sql, row));
  await sql
    .updateTable('run_files')
    .set({ ...runFileStateOf(row), saved })
    .where('transfer_id', '=', row.id)
    .execute();
  await sql
    .updateTable('runs')
    // The note of a failed run describes its failure, which may be over now.
    .set({ state: 'fetching', look_at: 0, note: raw`case when state = 'failed' then null else note end` })
    .where(
      raw<boolean>`(schedule_id, due_at) in (select schedule_id, due_at from run_files where transfer_id = ${row.id})`,
    )
    // Only a user's retry reopens a cancelled run.
    .where(
      'state',
      'not in',
      row.outdated === 'withdrawn' || row.ended_at !== null ? ['waiting', 'cancelled'] : ['waiting'],
    )
    .execute();
}
