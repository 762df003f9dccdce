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

/** A server showed a key or a certificate that is not the pinned one. Its user can accept the fingerprint `seen`. */
export class UnknownServer extends TransferError {
  constructor(
    code: ErrorCode,
    message: string,
    readonly seen: string,
  ) {
    super('permanent', code, message);
  }
}

export function pinMismatch(host: string, what: 'host key' | 'certificate', seen: string): UnknownServer {
  const advice =
    'Either it was replaced, or someone is posing as the server. Ask its owner before you accept the new one under Connections.';
  return new UnknownServer(
    'host_key_mismatch',
    `${host} showed the ${what} ${seen}, which is not the pinned one. ${advice}`,
    seen,
  );
}

export function tooSlow(): TransferError {
  return new TransferError('transient', 'stalled', 'It did not answer in time.');
}

export function listingFailed(message: string): TransferError {
  return new TransferError('permanent', 'listing_failed', message);
}

export const INTERNAL_ERROR = "Something went wrong inside Towline. The server's log has the details.";

/** A far side's own "no", for protocols in which that does not show whether it will pass. */
export class Refusal extends TransferError {}

/** The far side has heard a request and turned it down, as opposed to a broken line or a refused login. */
export function isRefusal(error: unknown): error is TransferError {
  if (!(error instanceof TransferError)) return false;
  return error instanceof Refusal || (error.kind === 'permanent' && /^(remote|storage)_error$/.test(error.code));
}

/** For `.catch`, on a step that needs a right which the account may lack. */
export function ifRefused<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (isRefusal(error)) return fallback;
    throw error;
  };
}

/** A failure that has certainly left no file under the name that was asked for. */
export class NothingWritten extends Refusal {
  constructor({ kind, code, message, details }: TransferError) {
    super(kind, code, message, details);
  }
}

/** For a write that failed after it had cleared its name. */
export function withLossNoted({ kind, code, message, details }: TransferError): TransferError {
  return new TransferError(kind, code, `${message} Any file that it was to replace is gone.`, details);
}
