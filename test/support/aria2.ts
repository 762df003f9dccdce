import { once } from 'node:events';
import WebSocket from 'ws';
import { freePort, launch, requireProgram, untilListening } from './processes.ts';
import { onEnd, tempFolder, until } from './scope.ts';

/**
 * Returns a client for the aria2 RPC interface at `url`. `call` resolves to the result, or throws with the RPC error's
 * message.
 */
export function rpcAt(url, secret) {
  const token = `token:${secret}`;
  async function post(message) {
    const response = await fetch(url, {
      method: 'POST',
      body: typeof message === 'string' ? message : JSON.stringify(message),
    });
    return { status: response.status, body: await response.json() };
  }
  const send = (name, ...params) =>
    post({ jsonrpc: '2.0', id: 'x', method: `aria2.${name}`, params: [token, ...params] });
  async function call(...request) {
    const { result, error } = (await send(...request)).body;
    if (error) throw new Error(error.message);
    return result;
  }
  const when = (gid, isReached) =>
    until(`a download where ${isReached}`, () => call('tellStatus', gid).then((told) => isReached(told) && told));
  const reaches = (gid, wanted) => when(gid, ({ status }) => status === wanted);

  /** Opens a WebSocket and makes one call on it. Resolves to an array that collects the later notifications. */
  async function listen(first = { id: 1, method: 'aria2.getVersion', params: [token] }) {
    const socket = new WebSocket(url.replace('http', 'ws'), { origin: 'https://elsewhere.example' });
    onEnd(() => socket.terminate());
    await once(socket, 'open');
    socket.send(JSON.stringify(first));
    await once(socket, 'message');
    const heard = [];
    socket.on('message', (data) => heard.push(JSON.parse(data)));
    return heard;
  }
  return { url, token, post, send, call, when, reaches, listen };
}

export const rpcOf = ({ server, token }, secret = token) => rpcAt(`${server.url}jsonrpc`, secret);

/** Starts Debian's aria2, limited to one download at a time. */
export async function startAria2() {
  const [dir, port] = [tempFolder(), await freePort()];
  const options = [
    '--no-conf',
    '--quiet',
    '--enable-rpc',
    '--rpc-secret=s',
    `--rpc-listen-port=${port}`,
    '--disable-ipv6',
    '--enable-dht=false',
    '--no-proxy=127.0.0.1',
    '--max-concurrent-downloads=1',
    '--max-tries=1',
    '--split=1',
    `--dir=${dir}`,
    `--save-session=${dir}/.session`,
  ];
  await untilListening(port, launch(requireProgram('aria2c'), options));
  return { ...rpcAt(`http://127.0.0.1:${port}/jsonrpc`, 's'), dir };
}
