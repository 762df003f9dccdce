import {
  type Endpoint,
  type EndpointName,
  type Endpoints,
  limits,
  type ParsedInput,
  Problem,
  parseInput,
  type Reply,
} from '@towline/shared';
import type { Request, RequestHandler, Response } from 'express';
import { z } from 'zod';
import type { Actor } from '../../accounts/can.ts';
import type { Caller } from '../../accounts/credentials.ts';

type Identity<E extends Endpoint> = E extends { access: 'public' | 'anonymous' }
  ? { caller: Caller | null }
  : { caller: Caller; user: Actor };

export type Call<E extends Endpoint> = ParsedInput<E> & Identity<E> & { request: Request; response: Response };

/** A handler either returns the reply for the router to send, or sends its own response and returns `SENT`. */
type Handler<E extends Endpoint> = (
  call: Call<E>,
) => Promise<undefined extends Reply<E> ? unknown : Reply<E> | typeof SENT>;

export const SENT = Symbol('sent');

interface RouteWithMiddleware<E extends Endpoint> {
  /** Middleware that runs after the body has been read. */
  before?: RequestHandler[];
  /** Replaces the endpoint's schema, for a body that is too large to parse in one piece. */
  parseBody?(text: string): Promise<Call<E> extends { body: infer Body } ? Body : never>;
  handle: Handler<E>;
}

export type Route<E extends Endpoint> = Handler<E> | RouteWithMiddleware<E>;

export type Routes = { [Name in EndpointName]: Route<Endpoints[Name]> };

/** The routes for one table of endpoints. */
export type RoutesFor<Table> = Pick<Routes, keyof Table & EndpointName>;

/**
 * Returns a signal that aborts when the caller disconnects, so that nothing keeps waiting for a remote server on their
 * behalf.
 */
export function disconnectSignal(response: Response): AbortSignal {
  const controller = new AbortController();
  response.once('close', () => controller.abort(new Problem('unavailable', 'The client closed the connection.')));
  return controller.signal;
}

const keyHeaderSchema = z.object({
  'idempotency-key': z
    .string()
    .min(1)
    .max(
      limits.idempotencyKeyLength,
      `The Idempotency-Key can be at most ${limits.idempotencyKeyLength} characters long.`,
    )
    .optional(),
});

export function idempotencyKey(request: Request): string | null {
  return parseInput(keyHeaderSchema, request.headers)['idempotency-key'] ?? null;
}
