import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Problem } from '@towline/shared';
import express, { type Express } from 'express';
import helmet from 'helmet';
import { KiB } from '../lib/bytes.ts';
import { HOUR, MINUTE, SECOND } from '../lib/clock.ts';
import { rpcRouter } from './aria2/http.ts';
import { JsonRpc } from './aria2/json-rpc.ts';
import { RpcSockets } from './aria2/sockets.ts';
import { answerProblems } from './problems.ts';
import { answeringPolls } from './rest/polls.ts';
import { createRouter } from './rest/router.ts';
import type { Services } from './services.ts';
import { Updates } from './updates.ts';

export interface HttpOptions {
  host: string;
  port: number;
  /** Empty, or a prefix such as `/towline`. */
  basePath: string;
  trustedProxies: string[];
  /** The folder of the built page. */
  pageFolder: string;
  /** False on a node that only works the queue, and so answers only /healthz. */
  servesUsers: boolean;
}

export interface HttpServer {
  port: number;
  close(): Promise<void>;
}

const LAST_REQUESTS_MS = 2 * SECOND;

/** AriaNg puts a slash of its own before the path that the user enters. */
function rpcPaths(basePath: string): string[] {
  return [`${basePath}/jsonrpc`, `/${basePath}/jsonrpc`];
}

function createExpress(
  services: Services,
  rpc: JsonRpc,
  { basePath, trustedProxies, pageFolder, servesUsers }: HttpOptions,
): Express {
  const directives = {
    defaultSrc: ["'self'"],
    imgSrc: ["'self'", 'data:'],
    objectSrc: ["'none'"],
    baseUri: ["'none'"],
    formAction: ["'self'"],
    frameAncestors: ["'none'"],
  };
  return (
    express()
      .set('etag', false)
      .set('trust proxy', trustedProxies)
      // HSTS is left to the proxy that holds the certificate. With no referrer at all, browsers would send "Origin: null".
      .use(
        helmet({
          contentSecurityPolicy: { useDefaults: false, directives },
          strictTransportSecurity: false,
          referrerPolicy: { policy: 'same-origin' },
        }),
      )
      .get(['/healthz', `${basePath}/healthz`], (_request, response) => {
        const stopped = services.stopped();
        response.status(stopped.length > 0 ? 503 : 200).json({ ok: stopped.length === 0, stopped });
      })
      .use((_request, _response, next) =>
        next(
          servesUsers
            ? undefined
            : new Problem('unavailable', 'This node only works the queue. Ask one that serves the web.'),
        ),
      )
      .use(`${basePath}/api`, createRouter(services))
      .use(rpcPaths(basePath), rpcRouter(rpc))
      .use(`${basePath}/assets`, express.static(`${pageFolder}/assets`, { immutable: true, maxAge: '1y' }))
      .use(basePath || '/', express.static(pageFolder))
      .use(() => {
        throw new Problem('not_found', 'There is nothing at this address.');
      })
      .use(answerProblems(services.log, services.closing))
  );
}

/** Node accepts one connection in each turn of its loop, so others may be waiting until a turn goes by without one. */
function watchBacklog(server: Server, note: (isThere: boolean) => void): void {
  let state: 'none' | 'accepted' | 'looking' = 'none';
  function look(): void {
    state = state === 'accepted' ? 'looking' : 'none';
    if (state === 'none') note(false);
    else setImmediate(look);
  }
  server.on('connection', () => {
    if (state === 'none') {
      note(true);
      setImmediate(look);
    }
    state = 'accepted';
  });
}

/** Serves the page, the API with its WebSocket, and aria2's RPC. */
export async function listen(services: Services, options: HttpOptions): Promise<HttpServer> {
  const rpc = new JsonRpc(services);
  const usual = createExpress(services, rpc, options);
  // Idle connections outlast a proxy's, so that it never sends a request down one that is just being closed.
  const server = createServer(
    { keepAliveTimeout: 75 * SECOND, maxHeaderSize: 64 * KiB, requestTimeout: 12 * HOUR },
    options.servesUsers ? answeringPolls(services, options.basePath, usual) : usual,
  );
  // An upload may take hours, but no request may be silent for long.
  server.setTimeout(5 * MINUTE);
  watchBacklog(server, (isThere) => services.immediate.noteBacklog(isThere));
  await once(server.listen({ host: options.host, port: options.port, backlog: 4096 }), 'listening');

  const [updates, rpcSockets] = [new Updates(services), new RpcSockets(services, rpc)];
  server.on('upgrade', (request, stream, head) => {
    const path = options.servesUsers ? request.url?.replace(/\/?(\?.*)?$/s, '') : null;
    if (path === `${options.basePath}/api/updates`) void updates.accept(request, stream, head);
    else if (rpcPaths(options.basePath).includes(path ?? '')) rpcSockets.accept(request, stream, head);
    else stream.destroy();
  });

  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const deadline = setTimeout(() => server.closeAllConnections(), LAST_REQUESTS_MS);
      await Promise.all([updates.close(), rpcSockets.close(), closed]);
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}
