import { hash } from 'node:crypto';
import { sql as raw } from 'kysely';
import type { EarlierFetch, Job } from '../core/job.ts';
import { versionSchema } from '../core/source.ts';
import { compileOnce, padded } from '../db/compile-once.ts';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';

/** A repository's link names a commit, and most files are the same in the next commit. The site is still asked. */
const COMMIT_IN_LINK = /(?<=\/resolve\/)[\da-f]{40,64}(?=\/)/;

/** The same for jobs that ask for the same file, in the same place, with the same checksums. */
export function fetchKeyOf({ label, destination, folder, name, checksums }: Job): string {
  const request = JSON.stringify([label.replace(COMMIT_IN_LINK, 'main'), destination.id, folder, name, checksums]);
  return hash('sha256', request, 'base64url').slice(0, 24);
}

const lastWithKeys = compileOnce((sql, { keys }: { keys: string[] }) => {
  const lasts = keys.map((key) => raw`(select seq from transfers where fetch_key = ${key} order by seq desc limit 1)`);
  return sql
    .selectFrom('transfers')
    .select(['fetch_key', 'path', 'bytes', 'sha256', 'file_stamp', 'file_version', 'verified', 'if_exists'])
    .where('seq', 'in', raw<number>`(${raw.join(lasts)})`);
});

type Row = Awaited<ReturnType<typeof lastWithKeys>>['rows'][number];

export async function earlierFetches(sql: Sql, jobs: Job[]): Promise<(EarlierFetch | null)[]> {
  const keys = jobs.map(fetchKeyOf);
  const { rows } = await lastWithKeys(sql, { keys: padded(keys) });
  return jobs.map((job, index) =>
    usableFor(
      job,
      rows.find(({ fetch_key }) => fetch_key === keys[index]),
    ),
  );
}

/** Null also if it may have been saved beside the file that this job is to replace. */
function usableFor(job: Job, row: Row | undefined): EarlierFetch | null {
  if (!row?.path || !row.sha256 || (job.ifExists === 'replace' && row.if_exists === 'keep_both')) return null;
  const { path, bytes: size, sha256, file_stamp, verified } = row;
  const version = fromJson(row.file_version, versionSchema);
  return { path, size, sha256, stamp: file_stamp ?? undefined, version, verified: verified === 1 };
}
