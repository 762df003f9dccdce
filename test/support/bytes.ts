import { createHash } from 'node:crypto';

export const KiB = 1024;
export const MiB = 1024 * KiB;

/**
 * Returns pseudo-random bytes that are the same for the same seed. No sequence repeats, so misplaced bytes are always
 * detected.
 */
export function noise(length, seed = '') {
  return createHash('shake128', { outputLength: length }).update(seed).digest();
}

export function hashOf(bytes, algorithm = 'sha256') {
  return createHash(algorithm).update(bytes).digest('hex');
}
