// Converts a transfer's columns into model objects.
import { type Checksum, type Failure, failureSchema, HASH_ALGORITHMS } from '@towline/shared';
import { z } from 'zod';
import {
  type Checkpoint,
  type Commit,
  checkpointSchema,
  commitSchema,
  type JobOptions,
  jobOptionsSchema,
  type TransferSource,
} from '../model/job.ts';
import type { Location } from '../model/location.ts';
import { fromJson, toJson } from './json.ts';
import type { TransferRow } from './schema.ts';

export const checksumsSchema = z.array(
  z.object({ algorithm: z.enum(HASH_ALGORITHMS), hex: z.string(), file: z.string().nullable() }),
);

export function sourceOf(row: TransferRow): TransferSource {
  const kind = row.source_kind;
  if (kind === 'upload') return { kind };
  if (kind === 'link') return { kind, url: row.url, site: row.site, allowWebPage: row.allow_web_page === 1 };
  return { kind: 'file', location: { kind, id: row.source_id as string }, path: row.source_path as string };
}

export function destinationOf(row: Pick<TransferRow, 'destination_kind' | 'destination_id'>): Location {
  return { kind: row.destination_kind, id: row.destination_id };
}

export function checkpointOf(row: Pick<TransferRow, 'checkpoint'>): Checkpoint | null {
  return fromJson(row.checkpoint, checkpointSchema);
}

export function commitOf(row: Pick<TransferRow, 'commit_intent'>): Commit | null {
  return fromJson(row.commit_intent, commitSchema);
}

export function checksumsOf(row: TransferRow): Checksum[] {
  return fromJson(row.checksums, checksumsSchema) ?? [];
}

export function optionsOf(row: Pick<TransferRow, 'options'>): JobOptions {
  return fromJson(row.options, jobOptionsSchema) ?? {};
}

export function failureOf(row: { error: string | null }): Failure | null {
  return fromJson(row.error, failureSchema);
}

/** The one place that decides a transfer's step. */
export function stepColumns(
  destination: Location['kind'],
  checkpoint: Checkpoint | null,
  commit: Commit | null,
): Pick<TransferRow, 'step' | 'checkpoint' | 'commit_intent'> {
  const isFetched = Boolean(commit ?? checkpoint?.copy);
  const step = !isFetched ? 'fetch' : destination === 'home' ? 'publish' : 'deliver';
  return { step, checkpoint: toJson(checkpoint), commit_intent: toJson(commit) };
}
