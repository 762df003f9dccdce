import type { ErrorCode, Failure } from '@towline/shared';

/**
 * `transient`: may resolve by itself, and is retried within the retry budget.
 * `permanent`: never retried.
 * `held`: needs someone to act, such as freeing disk space, and is retried without a limit.
 */
export type ErrorKind = 'transient' | 'permanent' | 'held';

interface Details {
  httpStatus?: number;
  loginSite?: string | undefined;
  blockedHost?: string;
  /** The minimum delay before a retry, as requested by the remote server. */
  retryAfterMs?: number;
  cause?: unknown;
}

/**
 * An error that is classified where it occurs. Its message is shown and logged, so it must contain no query string or
 * secret.
 */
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
    const { httpStatus, loginSite, blockedHost } = this.details;
    return {
      code: this.code,
      message: this.message,
      permanent: this.kind === 'permanent',
      ...(httpStatus && { httpStatus }),
      ...(loginSite && { loginSite }),
      ...(blockedHost && { blockedHost }),
    };
  }
}

export type OverloadStatus = 429 | 503;

/** Whether a site asks for fewer requests with this HTTP status. */
export function isOverloadStatus(status: number | undefined): status is OverloadStatus {
  return status === 429 || status === 503;
}

/** The `code` that Node and its libraries put on errors, or the empty string. */
export function systemCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

/**
 * A server presented a key or certificate that differs from the pinned one. The user can accept the fingerprint `seen`.
 */
export class UnknownServerError extends TransferError {
  constructor(
    code: ErrorCode,
    message: string,
    readonly seen: string,
  ) {
    super('permanent', code, message);
  }
}

export function pinMismatch(host: string, what: 'host key' | 'certificate', seen: string): UnknownServerError {
  const advice =
    "Either the server has changed, or someone is impersonating it. Check with the server's owner before you accept the new fingerprint under Connections.";
  return new UnknownServerError(
    'host_key_mismatch',
    `The ${what} of ${host} is ${seen}, which does not match the saved fingerprint. ${advice}`,
    seen,
  );
}

export function tooSlow(): TransferError {
  return new TransferError('transient', 'stalled', 'The remote server did not respond in time.');
}

export function listingFailed(message: string): TransferError {
  return new TransferError('permanent', 'listing_failed', message);
}

export const INTERNAL_ERROR = "Towline had an internal error. See the server's log for details.";

/** A rejection by the remote server, for protocols that do not reveal whether a rejection is temporary. */
export class RemoteRejectionError extends TransferError {}

/** Whether the remote server received a request and rejected it, as opposed to a network failure or a failed login. */
export function isRemoteRejection(error: unknown): error is TransferError {
  if (!(error instanceof TransferError)) return false;
  return (
    error instanceof RemoteRejectionError || (error.kind === 'permanent' && /^(remote|storage)_error$/.test(error.code))
  );
}

/**
 * For `.catch` on an operation that the account may not be allowed to do. Turns a rejection by the server into
 * `fallback`.
 */
export function fallbackIfRejected<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (isRemoteRejection(error)) return fallback;
    throw error;
  };
}

/** A failure that is guaranteed to have left no file under the requested name. */
export class NothingWrittenError extends RemoteRejectionError {
  constructor({ kind, code, message, details }: TransferError) {
    super(kind, code, message, details);
  }
}

/** Adds a warning to the error of a write that failed after it had removed any existing file of that name. */
export function withDataLossWarning({ kind, code, message, details }: TransferError): TransferError {
  return new TransferError(
    kind,
    code,
    `${message} If a file with that name already existed, it has been lost.`,
    details,
  );
}
