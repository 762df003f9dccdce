import type { ErrorCode, Failure } from '@towline/shared';

/**
 * `transient` may pass by itself, and is retried within the budget. `permanent` is never retried.
 * `held` needs someone to act, such as freeing the disk, and is waited out with no budget.
 */
export type ErrorKind = 'transient' | 'permanent' | 'held';

interface Details {
  httpStatus?: number;
  /** The far side asked not to be tried again sooner. */
  retryAfterMs?: number;
  cause?: unknown;
}

/** An error classified where it arose. Its message is shown and logged, so it holds no query string or secret. */
export class TransferError extends Error {
  constructor(
    readonly kind: ErrorKind,
    readonly code: ErrorCode,
    message: string,
    readonly details: Details = {},
  ) {
    super(message, { cause: details.cause });
  }

  toFailure(): Failure {
    const { httpStatus } = this.details;
    return {
      code: this.code,
      message: this.message,
      permanent: this.kind === 'permanent',
      ...(httpStatus && { httpStatus }),
    };
  }
}

/** The `code` that Node and its libraries put on errors, or the empty string. */
export function systemCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

/** An SSH server showed another key than the pinned one. `seen` is its fingerprint. */
export class HostKeyError extends TransferError {
  readonly seen: string;

  constructor(host: string, seen: string) {
    const advice =
      'Either it was replaced, or someone is posing as the server. Ask its owner before you accept the new one under Connections.';
    super(
      'permanent',
      'host_key_mismatch',
      `${host} showed the host key ${seen}, which is not the pinned one. ${advice}`,
    );
    this.seen = seen;
  }
}

export function tooSlow(): TransferError {
  return new TransferError('transient', 'stalled', 'It did not answer in time.');
}

export const INTERNAL_ERROR = "Something went wrong inside Towline. The server's log has the details.";
