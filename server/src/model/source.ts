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
  /** A sanitized file name. */
  name: z.string(),
  /** Other names under which a checksum list may list the file. */
  aliases: z.array(z.string()),
  size: z.number().nullable(),
  /** For a file that is decoded during the download: its size before decoding. */
  encodedSize: z.number().optional(),
  /** Lets the source recognise the same file later. If null, bytes from two readings must not be combined. */
  version: versionSchema.nullable(),
  modifiedAt: z.number().optional(),
  /**
   * True if a checksum will verify the whole file. Any reading of the same size may then be combined, whatever its
   * version.
   */
  isPooled: z.boolean().optional(),
  /** True if the server advertises range requests. */
  offersRanges: z.boolean(),
  /** True if the file can be read from any offset, but by only one stream at a time. */
  isSequential: z.boolean().optional(),
  /**
   * True if nothing shows where the file ends. The source clears the flag if it can confirm the end by the time the
   * reading finishes.
   */
  isEndInDoubt: z.boolean().optional(),
});
export type RemoteFile = z.infer<typeof remoteFileSchema>;

/**
 * An open stream of a file's bytes. If the stream is interrupted, the body yields what arrived and then throws a
 * `TransferError`.
 */
export interface Reading {
  file: RemoteFile;
  start: number;
  /** The offset at which the body will end, if known. It may be before the requested end. */
  end: number | null;
  body: ChunkStream;
  /** True if the body shares an HTTP/2 connection with other downloads. */
  isMultiplexed?: boolean;
  /** True if other downloads wait for the HTTP/1.1 connection that carries the body. */
  blocksOthers?: boolean;
  close(): void;
}

export type RangeResponse =
  /** The same file, starting at or before the requested offset. */
  | { kind: 'range'; reading: Reading }
  /** The whole file in its current version. */
  | { kind: 'whole'; reading: Reading; changed: boolean }
  /** No usable response. The file must be opened again from the start. */
  | { kind: 'refused'; changed: boolean };

export interface KnownVersion {
  version: Version;
  size: number;
}

export interface Source {
  /** Closes any session that the source has opened. */
  close?(): void;
  open(signal: AbortSignal): Promise<Reading>;
  /** Resolves to null if the server reports that the known version is still current. */
  openIfChanged?(known: KnownVersion, signal: AbortSignal): Promise<Reading | null>;
  /** `end` is infinite for a file of unknown size. */
  openRange(file: RemoteFile, start: number, end: number, signal: AbortSignal): Promise<RangeResponse>;
}

/** Factories. Each call creates a new source. */
export interface JobSources {
  /** The primary source, followed by its mirrors. Empty for an upload. */
  files: (() => Source)[];
  checksumList: (() => Source) | null;
}
