import type { HashAlgorithm } from '@towline/shared';
import type { Prefix } from '../core/staging.ts';

/**
 * The first `advance` of an id begins it. `final` asks for the digest once `upTo` bytes are hashed. `prefix` is
 * what the file must begin with. `peek` asks for the digest of what has been hashed after one more turn.
 */
export type HashOrder =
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

/** `changed` if the file is too short, or has not the prefix. */
export type HashResult =
  { id: number; hex: string } | { id: number; changed: true } | { id: number; errorCode: string };

export type HashMessage = HashResult | { id: number; peeked: Prefix };
