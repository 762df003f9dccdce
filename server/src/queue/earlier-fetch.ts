import { hash } from 'node:crypto';
import { sql as raw } from 'kysely';
import { compileOnce, tableOf } from '../db/compile-once.ts';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import type { EarlierFetch, Job } from '../model/job.ts';
import { versionSchema } from '../model/source.ts';

/**
 * A repository link contains a commit id, but most files are unchanged in the next commit, so the key ignores the id.
 * The site is still queried.
 */
const COMMIT_IN_LINK = /(?<=\/resolve\/)[\da-f]{40,64}(?=\/)/;

/** Returns a key that is equal for jobs with the same source, destination path and checksums. */
export function fetchKeyOf({ label, destination, folder, name, checksums }: Job): string {
  const request = JSON.stringify([label.replace(COMMIT_IN_LINK, 'main'), destination.id, folder, name, checksums]);
  return hash('sha256', request, 'base64url').slice(0, 24);
}

const selectLatestByKeys = compileOnce((sql, { keys }: { keys: string[] }) => {
  const latestSeqs = raw`select (select seq from transfers where fetch_key = list.value order by seq desc limit 1)
    from ${tableOf(sql, keys)}`;
  return sql
    .selectFrom('transfers')
    .select(['fetch_key', 'path', 'bytes', 'sha256', 'file_stamp', 'file_version', 'verified', 'if_exists'])
    .where('seq', 'in', raw<number>`(${latestSeqs})`);
});

type Row = Awaited<ReturnType<typeof selectLatestByKeys>>['rows'][number];

export async function earlierFetches(sql: Sql, jobs: Job[]): Promise<(EarlierFetch | null)[]> {
  const keys = jobs.map(fetchKeyOf);
  const rows = new Map((await selectLatestByKeys(sql, { keys })).rows.map((row) => [row.fetch_key, row]));
  return jobs.map((job, index) => toEarlierFetch(job, rows.get(keys[index] as string)));
}

/** Also returns null if the earlier file may have been saved next to the file that this job must replace. */
function toEarlierFetch(job: Job, row: Row | undefined): EarlierFetch | null {
  if (!row?.path || !row.sha256 || (job.ifExists === 'replace' && row.if_exists === 'keep_both')) return null;
  const { path, bytes: size, sha256, file_stamp, verified } = row;
  const version = fromJson(row.file_version, versionSchema);
  return { path, size, sha256, stamp: file_stamp ?? undefined, version, verified: verified === 1 };
}
