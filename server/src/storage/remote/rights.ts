// Helpers for testing what an account is allowed to do on a connection.

import type { Content, ProbeResult } from '../../model/remote.ts';
import { fallbackIfRejected, isRemoteRejection, TransferError } from '../../model/transfer-error.ts';
import { NO_CONTENT } from './content.ts';

export type WriteProbe = Omit<ProbeResult, 'list' | 'look' | 'madeFolder'>;

export const DIRECT_MODE_ADVICE = 'turn on "Write under the final name" (direct)';

/** Adds advice to a refusal that a write-only drop folder would cause. */
export function withDirectAdvice({ kind, code, message, details }: TransferError): TransferError {
  return new TransferError(
    kind,
    code,
    `${message} If the account has only write permission, ${DIRECT_MODE_ADVICE}.`,
    details,
  );
}

/** The content of a test file. */
export const PROBE_CONTENT: Content = { ...NO_CONTENT, size: 1, read: async () => Buffer.from('\n') };

export function isAllowed(work: Promise<unknown>): Promise<boolean> {
  return work.then(() => true, fallbackIfRejected(false));
}

/** A `.catch` handler for a test write. Converts a refusal into a probe result and rethrows any other error. */
export function writeRefused(error: unknown): WriteProbe {
  if (!isRemoteRejection(error)) throw error;
  return { write: false, rename: null, remove: null, reason: error.message };
}
