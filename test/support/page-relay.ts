import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onEnd } from './scope.ts';

/**
 * Starts a loopback relay between a browser and the server. While `isSilent` is set, the relay accepts data and
 * forwards nothing. A request that matches `cutsReplyTo` or `swallowsReplyTo` reaches the server, but its reply is
 * lost: `cutsReplyTo` closes the socket, and `swallowsReplyTo` leaves it open.
 */
export async function startPageRelay(serverUrl) {
  const relay = { url: '', isSilent: false, cutsReplyTo: null, swallowsReplyTo: null, lostReplies: 0 };
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (browser) => {
    const towline = connect({ port: Number(new URL(serverUrl).port), host: '127.0.0.1', noDelay: true });
    // A socket is unusable once any of its bytes have been dropped.
    let fate = 'passes';
    for (const [one, other] of [
      [browser, towline],
      [towline, browser],
    ]) {
      sockets.add(one);
      one.on('error', () => {}).on('close', () => (one === browser || fate === 'passes') && other.destroySoon());
    }
    browser.on('data', (bytes) => {
      if (relay.isSilent) fate = 'dead';
      if (relay.cutsReplyTo?.test(bytes.toString('latin1'))) fate = 'cut';
      if (relay.swallowsReplyTo?.test(bytes.toString('latin1'))) fate = 'swallowed';
      if (fate !== 'dead') towline.write(bytes);
    });
    towline.on('data', (bytes) => {
      if (relay.isSilent) fate = 'dead';
      if (fate === 'passes') browser.write(bytes);
      else if (fate !== 'dead') relay.lostReplies += 1;
      if (fate === 'cut') browser.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onEnd(() => server.close() && [...sockets].map((socket) => socket.destroy()));
  relay.url = `http://127.0.0.1:${server.address().port}/`;
  return relay;
}
