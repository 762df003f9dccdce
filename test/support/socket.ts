import { once } from 'node:events';
import { WebSocket } from 'ws';
import { onEnd } from './scope.ts';

/** Opens the API's WebSocket. `received` collects the transfers that the server pushes. */
export function openSocket(server, headers) {
  const socket = new WebSocket(`${server.url.replace('http', 'ws')}api/updates`, { headers });
  onEnd(() => socket.terminate());
  const received = [];
  socket.on('message', (data) => received.push(...JSON.parse(data).items));
  return once(socket, 'open').then(() => ({ socket, received }));
}
