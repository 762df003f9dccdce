import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onEnd } from './scope.ts';

/**
 * Starts a TCP relay to a loopback port, which simulates the network path to a partner.
 * - `up` and `down` count the bytes to and from the partner.
 * - `fault({ way, after, kind })` cuts or freezes the socket after `after` more bytes in that direction.
 * - `isDown` refuses all new sockets.
 * - `dataPorts` are forwarded under the same port numbers, so the partner must be on another `host`. They share the
 * counters and faults.
 */
export async function startRelay(targetPort, { host = '127.0.0.1', dataPorts = [] } = {}) {
  const sockets = new Set();
  const relay = { targetPort, port: 0, up: 0, down: 0, connections: 0, isDown: false, pending: null };
  relay.fault = ({ way = 'up', after, kind = 'cut' }) =>
    new Promise((struck) => Object.assign(relay, { pending: { way, at: relay[way] + after, kind, struck } }));
  relay.dropAll = () => [...sockets].map((socket) => socket.destroy());
  relay.freezeAll = () => [...sockets].map((socket) => socket.unpipe().resume());

  function carry(from, to, way) {
    sockets.add(from);
    from.on('error', () => {}).on('close', () => sockets.delete(from) && to.destroySoon());
    from.pipe(to);
    from.on('data', (bytes) => {
      relay[way] += bytes.length;
      const { pending } = relay;
      if (pending?.way !== way || relay[way] < pending.at) return;
      relay.pending = null;
      from.unpipe(to);
      if (pending.kind === 'cut') to.destroy();
      else
        for (const socket of dataPorts.length > 0 ? sockets : [from])
          socket
            .unpipe()
            .on('data', () => {})
            .resume();
      pending.struck();
    });
  }

  async function listen(port, partnerPort) {
    const server = createServer({ noDelay: true, allowHalfOpen: port > 0 }, (client) => {
      if (port === 0) relay.connections += 1;
      if (relay.isDown) return void client.destroy();
      const partner = connect({ port: partnerPort(), host, noDelay: true });
      carry(client, partner, 'up');
      return void carry(partner, client, 'down');
    });
    await once(server.listen(port, '127.0.0.1'), 'listening');
    onEnd(() => server.close() && relay.dropAll());
    return server.address().port;
  }

  relay.port = await listen(0, () => relay.targetPort);
  for (const port of dataPorts) await listen(port, () => port);
  return relay;
}
