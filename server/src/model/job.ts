import {
  type Checksum,
  type Delivery,
  type Failure,
  type IfExists,
  joinPath,
  nameOf,
  type Speeds,
} from '@towline/shared';
import { z } from 'zod';
import type { Location } from './location.ts';
import { type ByteRange, type RemoteFile, remoteFileSchema, versionSchema } from './source.ts';

/** Where a transfer's bytes come from. An upload's bytes arrive with its request, so they cannot be fetched again. */
export type TransferSource =
  | { kind: 'link'; url: string; site: string; allowWebPage: boolean }
  | { kind: 'file'; location: Location; path: string }
  | { kind: 'upload' };

/** What a transfer does next. After the fetch, the file is published in a home or delivered to a connection. */
export type StepName = 'fetch' | 'publish' | 'deliver';

/** Recorded before a verified file is published, to allow recovery after a crash. */
export const commitSchema = z.object({
  staged: z.string(),
  /**
   * The staged names that earlier claims used, oldest first. The file has one of these names until this claim renames
   * it.
   */
  stagedBefore: z.array(z.string()).optional(),
  /** The requested path. */
  wanted: z.string(),
  /** The path that is being published. It differs from `wanted` if that path was taken. */
  path: z.string(),
  size: z.number(),
  sha256: z.string(),
  /** The stamp that the staged file had when it was hashed. The file needs no new hash while its stamp is unchanged. */
  stamp: z.string().optional(),
  /** True if the file matched a checksum that the user gave. */
  verified: z.boolean(),
  /** True if nothing confirmed that the whole file arrived. */
  isEndInDoubt: z.boolean().optional(),
  /** The modification time to set on the file. */
  date: z.number().optional(),
  /** The source's version at the time of the fetch. */
  version: versionSchema.nullish(),
  /** Homes only: the size of the file that is being replaced. */
  replacedBytes: z.number().optional(),
  /** Connections only: the handle of the temporary upload on the remote server. */
  handle: z.string().optional(),
  /** Connections only: true if the file is known to be published, so that only its marker may be missing. */
  isPublished: z.boolean().optional(),
});
export type Commit = z.infer<typeof commitSchema>;

/** The part of an unfinished transfer that is safely on disk. */
export const checkpointSchema = z.object({
  staged: z.string(),
  file: remoteFileSchema,
  ranges: z.array(z.object({ start: z.number(), end: z.number() })),
  /** The SHA-256 of the first `length` bytes. It detects changes to those bytes when the download resumes. */
  prefix: z.object({ length: z.number(), hex: z.string() }).optional(),
  /** Set once the file is complete, verified and waiting for delivery. Its bytes never change after that. */
  copy: commitSchema.optional(),
  /** True if the last writer lost its claim without releasing it, and may still have the file open. */
  contested: z.boolean().optional(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** How long and how often to poll for a file that may not exist yet. */
export const pollUntilSchema = z.object({ until: z.number(), everyMs: z.number() });
export type PollUntil = z.infer<typeof pollUntilSchema>;

export const linkSecretsSchema = z.object({
  /** The link's user name and password, still percent-encoded. */
  userInfo: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  checksumUrl: z.string().optional(),
  /** Complete links, each including its own login if it has one. */
  mirrors: z.array(z.string()).optional(),
});
export type LinkSecrets = z.infer<typeof linkSecretsSchema>;

/** A file in a home, in the state in which it was saved. */
export const knownFileSchema = z.object({
  path: z.string(),
  size: z.number(),
  sha256: z.string(),
  stamp: z.string().optional(),
});
export type KnownFile = z.infer<typeof knownFileSchema>;

/** The file that the latest transfer with the same request saved. */
const earlierFetchSchema = knownFileSchema.extend({ version: versionSchema.nullable(), verified: z.boolean() });
export type EarlierFetch = z.infer<typeof earlierFetchSchema>;

/** Options that few transfers have. */
export const jobOptionsSchema = z.object({
  /**
   * True if the file comes from a listing. Such a file keeps its source's modification time, or else the listing's
   * `date`.
   */
  isListed: z.boolean().optional(),
  date: z.number().optional(),
  /** The size from the listing, if that size is exact. */
  exactSize: z.number().optional(),
  /** The smallest size that fits the rounded size in the file's listing. */
  minSize: z.number().optional(),
  /** If the source still has this content, nothing is saved, even if the copy is no longer at its path. */
  previousCopy: earlierFetchSchema.optional(),
  /** The user who chose, in a retry, to replace a file. If absent, the sender made that choice. */
  replacedBy: z.string().optional(),
  /** The name that was requested before a retry changed it. A checksum list may have the file under that name. */
  formerName: z.string().optional(),
  /** The requested start time. It is kept here because the row's `due_at` is cleared once the time has passed. */
  startAt: z.number().optional(),
  /** If the link expands to many files, the transfer fails with an error that reports this. */
  offerChoice: z.boolean().optional(),
  /**
   * What to do with the source file on its connection after the fetch: move it to `moveTo`, or delete it if `moveTo` is
   * null.
   */
  afterFetch: z.object({ moveTo: z.string().nullable() }).optional(),
});
export type JobOptions = z.infer<typeof jobOptionsSchema>;

/** A claimed transfer. Every write for the job is guarded by `token`, which identifies the worker's lease. */
export interface Job {
  id: string;
  token: string;
  owner: { id: string; name: string; hasQuota: boolean; wantsDoneAlerts: boolean; isSuspended: boolean };
  /** The user whose rights and saved logins the job uses. */
  senderId: string;
  createdAt: number;
  /** When the job was claimed or reserved. Its source is not contacted before this time. */
  claimedAt: number;
  step: StepName;
  source: TransferSource;
  /** The source, as it is shown to users. */
  label: string;
  /** Encrypted `LinkSecrets`. Null if the request had none. */
  secrets: string | null;
  destination: Location;
  ifExists: IfExists;
  /**
   * True if the job belongs to something that runs repeatedly, so that a file which already exists is not saved again.
   */
  isRepeatable: boolean;
  isScheduled: boolean;
  options: JobOptions;
  businessKey: string | null;
  resend: boolean;
  folder: string;
  name: string | null;
  checksums: Checksum[];
  pollUntil: PollUntil | null;
  /** The number of retries since the download last got further than before. */
  retries: number;
  furthestBytes: number;
  /** If a full disk stopped the last attempt: the size that must fit on disk before the site is contacted again. */
  requiredSpaceBytes: number | null;
  /** The file's size according to its listing or an earlier attempt. */
  expectedBytes: number | null;
  checkpoint: Checkpoint | null;
  commit: Commit | null;
  speeds: Speeds | null;
}

export interface Progress {
  name: string | null;
  bytes: number;
  totalBytes: number | null;
  bytesPerSecond: number | null;
  sentBytes?: number | undefined;
  /** Whether the download could be resumed. Set only during the fetch. */
  resumable?: boolean | undefined;
  connections: number;
  speeds(): Speeds | null;
}

/** The state that an unfinished attempt leaves for the next attempt. */
export interface PartialResult {
  checkpoint: Checkpoint | null;
  commit: Commit | null;
  /** Null if the site never answered. */
  file: RemoteFile | null;
  /** The bytes that had arrived, whether or not they were kept. */
  receivedBytes: number;
  /** True if a delivery completed parts from which the next attempt can resume. */
  hasAdvanced?: boolean;
  speeds: Speeds | null;
}

export type Outcome =
  /** `usedHandle` is the temporary upload on the connection, which no longer exists now that the file is published. */
  | {
      kind: 'done';
      commit: Commit;
      delivery: Delivery | null;
      speeds: Speeds | null;
      usedHandle?: string;
      webUrl?: string | null;
    }
  /** The file is complete and verified, and waits for delivery. */
  | { kind: 'staged'; partial: PartialResult }
  | { kind: 'failed'; failure: Failure; partial: PartialResult }
  | {
      kind: 'waiting';
      failure: Failure;
      partial: PartialResult;
      delayMs: number;
      retries: number;
      retryAfterMs?: number | undefined;
    }
  /** Stopped on request: a cancel, a pause or a shutdown. */
  | { kind: 'interrupted'; partial: PartialResult };

/** A request to stop an attempt. The value says what to do with the attempt's bytes. */
export type StopRequest = 'keep' | 'discard';

/** Returns the commit with its requested path moved to `folder`. */
export function withFolder(commit: Commit, folder: string): Commit {
  return { ...commit, wanted: joinPath(folder, nameOf(commit.wanted)) };
}

export function bytesIn(ranges: readonly ByteRange[]): number {
  return ranges.reduce((sum, range) => sum + range.end - range.start, 0);
}

/** Returns the id of the connection that the file is fetched from, or null for any other source. */
export function sourceConnectionOf(source: TransferSource): string | null {
  return source.kind === 'file' && source.location.kind === 'connection' ? source.location.id : null;
}
