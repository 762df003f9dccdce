import type { Allowance } from '../core/allowance.ts';
import type { Deliveries } from '../core/deliveries.ts';
import type { Job, JobQueue, Outcome, PartialResult, Progress } from '../core/job.ts';
import type { RemoveFile } from '../core/removal.ts';
import type { JobSources } from '../core/source.ts';
import type { Staging } from '../core/staging.ts';
import type { LocalFiles, Store } from '../core/store.ts';
import type { Clock } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import type { StreamLimits } from './fetch/splitting.ts';

/** Thrown by a step that finds that it was cancelled, paused or replaced. */
export const STOPPED = new Error('The attempt was stopped.');

/** What one claim on a transfer has to do. */
export interface Step {
  run(signal: AbortSignal): Promise<Outcome>;
  progress(): Progress | null;
  /** After `run` has failed: leaves on disk what a later attempt can use, if that is wanted, and says what it is. */
  partialResult(keepBytes: boolean): Promise<PartialResult>;
  /** Always called last. */
  close(isDone: boolean): Promise<void>;
}

/** Errors after which the bytes on disk are known or suspected to be wrong. */
export const SPOILS_BYTES = ['checksum_mismatch', 'size_mismatch', 'file_changed', 'staged_copy_lost'];

/** Where a job's bytes are fetched to. */
export interface Workplace {
  /** For a file that this claim makes. */
  stagedName: string;
  /** Throws if the disk that the file is to be staged on has been unmounted since. */
  checkMounted(): Promise<void>;
  newAllowance(): Allowance;
  /** Its destination, if that is on one of the server's disks. */
  local: LocalFiles | null;
}

export interface EngineDependencies {
  queue: JobQueue;
  staging: Staging;
  deliveries: Deliveries;
  limits: StreamLimits;
  clock: Clock;
  log: Log;
  retryDelaysMs: readonly number[];
  /** For steps that wait on a connection. */
  deliveryRetryDelaysMs: readonly number[];
  workerLeaseMs: number;
  /** Throws if its sender may not use its source or destination any more. */
  checkPermitted(job: Job): Promise<void>;
  removeFile: RemoveFile;
  /** Has the trash make room for a file of this size at the job's destination, if that is on the server. */
  makeRoomFor(job: Job, size: number): Promise<void>;
  sourcesFor(job: Job): JobSources;
  homeStoreFor(job: Job): Store;
  workplaceFor(job: Job): Promise<Workplace>;
}
