import type { z } from 'zod';

/**
 * One route of the API. The server's router, the client and the OpenAPI document are all generated from these
 * definitions.
 */
export interface Endpoint {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Relative to `/api`. It may contain the parameters `:id` and `:userName`. */
  path: string;
  summary: string;
  /**
   * If omitted, any signed-in user may call the endpoint. An `anonymous` endpoint is reached from another site, and
   * ignores credentials.
   */
  access?: 'anonymous' | 'public' | 'admin';
  query?: z.ZodObject;
  body?: z.ZodType;
  /** The content type of a request body that is not JSON. */
  consumes?: string;
  maxBodyBytes?: number;
  /** If omitted, the response is 204, or has the content type in `produces`. */
  response?: z.ZodType;
  produces?: string;
  status?: 200 | 201 | 303;
}

type ParameterOf<E extends Endpoint, Name extends string> = E['path'] extends `${string}:${Name}${string}`
  ? Record<Name, string>
  : unknown;

type PathOf<E extends Endpoint> = ParameterOf<E, 'id'> & ParameterOf<E, 'userName'>;

type QueryOf<Query> = object extends Query ? { query?: Query } : { query: Query };

/** The input that a client passes. */
export type CallInput<E extends Endpoint> = PathOf<E> &
  (E extends { query: z.ZodType } ? QueryOf<z.input<E['query']>> : unknown) &
  (E extends { consumes: string } ? { content: Blob } : unknown) &
  (E extends { body: z.ZodType } ? { body: z.input<E['body']> } : unknown);

/** The parsed input that the route handler receives. */
export type ParsedInput<E extends Endpoint> = PathOf<E> &
  (E extends { query: z.ZodType } ? { query: z.output<E['query']> } : unknown) &
  (E extends { body: z.ZodType } ? { body: z.output<E['body']> } : unknown);

export type Reply<E extends Endpoint> = E extends { response: z.ZodType } ? z.output<E['response']> : undefined;
