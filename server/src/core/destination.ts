/** Recorded before a verified file is published, so that a crash can be recovered from. */
export interface Commit {
  staged: string;
  /** Earlier claims' names for the file, oldest first. It is under one of them until this claim renames it. */
  stagedBefore?: string[];
  /** The path that was asked for. */
  wanted: string;
  /** The path that is being published; it differs from `wanted` if that was taken. */
  path: string;
  size: number;
  sha256: string;
  /** It matched a checksum that the user gave. */
  verified: boolean;
  /** On a connection: what was staged there. */
  handle?: string;
  /** On a connection: it is known to have been published, and only its marker may be missing. */
  isPublished?: boolean;
}

export interface Destination {
  /** The paths that a file may get, in order, without those that are taken. */
  freePaths(wanted: string): AsyncIterable<string>;
  /** Makes the staged file visible, whole and durably. It never overwrites. */
  publish(commit: Commit): Promise<'published' | 'taken'>;
  /** Puts an interrupted commit beyond the reach of its earlier claims, and then says what became of it. */
  takeOver(commit: Commit): Promise<'published' | 'staged' | 'unknown'>;
}
