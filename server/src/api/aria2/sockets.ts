import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type HistoryEvent, limits, SECOND } from '@towline/shared';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Caller } from '../../accounts/credentials.ts';
import { MiB } from '../../lib/bytes.ts';
import { Loop } from '../../lib/loop.ts';
import type { Change } from '../../queue/changes.ts';
import type { Services } from '../services.ts';
import { type JsonRpc, MAX_MESSAGE_BYTES, NOTIFICATIONS } from './json-rpc.ts';

const PING_EVERY_MS = 30 * SECOND;
/** Anyone can open a socket. If more than this many sockets have not sent a valid token, the oldest is closed. */
const MAX_UNAUTHENTICATED_SOCKETS = 64;
const MAX_UNSENT_BYTES = 16 * MiB;

interface Client {
  socket: WebSocket;
  /** The last token that was accepted on this socket. It determines whose notifications the socket receives. */
  token: string | null;
  userId: string | null;
  answeredPing: boolean;
  /** The downloads whose start has been announced to this client, so that a retry is not announced as a new start. */
  started: Set<string>;
  /** The end of the promise chain that handles messages and notifications in order. */
  tail: Promise<void>;
}

/** Serves `/jsonrpc` over WebSocket, with notifications. */
export class RpcSockets {
  readonly #services: Services;
  readonly #rpc: JsonRpc;
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });
  /** Oldest first. */
  readonly #clients = new Set<Client>();
  readonly #pingLoop: Loop;

  constructor(services: Services, rpc: JsonRpc) {
    const { clock, log, changes } = services;
    this.#services = services;
    this.#rpc = rpc;
    this.#pingLoop = new Loop({
      name: 'rpc sockets',
      everyMs: PING_EVERY_MS,
      clock,
      log,
      round: async () => this.#ping(),
    });
    this.#pingLoop.start();
    changes.onAny((change) => change.event && this.#notify(change, change.event));
  }

  accept(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    stream.on('error', () => stream.destroy());
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      const client: Client = {
        socket,
        token: null,
        userId: null,
        answeredPing: true,
        started: new Set(),
        tail: Promise.resolve(),
      };
      this.#clients.add(client);
      this.#closeOldest(null, MAX_UNAUTHENTICATED_SOCKETS);
      socket
        .on('error', () => socket.terminate())
        .on('close', () => this.#clients.delete(client))
        .on('pong', () => Object.assign(client, { answeredPing: true }))
        .on('message', (data) => this.#answer(client, String(data)));
    });
  }

  async close(): Promise<void> {
    await this.#pingLoop.stop();
    this.#server.close();
    for (const { socket } of this.#clients) socket.terminate();
  }

  #answer(client: Client, text: string): void {
    const onToken = (token: string, { user }: Caller): void => {
      const isNew = client.userId !== user.id;
      Object.assign(client, { token, userId: user.id });
      if (isNew) this.#closeOldest(user.id, limits.socketsPerUser);
    };
    // Stop reading until this message is answered, so that a client cannot pile up messages.
    client.socket.pause();
    this.#send(client, () => this.#rpc.answer(text, onToken).finally(() => client.socket.resume()));
  }

  #notify({ id, senderId }: Change, event: HistoryEvent['type']): void {
    const method = NOTIFICATIONS[event];
    for (const client of method ? this.#clients : []) {
      if (client.userId !== senderId || (event === 'attempt' && client.started.has(id))) continue;
      client.started[event === 'attempt' ? 'add' : 'delete'](id);
      this.#send(client, async () => {
        const caller = await this.#services.credentials.identify('token', client.token ?? '');
        return caller?.user.id === senderId ? { jsonrpc: '2.0', method, params: [{ gid: id }] } : null;
      });
    }
  }

  #send(client: Client, createMessage: () => Promise<object | null>): void {
    const { socket } = client;
    client.tail = client.tail.then(createMessage).then(
      (message) => {
        if (socket.bufferedAmount > MAX_UNSENT_BYTES) socket.terminate();
        else if (message) socket.send(JSON.stringify(message));
      },
      () => socket.terminate(),
    );
  }

  #closeOldest(userId: string | null, max: number): void {
    for (const client of [...this.#clients].filter((candidate) => candidate.userId === userId).slice(0, -max)) {
      this.#clients.delete(client);
      client.socket.terminate();
    }
  }

  #ping(): void {
    for (const client of this.#clients) {
      if (client.answeredPing) client.socket.ping();
      else client.socket.terminate();
      client.answeredPing = false;
    }
  }
}
