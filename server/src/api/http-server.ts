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
import { createErrorHandler } from './problems.ts';
import { withPollFastPath } from './rest/polls.ts';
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
  /** False on a worker-only node, which answers only /healthz. */
  servesUsers: boolean;
}

export interface HttpServer {
  port: number;
  close(): Promise<void>;
}

const SHUTDOWN_GRACE_MS = 2 * SECOND;

/** The hashes of the two fixed style elements that the page's menus and trees add: for touch presses, and for iOS scrolling. */
const REACT_ARIA_STYLES = [
  "'sha256-38RhXrc7EdReTKsOm23ZPOCUgniTUUcjky8QOOrQx6o='",
  "'sha256-gYiS/BvZvRcK27JIXTuwhZ3hs2+VJ1X+2gUlE+farlg='",
];

/** AriaNg adds its own slash before the path that the user enters, so a double slash is accepted too. */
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
    styleSrc: ["'self'", ...REACT_ARIA_STYLES],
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
      // HSTS is left to the proxy that holds the certificate. The referrer policy is not `no-referrer`, because
      // browsers would then send "Origin: null".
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
            : new Problem(
                'unavailable',
                'This node is a worker and does not serve the page or the API. Use a web node.',
              ),
        ),
      )
      .use(`${basePath}/api`, createRouter(services))
      .use(rpcPaths(basePath), rpcRouter(rpc))
      .use(`${basePath}/assets`, express.static(`${pageFolder}/assets`, { immutable: true, maxAge: '1y' }))
      .use(basePath || '/', express.static(pageFolder))
      .use(() => {
        throw new Problem('not_found', 'There is nothing at this address.');
      })
      .use(createErrorHandler(services.log, services.shutdown))
  );
}

/**
 * Reports whether TCP connections may be waiting to be accepted. Node accepts one per event loop iteration, so a
 * backlog is assumed until an iteration passes without a new one.
 */
function watchBacklog(server: Server, onChange: (hasBacklog: boolean) => void): void {
  let state: 'none' | 'accepted' | 'looking' = 'none';
  function check(): void {
    state = state === 'accepted' ? 'looking' : 'none';
    if (state === 'none') onChange(false);
    else setImmediate(check);
  }
  server.on('connection', () => {
    if (state === 'none') {
      onChange(true);
      setImmediate(check);
    }
    state = 'accepted';
  });
}

/** Serves the page, the API with its WebSocket, and aria2's RPC. */
export async function listen(services: Services, options: HttpOptions): Promise<HttpServer> {
  const rpc = new JsonRpc(services);
  const expressApp = createExpress(services, rpc, options);
  // Keep idle sockets open for longer than a proxy does, so that the proxy never sends a request on a socket that is
  // being closed.
  const server = createServer(
    { keepAliveTimeout: 75 * SECOND, maxHeaderSize: 64 * KiB, requestTimeout: 12 * HOUR },
    options.servesUsers ? withPollFastPath(services, options.basePath, expressApp) : expressApp,
  );
  // An upload may take hours, but no request may be idle for long.
  server.setTimeout(5 * MINUTE);
  watchBacklog(server, (hasBacklog) => services.immediate.setBacklog(hasBacklog));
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
      const idleCloser = setInterval(() => server.closeIdleConnections(), 20);
      const deadline = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
      await Promise.all([updates.close(), rpcSockets.close(), closed]);
      clearInterval(idleCloser);
      clearTimeout(deadline);
    },
  };
}
