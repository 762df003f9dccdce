import type { Clock } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import type { Allowance } from '../model/allowance.ts';
import type { ConnectionSlot } from '../model/connection-slot.ts';
import type { Deliveries } from '../model/deliveries.ts';
import type { Commit, EarlierFetch, Job, Outcome, PartialResult, Progress } from '../model/job.ts';
import type { BeginCommitResult, JobQueue } from '../model/job-queue.ts';
import type { RemoveFile } from '../model/removal.ts';
import type { JobSources, Reading } from '../model/source.ts';
import type { Staging } from '../model/staging.ts';
import type { LocalFiles, Store } from '../model/store.ts';
import type { StreamLimits } from './fetch/splitting.ts';

/** Thrown by a step when it finds that it has been cancelled, paused or replaced. */
export const STOPPED = new Error('The attempt was stopped.');

/** The work that one claim on a transfer performs. */
export interface Step {
  run(signal: AbortSignal): Promise<Outcome>;
  progress(): Progress | null;
  /**
   * Called after `run` has failed. If `keepBytes` is set, keeps the bytes that a later attempt can use. Returns a
   * description of what was kept.
   */
  partialResult(keepBytes: boolean): Promise<PartialResult>;
  /** Always called last. */
  close(isDone: boolean): Promise<void>;
}

/** Errors after which the bytes on disk are known or suspected to be wrong. */
export const INVALID_BYTES_CODES = ['checksum_mismatch', 'size_mismatch', 'file_changed', 'staged_copy_lost'];

/** The place where a job's bytes are staged. */
export interface Workspace {
  /** The name for a staged file that this claim creates. */
  stagedName: string;
  /** Throws if the staging disk has been unmounted since the workspace was opened. */
  checkMounted(): Promise<void>;
  newAllowance(): Allowance;
  /** The job's destination if it is on one of the server's disks, and otherwise null. */
  local: LocalFiles | null;
}

export interface WorkerDependencies {
  queue: JobQueue;
  staging: Staging;
  deliveries: Deliveries;
  limits: StreamLimits;
  clock: Clock;
  log: Log;
  retryDelaysMs: readonly number[];
  /** The retry delays for steps that depend on a connection. */
  deliveryRetryDelaysMs: readonly number[];
  workerLeaseMs: number;
  hasSpeedLimit(): boolean;
  /** Throws if the job's sender may no longer use its source or destination. */
  checkPermitted(job: Job): Promise<void>;
  removeFile: RemoveFile;
  /** Deletes files from the trash to free space for a file of this size, if the job's destination is on the server. */
  freeSpaceFor(job: Job, size: number): Promise<void>;
  sourcesFor(job: Job, slot: ConnectionSlot | undefined): JobSources;
  homeStoreFor(job: Job): Store;
  workspaceFor(job: Job): Promise<Workspace>;
}

/** What an attempt shares with the other attempts of its set. */
export interface SetAccess {
  /** Undefined if the download should have a connection of its own. */
  slot: ConnectionSlot | undefined;
  earlierFetch(): Promise<EarlierFetch | null>;
  /** True while the job is shown as waiting. */
  isReserved(): boolean;
  /** Resolves once the job is recorded as running. */
  started: Promise<void>;
  /**
   * Call this before a file is written as it arrives. If the result is true, wait for `started` first. The set may also
   * stop the attempt.
   */
  mustWaitToStream(reading: Reading): boolean;
  /** Call this when the source is no longer needed. Resolves when the set writes and commits its files. */
  onFetched(size: number): Promise<void>;
  /** The caller may publish only if the result is `begun`. */
  beginCommit(commit: Commit): Promise<BeginCommitResult>;
}

export interface AttemptDependencies extends WorkerDependencies {
  set: SetAccess;
}
