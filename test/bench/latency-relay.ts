import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onEnd } from '../support/scope.ts';

const ROUND_TRIP_MS = 50;

/** Forwards data in order, delayed by half a round trip. Nothing is sent before the time `notBefore`. */
function forwardWithDelay(from, to, notBefore = 0) {
  const inFlight = [];
  function deliver() {
    while (inFlight[0]?.at <= performance.now()) inFlight.shift().arrive();
    if (inFlight.length > 0) setTimeout(deliver, inFlight[0].at - performance.now());
  }
  function send(arrive) {
    const at = Math.max(performance.now(), notBefore) + ROUND_TRIP_MS / 2;
    if (inFlight.push({ at, arrive }) === 1) setTimeout(deliver, at - performance.now());
  }
  from.on('data', (bytes) => send(() => to.write(bytes)));
  from.on('error', () => {}).on('close', () => send(() => to.destroySoon()));
}

/**
 * Starts a relay to a loopback port that adds a 50 ms round trip and does not limit the rate. Connecting also takes one
 * round trip.
 */
export async function startLatencyRelay(port) {
  const clients = new Set();
  const disconnect = () => {
    for (const client of clients) client.destroy();
  };
  const relay = { port: 0, connections: 0, disconnect };
  const server = createServer({ noDelay: true }, (client) => {
    relay.connections += 1;
    clients.add(client.on('close', () => clients.delete(client)));
    const partner = connect({ port, host: '127.0.0.1', noDelay: true });
    forwardWithDelay(client, partner, performance.now() + ROUND_TRIP_MS);
    forwardWithDelay(partner, client, performance.now() + ROUND_TRIP_MS / 2);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onEnd(() => server.close());
  return Object.assign(relay, { port: server.address().port });
}
