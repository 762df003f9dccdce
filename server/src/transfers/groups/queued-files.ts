// The files that a group has already queued. A restarted listing recognises them by their sources, even if their paths
// have changed.

import { createHash } from 'node:crypto';
import { folderOf, joinPath, nameOf } from '@towline/shared';
import type { Sql } from '../../db/database.ts';
import { mapInSlices, yieldIfBusy } from '../../lib/time-slice.ts';
import { numberedName } from '../../model/file-name.ts';
import { splitLink } from '../../model/link-login.ts';
import { withoutSignature } from '../../model/link-signature.ts';
import type { ListedFile } from '../../model/listing.ts';

const ROWS_PER_READ = 2000;

export interface FileToQueue {
  file: ListedFile;
  /** The transfer's idempotency key. */
  key: string;
  /** True if the file may be an earlier file under a new link. It is then compared, and saved only if it differs. */
  mayBeDuplicate: boolean;
}

function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 22);
}

function sourceHashOf({ source }: ListedFile): string {
  return hashOf(source.kind === 'file' ? source.path : withoutSignature(source.url));
}

export class QueuedFiles {
  /** The hash of each transfer's source, by the transfer's key. A key is the hash of the file's path in the group. */
  readonly #sources = new Map<string, string>();
  /** For each source, the number of its transfers that this listing has not matched yet. */
  readonly #unmatched = new Map<string, number>();
  /** The hashes of the transfers' complete links. Two files may differ only in what looks like a signature. */
  readonly #links = new Set<string>();
  /** Whether this listing has matched any of the queued files. */
  hasFoundAny = false;

  static async of(sql: Sql, groupId: string): Promise<QueuedFiles> {
    const queued = new QueuedFiles();
    const transfers = sql
      .selectFrom('transfers')
      .select(['idempotency_key', 'url', 'source_path'])
      .where('asker_id', '=', groupId)
      .orderBy('idempotency_key')
      .limit(ROWS_PER_READ);
    for (let after: string | null | undefined = ''; typeof after === 'string'; await yieldIfBusy()) {
      const rows = await transfers.where('idempotency_key', '>', after).execute();
      for (const { idempotency_key, url, source_path } of rows) {
        const source = hashOf(source_path ?? withoutSignature(new URL(url)));
        queued.#links.add(hashOf(url));
        queued.#sources.set(String(idempotency_key), source);
        queued.#unmatched.set(source, (queued.#unmatched.get(source) ?? 0) + 1);
      }
      after = rows.at(-1)?.idempotency_key;
    }
    return queued;
  }

  /** Covers the files of earlier listings, and the files that a restarted listing has added. */
  hasPath(path: string): boolean {
    return this.#sources.has(hashOf(path));
  }

  /** Returns the files of one folder or page that are not queued yet. Each gets a path that no earlier file has. */
  async missingFrom(files: ListedFile[]): Promise<FileToQueue[]> {
    if (this.#sources.size === 0)
      return mapInSlices(files, (file) => ({ file, key: hashOf(file.path), mayBeDuplicate: false }));
    const listed = new Set(await mapInSlices(files, sourceHashOf));
    const hasNewLink = ({ source }: ListedFile): boolean =>
      source.kind !== 'link' || !this.#links.has(hashOf(splitLink(source.url).url.href));
    const unmatchedFiles = await mapInSlices(files, (file) => (hasNewLink(file) || !this.#match(file) ? file : null));
    const missing = await mapInSlices(unmatchedFiles, (file) =>
      file && !this.#match(file) ? this.#assignPath(file, listed) : null,
    );
    this.hasFoundAny ||= missing.some((file) => file === null || file.mayBeDuplicate);
    return missing.filter((file) => file !== null);
  }

  /** Whether an earlier transfer has this file's source. Each transfer matches only one file. */
  #match(file: ListedFile): boolean {
    const source = sourceHashOf(file);
    const unmatched = this.#unmatched.get(source) ?? 0;
    if (unmatched > 0) this.#unmatched.set(source, unmatched - 1);
    return unmatched > 0;
  }

  #assignPath(file: ListedFile, listed: Set<string>): FileToQueue {
    const source = sourceHashOf(file);
    const earlierSource = this.#sources.get(hashOf(file.path));
    // The earlier file with this path had a link that is no longer listed. The site may sign its links in an unknown
    // way.
    if (earlierSource && !listed.has(earlierSource) && this.#unmatched.get(earlierSource))
      return { file, key: hashOf(`${file.path} ${source}`), mayBeDuplicate: true };
    const wanted = file.unnumberedPath ?? file.path;
    let { path } = file;
    for (let number = 1; this.#sources.has(hashOf(path)); number += 1)
      path = joinPath(folderOf(wanted), numberedName(nameOf(wanted), number));
    this.#sources.set(hashOf(path), source);
    return { file: { ...file, path }, key: hashOf(path), mayBeDuplicate: false };
  }
}
