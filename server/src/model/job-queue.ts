// What the worker and the queue know of each other.

import { MiB } from '../lib/bytes.ts';
import type { Checkpoint, Commit, EarlierFetch, Job, Outcome, StopRequest } from './job.ts';

export const MAX_SET_SIZE = 64;
/** A larger file gets a slot of its own. */
export const MAX_SET_FILE_BYTES = MiB;

/** The jobs of one slot. The first job is running. The others are reserved, and are still shown as waiting. */
export interface ClaimedSet {
  jobs: Job[];
  /** The lane of the jobs, if their files may be small. */
  lane: string | null;
  isInGroup: boolean;
}

/** What a claim needs to know about the claiming node. */
export interface Claimant {
  /** Identifies the claims that occupy this node's slots. */
  isOurs(token: string): boolean;
  /** Whether this claim's set has fetched its files, and so no longer uses a connection to its site. */
  hasReleasedSite(token: string): boolean;
  /** The number of transfers that one slot should take from a lane. */
  setSizeFor(lane: string, isKnownSmall: boolean): number;
  /** Whether the lane's site has just reported an overload to this user. */
  isPaused(ownerId: string, lane: string): boolean;
}

export interface Claims {
  sets: ClaimedSet[];
  /** When the next waiting transfer becomes due. */
  nextDueAt: number | null;
}

/**
 * `taken`: another transfer is about to publish the same path.
 * `taken_by_same`: likewise, and its file has the same content.
 * `refused`: the job was cancelled or paused, or its claim is lost.
 * `movedTo`: the job's folder in a home was renamed or moved in Files after the job was claimed.
 */
export type BeginCommitResult = 'begun' | 'taken' | 'taken_by_same' | 'refused' | { movedTo: string };

/** The queue operations that the worker needs. */
export interface JobQueue {
  claim(claimant: Claimant): Promise<Claims>;
  /** Records a reserved job as running. Resolves to false if the job may not run, or has lost its reservation. */
  start(job: Job): Promise<boolean>;
  /** Extends the workers' leases. Resolves to the tokens of the attempts that must stop. */
  renew(tokens: string[]): Promise<Map<string, StopRequest>>;
  /** Takes back the jobs whose worker's lease has expired. Resolves to the milliseconds until the next expiry. */
  reap(): Promise<number>;
  earlierFetches(jobs: Job[]): Promise<(EarlierFetch | null)[]>;
  /** Whether a later transfer has already saved a file at this path. */
  isSuperseded(job: Job, path: string): Promise<boolean>;
  /** Resolves to false if the claim is lost. */
  saveCheckpoint(job: Job, checkpoint: Checkpoint): Promise<boolean>;
  /** The caller may publish a file only if its result is `begun`. */
  beginMany(commits: [Job, Commit][]): Promise<BeginCommitResult[]>;
  withdrawCommit(job: Job): Promise<void>;
  /** Records outcomes. A result is false if the job's claim is lost. */
  finishMany(outcomes: [Job, Outcome][]): Promise<boolean[]>;
  /** Announces that this node has stopped claiming, so that the other nodes check for claimable transfers. */
  leave(): Promise<void>;
}
