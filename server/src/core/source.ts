import { z } from 'zod';
import type { ChunkStream } from '../lib/bytes.ts';

/** Half-open: `end` is the first byte that is not included. */
export interface ByteRange {
  start: number;
  end: number;
}

export const versionSchema = z.record(z.string(), z.string());
export type Version = z.infer<typeof versionSchema>;

export const remoteFileSchema = z.object({
  /** Fit for a disk. */
  name: z.string(),
  /** Other names that a checksum list may know it by. */
  aliases: z.array(z.string()),
  size: z.number().nullable(),
  /** For a file that is decoded on its way: its size before that. */
  encodedSize: z.number().optional(),
  /** What lets the source recognise this same file later. With null, no two readings may be joined. */
  version: versionSchema.nullable(),
  modifiedAt: z.number().optional(),
  /** A checksum will vouch for the whole, so any reading of this size may be joined, whatever its version. */
  isPooled: z.boolean().optional(),
  /** The far side says that it serves ranges. */
  offersRanges: z.boolean(),
  /** It can be read from any offset, but by only one stream at a time. */
  isSequential: z.boolean().optional(),
  /** Nothing shows where it ends. The source clears this if it finds that out by the end of the reading. */
  isEndInDoubt: z.boolean().optional(),
});
export type RemoteFile = z.infer<typeof remoteFileSchema>;

/** An open stream of a file's bytes. Its body throws a `TransferError` if it is cut, after yielding what arrived. */
export interface Reading {
  file: RemoteFile;
  start: number;
  /** Where the body will stop, if that is known. It may be short of what was asked. */
  end: number | null;
  body: ChunkStream;
  close(): void;
}

export type RangeAnswer =
  /** The same file, from `start` or from before it. */
  | { kind: 'range'; reading: Reading }
  /** The whole of whatever is there now. */
  | { kind: 'whole'; reading: Reading; changed: boolean }
  /** Nothing usable; the file can only be opened afresh. */
  | { kind: 'refused'; changed: boolean };

export interface KnownVersion {
  version: Version;
  size: number;
}

export interface Source {
  /** Ends any session that it has opened. */
  close?(): void;
  open(signal: AbortSignal): Promise<Reading>;
  /** Null if the far side says that it still has this version. */
  openIfChanged?(known: KnownVersion, signal: AbortSignal): Promise<Reading | null>;
  /** `end` is infinite for a file of unknown size. */
  openRange(file: RemoteFile, start: number, end: number, signal: AbortSignal): Promise<RangeAnswer>;
}

/** Each of these makes a new source. */
export interface JobSources {
  /** The file's own, and then its mirrors. An upload has none. */
  files: (() => Source)[];
  checksumList: (() => Source) | null;
}
