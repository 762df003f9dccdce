import type { Commit, KnownFile } from './job.ts';
import { TransferError } from './transfer-error.ts';

/**
 * What a path holds, compared with the file that is to be saved there.
 * - `hidden`: the account may not check the path, so it is treated as free.
 * - `unreadable`: a file is there, but it could not be compared.
 * - `collected`: the same file was there, and it disappeared while it was compared.
 */
export type Found = 'free' | 'hidden' | 'same' | 'other' | 'unreadable' | 'collected' | 'not_a_file';

export interface Inspection {
  /** The commit that would save the file at the inspected path. */
  commit: Commit;
  found: Found;
}

/** `taken` if another file has the path. `lost` if the file in staging was changed or removed. */
export type PublishResult = 'published' | 'taken' | 'lost';

/** `unpublished` if saving must start again. An object if the commit is still staged and only has to be published. */
export type Recovery = 'published' | 'unpublished' | { isPathTaken: boolean };

/** The destination of one attempt. `Committer` calls these methods in the order that survives a crash. */
export interface Store {
  /** Checks the wanted path, or its numbered variant such as "a (1).pdf". */
  inspect(copy: Commit, number: number): Promise<Inspection>;
  /** Prepares the file without making it visible. Resolves to the commit that must be recorded. */
  stage(inspection: Inspection): Promise<Commit>;
  /** Makes the file visible. It overwrites an existing file only with `replace`. */
  publish(commit: Commit, replace: boolean): Promise<PublishResult>;
  /** Finds out what became of an interrupted commit. Throws `outcome_unknown` if that is impossible. */
  recover(commit: Commit): Promise<Recovery>;
}

/** Cheap checks of a destination on the server's own disks, which can spare a download. */
export interface LocalFiles {
  /** Null if the path is free. The size is null for anything that is not a file. */
  stat(path: string): Promise<{ size: number | null } | null>;
  /** Resolves to the file's stamp if its path still holds the same content, and to null otherwise. */
  find(file: KnownFile): Promise<string | null>;
}

export function nameTaken(path: string, found: Found): TransferError {
  const finding = found === 'other' ? 'with different content' : 'and cannot be read for comparison';
  const message =
    found === 'not_a_file'
      ? `"${path}" already exists and is not a file. Rename it, or choose to keep both.`
      : `"${path}" already exists ${finding}. Choose whether to replace it or keep both.`;
  return new TransferError('permanent', 'name_taken', message);
}

/** For a delivery that may or may not have reached the partner. */
export function deliveryUnknown(finding: string): TransferError {
  const advice =
    'The recipient may already have collected the file. Ask them, and use "Send again" only if they did not receive it.';
  return new TransferError('permanent', 'outcome_unknown', `${finding} ${advice}`);
}
