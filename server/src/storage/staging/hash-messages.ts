import type { HashAlgorithm } from '@towline/shared';
import type { Prefix } from '../../model/staging.ts';

/**
 * The first `advance` message for an id starts its hash. `final` requests the digest once `upTo` bytes are hashed.
 * `prefix` is the hash that the start of the file must have. `peek` requests the digest of the bytes hashed so far,
 * after the next slice.
 */
export type HashRequest =
  | {
      type: 'advance';
      id: number;
      descriptor: number;
      algorithm: HashAlgorithm;
      upTo: number;
      final: boolean;
      peek: boolean;
      prefix: Prefix | undefined;
    }
  | { type: 'abandon'; id: number };

/** `changed` means that the file is too short or does not match the prefix. */
export type HashResult =
  { id: number; hex: string } | { id: number; changed: true } | { id: number; errorCode: string };

export type HashMessage = HashResult | { id: number; peeked: Prefix };
