import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';

/** The two calls that touch the network. Tests of the address policy replace them, so that no packet is sent. */
export interface Tcp {
  resolve(host: string): Promise<string[]>;
  connect(addresses: string[], port: number, signal: AbortSignal): Promise<Socket>;
}

/** Node's default of 250 ms for each address is too little for a distant site. */
const TIME_PER_ADDRESS_MS = 2500;

/** Waits until a new socket emits `event`. Destroys the socket on an error or abort. */
export async function waitUntilReady<S extends Socket>(socket: S, event: string, signal: AbortSignal): Promise<S> {
  // A socket has no listener while it is handed from one owner to the next, and an unhandled error would end the
  // process.
  socket.on('error', () => {});
  try {
    await once(socket, event, { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

export const systemTcp: Tcp = {
  async resolve(host: string): Promise<string[]> {
    return (await lookup(host, { all: true })).map(({ address }) => address);
  },

  connect(addresses: string[], port: number, signal: AbortSignal): Promise<Socket> {
    // The host name is a placeholder. It makes Node call `lookup` and then try these addresses one after another.
    const fixedLookup: LookupFunction = (_host, _options, callback) =>
      process.nextTick(
        callback,
        null,
        addresses.map((address) => ({ address, family: isIP(address) })),
      );
    const options = {
      host: 'checked.invalid',
      port,
      lookup: fixedLookup,
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: 30_000,
    };
    return waitUntilReady(
      connect({ ...options, autoSelectFamily: true, autoSelectFamilyAttemptTimeout: TIME_PER_ADDRESS_MS }),
      'connect',
      signal,
    );
  },
};
