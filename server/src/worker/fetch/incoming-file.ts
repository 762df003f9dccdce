import type { HashAlgorithm, Speeds } from '@towline/shared';
import type { Allowance } from '../../model/allowance.ts';
import type { Checkpoint, Commit, Progress } from '../../model/job.ts';
import type { RemoteFile } from '../../model/source.ts';

/** A file on its way from its source into staging. */
export interface IncomingFile {
  readonly stagedName: string;
  /** Once the file has been received, its size is known. */
  readonly file: RemoteFile;
  progress(): Pick<Progress, 'bytes' | 'bytesPerSecond' | 'connections'>;
  /** Null if no speed was measured. */
  speeds(): Speeds | null;
  /** Receives the missing bytes, and resolves to the digests of the whole file. */
  receive(algorithms: HashAlgorithm[], allowance: Allowance, signal: AbortSignal): Promise<Map<HashAlgorithm, string>>;
  /** Makes sure that the verified file is synced in staging and has this date. Resolves to `copy` with its stamp. */
  store(copy: Commit, date: number | undefined): Promise<Commit>;
  /** Returns the checkpoint from which a later attempt can resume, or null if it would have to restart. */
  salvage(): Promise<Checkpoint | null>;
  close(): Promise<void>;
}
