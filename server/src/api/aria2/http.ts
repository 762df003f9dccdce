import express, { type ErrorRequestHandler, type Response, Router } from 'express';
import { z } from 'zod';
import { toProblem } from '../problems.ts';
import { failure, type JsonRpc, MAX_MESSAGE_BYTES, type RpcResponse } from './json-rpc.ts';

const querySchema = z.object({ method: z.string(), id: z.string(), params: z.string() }).partial().catch({});

function send(response: Response, reply: RpcResponse | RpcResponse[]): void {
  // Errors use status 400, because AriaNg treats any 2xx status as success.
  response
    .status('error' in reply ? 400 : 200)
    .type('application/json-rpc')
    .send(JSON.stringify(reply));
}

/**
 * Builds the JSON-RPC message from a GET query. If the query has neither a method nor an id, `params` holds a batch.
 */
function messageFromQuery(query: unknown): string {
  const { method, id, params = '' } = querySchema.parse(query);
  // Query parsing has turned any unescaped plus sign of the base64 text into a space.
  const json = Buffer.from(params.replaceAll(' ', '+'), 'base64').toString();
  if (method === undefined && id === undefined) return json;
  return `{"params":${json || '[]'},${JSON.stringify({ method, id }).slice(1)}`;
}

/** Serves `/jsonrpc` over POST and GET. */
export function rpcRouter(rpc: JsonRpc): Router {
  const handleError: ErrorRequestHandler = (error, _request, response, next) => {
    const problem = toProblem(error);
    return problem ? send(response, failure(problem.message)) : next(error);
  };
  return Router()
    .all('/', (request, response, next) => {
      response.set({
        'cache-control': 'no-store',
        'cross-origin-resource-policy': 'cross-origin',
        'access-control-allow-origin': '*',
        'access-control-allow-methods': 'GET, POST',
        'access-control-allow-headers': request.headers['access-control-request-headers'] ?? 'content-type',
        'access-control-allow-private-network': 'true',
        'access-control-max-age': '7200',
      });
      return request.method === 'OPTIONS' ? void response.status(204).end() : next();
    })
    .get('/', async (request, response) => send(response, await rpc.answer(messageFromQuery(request.query))))
    .post('/', express.raw({ limit: MAX_MESSAGE_BYTES, type: () => true }), async (request, response) =>
      send(response, await rpc.answer(String(request.body ?? ''))),
    )
    .use(handleError);
}
