import { STATUS_CODES } from 'node:http';
import { PROBLEM_STATUS, Problem } from '@towline/shared';
import type { ErrorRequestHandler } from 'express';
import prettyBytes from 'pretty-bytes';
import { z } from 'zod';
import type { Log } from '../lib/log.ts';
import { DatabaseUnavailableError } from '../lib/loop.ts';
import { isDiskFullError } from '../model/storage-error.ts';
import { INTERNAL_ERROR, systemCode } from '../model/transfer-error.ts';

/** Matches the errors that Express and its body parser throw for a request that they cannot read. */
const requestErrorSchema = z.object({
  status: z.number().min(400).max(499),
  type: z.string().optional(),
  limit: z.number().optional(),
});

export const NOT_JSON = 'The request body is not valid JSON.';

/** The "disk full" error codes of SQLite and PostgreSQL. */
const DATABASE_FULL = ['SQLITE_FULL', '53100'];

/** Converts an expected error to a Problem. Returns null for an internal error. */
export function toProblem(error: unknown): Problem | null {
  if (error instanceof Problem) return error;
  if (error instanceof DatabaseUnavailableError)
    return new Problem('unavailable', "Towline's database is not responding. Try again in a moment.");
  if (isDiskFullError(error) || DATABASE_FULL.includes(systemCode(error)))
    return new Problem('no_room', "The server's disk is full, so nothing was saved. Free up some space and try again.");
  const requestError = requestErrorSchema.safeParse(error).data;
  if (!requestError) return null;
  if (requestError.limit)
    return new Problem(
      'too_large',
      `The request body is larger than the limit of ${prettyBytes(requestError.limit, { binary: true })}.`,
    );
  if (requestError.status === 416)
    return new Problem('range_not_satisfiable', 'The requested range is outside the file.');
  if (requestError.status === 404) return new Problem('not_found', 'There is nothing at this address.');
  // Do not use the parser's own message: it quotes the body, which may contain a password.
  return new Problem(
    'invalid_input',
    requestError.type === 'entity.parse.failed' ? NOT_JSON : 'The request could not be read.',
  );
}

export function problemDocument({ code, message, errors }: Problem): { status: number; body: string } {
  const status = PROBLEM_STATUS[code];
  return {
    status,
    body: JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, code, detail: message, errors }),
  };
}

export function createErrorHandler(log: Log, shutdown: AbortSignal): ErrorRequestHandler {
  return (error: unknown, request, response, _next) => {
    // During shutdown, a request can outlive its socket and then fail because the database is closed.
    const problem =
      toProblem(error) ?? (shutdown.aborted ? new Problem('unavailable', 'This server is shutting down.') : null);
    if (!problem) log.error({ err: error, method: request.method, path: request.path }, 'request failed');
    if (response.headersSent) return void response.destroy();
    const { status, body } = problemDocument(problem ?? new Problem('internal', INTERNAL_ERROR));
    if (problem?.code === 'unauthorized') response.set('www-authenticate', 'Bearer');
    if (problem?.code === 'unavailable') response.set('retry-after', '1');
    response.removeHeader('content-disposition');
    response.status(status).type('application/problem+json').send(body);
  };
}
