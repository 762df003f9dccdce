import { request as send } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { startSite } from './site.ts';

/**
 * Starts a reverse proxy in front of a real server, to add behaviour that the server lacks. `answer(visit, body,
 * forward)` either replies itself or returns `forward(changes)`, which forwards the request and resolves to the reply's
 * body.
 */
export function startReverseProxy(port, answer) {
  return startSite(async (visit) => {
    const { request, response } = visit;
    const body = await buffer(request).catch(() => null);
    const forward = ({ body: sent = body, headers = {}, ...changes } = {}) =>
      new Promise((resolve) => {
        const { 'transfer-encoding': _framing, ...given } = request.headers;
        const options = {
          host: '127.0.0.1',
          port,
          method: request.method,
          path: request.url,
          ...changes,
          headers: { ...given, ...headers, 'content-length': sent.length },
        };
        const passed = send(options, async (reply) => {
          const bytes = await buffer(reply);
          response.writeHead(reply.statusCode, reply.headers).end(bytes);
          resolve(bytes);
        });
        passed.on('error', () => resolve(response.destroy())).end(sent);
      });
    if (body) await answer(visit, body, forward);
  });
}
