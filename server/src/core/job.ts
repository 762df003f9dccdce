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

/** Where a transfer's bytes come from. An upload's come with its request, so they cannot be fetched again. */
export type TransferSource =
  | { kind: 'link'; url: string; site: string; allowWebPage: boolean }
  | { kind: 'file'; location: Location; path: string }
  | { kind: 'upload' };

/** What a transfer does next. Once it is fetched, it is published in a home, or delivered to a connection. */
export type StepName = 'fetch' | 'publish' | 'deliver';

/** Recorded before a verified file is published, so that a crash can be recovered from. */
export const commitSchema = z.object({
  staged: z.string(),
  /** Earlier claims' names for the file, oldest first. It is under one of them until this claim renames it. */
  stagedBefore: z.array(z.string()).optional(),
  /** The path that was asked for. */
  wanted: z.string(),
  /** The path that is being published; it differs from `wanted` if that was taken. */
  path: z.string(),
  size: z.number(),
  sha256: z.string(),
  /** The staged file's, when it was hashed. While that holds, it need not be hashed again. */
  stamp: z.string().optional(),
  /** It matched a checksum that the user gave. */
  verified: z.boolean(),
  /** Nothing showed that the whole file had arrived. */
  isEndInDoubt: z.boolean().optional(),
  /** The date that the file is to keep. */
  date: z.number().optional(),
  /** Its source's, when it was fetched. */
  version: versionSchema.nullish(),
  /** In a home: the size of the file that it replaces. */
  replacedBytes: z.number().optional(),
  /** On a connection: what was staged there. */
  handle: z.string().optional(),
  /** On a connection: it is known to have been published, and only its marker may be missing. */
  isPublished: z.boolean().optional(),
});
export type Commit = z.infer<typeof commitSchema>;

/** What is safely on disk of an unfinished transfer. */
export const checkpointSchema = z.object({
  staged: z.string(),
  file: remoteFileSchema,
  ranges: z.array(z.object({ start: z.number(), end: z.number() })),
  /** The SHA-256 of its first bytes, which shows whether they are still the same when the download goes on. */
  prefix: z.object({ length: z.number(), hex: z.string() }).optional(),
  /** Set once it is whole and verified, and waits for its delivery. Its bytes never change after that. */
  copy: commitSchema.optional(),
  /** Its last writer lost its claim without handing it back, and may still have the file open. */
  contested: z.boolean().optional(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** For a file that may not be there yet. */
export const pollUntilSchema = z.object({ until: z.number(), everyMs: z.number() });
export type PollUntil = z.infer<typeof pollUntilSchema>;

export const linkSecretsSchema = z.object({
  /** The link's user name and password, still percent-encoded. */
  userInfo: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  checksumUrl: z.string().optional(),
  /** Whole links, each with any login of its own. */
  mirrors: z.array(z.string()).optional(),
});
export type LinkSecrets = z.infer<typeof linkSecretsSchema>;

/** A file in a home, as it was when it was saved. */
export const knownFileSchema = z.object({
  path: z.string(),
  size: z.number(),
  sha256: z.string(),
  stamp: z.string().optional(),
});
export type KnownFile = z.infer<typeof knownFileSchema>;

/** What the last transfer that asked for the same has saved. */
const earlierFetchSchema = knownFileSchema.extend({ version: versionSchema.nullable(), verified: z.boolean() });
export type EarlierFetch = z.infer<typeof earlierFetchSchema>;

/** What few transfers have. */
export const jobOptionsSchema = z.object({
  /** It comes from a listing, and keeps its date: its source's, or else the `date` that the listing gave. */
  isListed: z.boolean().optional(),
  date: z.number().optional(),
  /** The size that its listing gave, if that is exact. */
  exactSize: z.number().optional(),
  /** The smallest size that fits the rounded size in the file's listing. */
  minSize: z.number().optional(),
  /** If the source still has this content, nothing is saved, even if this copy is no longer in its place. */
  previousCopy: earlierFetchSchema.optional(),
  /** The user who chose to replace a file in a retry. Left out, the sender chose that. */
  replacedBy: z.string().optional(),
  /** The start time that was asked for. The row's `due_at` is cleared once it has passed. */
  startAt: z.number().optional(),
  /** If its link stands for many files, it fails and says so. */
  offerChoice: z.boolean().optional(),
  /** What becomes of its source, which is on a connection. With no folder, it is deleted. */
  afterFetch: z.object({ moveTo: z.string().nullable() }).optional(),
});
export type JobOptions = z.infer<typeof jobOptionsSchema>;

/** A claimed transfer. Each write on its behalf is guarded by `token`, the worker lease. */
export interface Job {
  id: string;
  token: string;
  owner: { id: string; name: string; hasQuota: boolean; hearsOfDone: boolean };
  /** Whose rights and saved logins it has. */
  senderId: string;
  createdAt: number;
  step: StepName;
  source: TransferSource;
  /** How its source is shown. */
  label: string;
  /** Sealed `LinkSecrets`, if the request had any. */
  secrets: string | null;
  destination: Location;
  ifExists: IfExists;
  /** It belongs to something that is run again and again, so a file that is there already is not saved once more. */
  isRepeatable: boolean;
  options: JobOptions;
  businessKey: string | null;
  resend: boolean;
  folder: string;
  name: string | null;
  checksums: Checksum[];
  pollUntil: PollUntil | null;
  /** Retries spent since the download last got further than before. */
  retries: number;
  furthestBytes: number;
  /** If a full disk held it last time: the size that it must find room for before the site is troubled again. */
  heldForBytes: number | null;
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
  /** While it is fetched. */
  resumable?: boolean | undefined;
  connections: number;
  speeds(): Speeds | null;
}

/** What an attempt that did not finish leaves for the next. */
export interface PartialResult {
  checkpoint: Checkpoint | null;
  commit: Commit | null;
  /** Null if the site never answered. */
  file: RemoteFile | null;
  /** Bytes that had arrived, kept or not. */
  reached: number;
  /** A delivery has finished parts that the next attempt can go on from. */
  hasAdvanced?: boolean;
  speeds: Speeds | null;
}

export type Outcome =
  /** `usedHandle` was staged on a connection, and is gone from there now that it is published. */
  | {
      kind: 'done';
      commit: Commit;
      delivery: Delivery | null;
      speeds: Speeds | null;
      usedHandle?: string;
      webUrl?: string | null;
    }
  /** Whole and verified, and now to be delivered. */
  | { kind: 'staged'; partial: PartialResult }
  | { kind: 'failed'; failure: Failure; partial: PartialResult }
  | { kind: 'waiting'; failure: Failure; partial: PartialResult; delayMs: number; retries: number }
  /** Stopped on request: a cancel, a pause or a shutdown. */
  | { kind: 'interrupted'; partial: PartialResult };

export interface Claims {
  jobs: Job[];
  /** When the next waiting transfer becomes due. */
  nextDueAt: number | null;
}

/** An order to stop an attempt, by what is to become of its bytes. */
export type Halt = 'keep' | 'discard';

/**
 * `taken` if another transfer is about to publish that path. `refused` if the job was cancelled, paused or lost.
 * `movedTo` if the job's folder in a home has been renamed or moved in Files since the job was claimed.
 */
export type Committing = 'begun' | 'taken' | 'refused' | { movedTo: string };

/** The queue as the engine sees it. */
export interface JobQueue {
  /** `isOurs` tells which claims fill this node's slots. */
  claim(isOurs: (token: string) => boolean): Promise<Claims>;
  /** Extends the worker leases. Resolves to those whose attempts must stop. */
  renew(tokens: string[]): Promise<Map<string, Halt>>;
  /** Takes back the jobs whose worker lease has run out. Resolves to the time until the next one would. */
  reap(): Promise<number>;
  earlierFetch(job: Job): Promise<EarlierFetch | null>;
  /** Whether a later transfer has overtaken the job, and saved a file at this path. */
  isSuperseded(job: Job, path: string): Promise<boolean>;
  /** False if the claim is lost. */
  saveCheckpoint(job: Job, checkpoint: Checkpoint): Promise<boolean>;
  /** Nothing may be published unless this has `begun`. */
  beginCommit(job: Job, commit: Commit): Promise<Committing>;
  withdrawCommit(job: Job): Promise<void>;
  /** False if the claim is lost. */
  recordOutcome(job: Job, outcome: Outcome): Promise<boolean>;
  /** This node claims no more, so the others must look at what it would have. */
  leave(): Promise<void>;
}

/** The same file, bound for another folder. */
export function inFolder(commit: Commit, folder: string): Commit {
  return { ...commit, wanted: joinPath(folder, nameOf(commit.wanted)) };
}

export function bytesIn(ranges: readonly ByteRange[]): number {
  return ranges.reduce((sum, range) => sum + range.end - range.start, 0);
}

/** The connection that a file is fetched from, if it is. */
export function sourceConnectionOf(source: TransferSource): string | null {
  return source.kind === 'file' && source.location.kind === 'connection' ? source.location.id : null;
}
