import { hasEnded } from '@towline/shared';
import { until } from '../support/scope.ts';

/** Calls the API as an account without the typed client, which knows only the current version's replies. */
export function rawApi(server, token) {
  async function send(method, path, body, headers = {}) {
    const isFile = Buffer.isBuffer(body);
    const reply = await fetch(`${server.url}api${path}`, {
      method,
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': isFile ? 'application/octet-stream' : 'application/json',
        ...headers,
      },
      body: isFile ? body : JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path} answered ${reply.status}: ${text}`);
    return reply.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
  }
  const get = (path) => send('GET', path);
  const when = (path, isReached) =>
    until(`${path} where ${isReached}`, () => get(path).then((answer) => isReached(answer) && answer)).catch(
      async (error) => Promise.reject(new Error(`${error.message} It answers ${JSON.stringify(await get(path))}`)),
    );
  return {
    token,
    send,
    get,
    when,
    post: (path, body = {}, headers = {}) => send('POST', path, body, headers),
    ended: ({ id }) => when(`/transfers/${id}`, hasEnded),
    waiting: ({ id }) => when(`/transfers/${id}`, ({ status, error }) => status === 'queued' && error),
  };
}
