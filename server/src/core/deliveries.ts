import type { Job } from './job.ts';
import type { Remote } from './remote.ts';

export interface DeliverySession {
  remote: Remote;
  /** The pattern of the marker file; empty for none. */
  marker: string;
  /** Files are written under their final names. */
  isDirect: boolean;
}

export interface LedgerEntry {
  path: string;
  sha256: string;
  /** Null while it is not known to have arrived. */
  deliveredAt: number | null;
  /** The transfer that made the entry has not ended yet. */
  isUnderWay: boolean;
}

/** What the engine needs to deliver to connections. */
export interface Deliveries {
  open(connectionId: string, signal: AbortSignal): Promise<DeliverySession>;
  /** The entry that another transfer has made for this job's business key. */
  ledgerEntry(job: Job): Promise<LedgerEntry | null>;
  /** Notes something temporary on the far side, until it is swept or published. False if the claim is lost. */
  noteLeftover(job: Job, handle: string, resumeKey: string | null): Promise<boolean>;
  /** The leftover that this job has noted under that key. */
  resumableLeftover(job: Job, resumeKey: string): Promise<string | null>;
  /** Has the job's resumable leftovers swept like any others. */
  giveUpParts(job: Job): Promise<void>;
  /** Removes what this job, and transfers that are over, have left on its connection. What cannot go now stays noted. */
  sweep(job: Job, remote: Remote, signal: AbortSignal): Promise<void>;
}
