import type { Job } from './job.ts';
import type { Remote } from './remote.ts';

export interface DeliverySession {
  remote: Remote;
  /** The name pattern of the marker file. Empty if no marker is written. */
  marker: string;
  /** True if files are written directly under their final names. */
  isDirect: boolean;
  /** True if the settings show that another program collects the files. */
  isCollected: boolean;
}

export interface LedgerEntry {
  path: string;
  sha256: string;
  /** Null until the delivery is confirmed. */
  deliveredAt: number | null;
  /** True if the transfer that created the entry has not ended yet. */
  isInProgress: boolean;
}

/** What the worker needs to deliver to connections. */
export interface Deliveries {
  open(job: Job, signal: AbortSignal): Promise<DeliverySession>;
  /** Resolves to the entry that another transfer created for this job's business key, or to null. */
  ledgerEntry(job: Job): Promise<LedgerEntry | null>;
  /**
   * Records a temporary file or upload on the remote server, until it is swept or published. Resolves to false if the
   * claim is lost.
   */
  noteLeftover(job: Job, handle: string, resumeKey: string | null): Promise<boolean>;
  /** Resolves to the handle of the leftover that this job recorded under `resumeKey`, or to null. */
  resumableLeftover(job: Job, resumeKey: string): Promise<string | null>;
  /** Marks the job's resumable leftovers as no longer resumable, so that they are swept. */
  giveUpParts(job: Job): Promise<void>;
  /**
   * Removes the leftovers of this job and of ended transfers from the job's connection. A leftover that cannot be
   * removed now stays recorded.
   */
  sweep(job: Job, remote: Remote, signal: AbortSignal): Promise<void>;
}
