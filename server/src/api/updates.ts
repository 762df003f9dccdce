import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { Problem, type Update } from '@towline/shared';
import { type WebSocket, WebSocketServer } from 'ws';
import { SECOND } from '../core/clock.ts';
import { Loop } from '../core/loop.ts';
import { MiB } from '../core/sizes.ts';
import { identify } from './identify.ts';
import { problemDocument } from './problems.ts';
import type { Services } from './services.ts';

const PUSH_EVERY_MS = 400;
const CHECK_EVERY_MS = 15 * SECOND;
const MOST_ROWS_IN_A_PUSH = 200;

interface Listener {
  socket: WebSocket;
  request: IncomingMessage;
  userId: string;
  changed: Set<string>;
  /** More has changed than is known or worth pushing, so the page must read everything again. */
  isStale: boolean;
  answeredPing: boolean;
}

/** The WebSocket. It only pushes: an open socket is no sign that the user is still there, so it is no heartbeat. */
export class Updates {
  readonly #services: Services;
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: 128 });
  readonly #listeners = new Set<Listener>();
  readonly #loops: Loop[];

  constructor(services: Services) {
    const { clock, log, changes } = services;
    this.#services = services;
    this.#loops = [
      new Loop({ name: 'push', everyMs: PUSH_EVERY_MS, clock, log, round: () => this.#push() }),
      new Loop({ name: 'sockets', everyMs: CHECK_EVERY_MS, clock, log, round: () => this.#check() }),
    ];
    for (const loop of this.#loops) loop.start();
    changes.onAny(({ id, userId }) => {
      for (const listener of this.#listeners)
        if (listener.userId === userId && !listener.isStale)
          listener.isStale = listener.changed.add(id).size > MOST_ROWS_IN_A_PUSH;
    });
    changes.onUnknown(() => {
      for (const listener of this.#listeners) listener.isStale = true;
    });
  }

  async accept(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    stream.on('error', () => stream.destroy());
    try {
      const caller = await identify(this.#services.credentials, request);
      if (!caller) throw new Problem('unauthorized', 'Sign in first.');
      this.#server.handleUpgrade(request, stream, head, (socket) =>
        this.#add({ socket, request, userId: caller.user.id, changed: new Set(), isStale: false, answeredPing: true }),
      );
    } catch (error) {
      const { status } = problemDocument(error instanceof Problem ? error : new Problem('unavailable', ''));
      stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\n\r\n`, () => stream.destroy());
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#loops.map((loop) => loop.stop()));
    this.#server.close();
    for (const { socket } of this.#listeners) socket.terminate();
  }

  #add(listener: Listener): void {
    this.#listeners.add(listener);
    listener.socket
      .on('error', () => listener.socket.terminate())
      .on('close', () => this.#listeners.delete(listener))
      .on('pong', () => {
        listener.answeredPing = true;
      });
  }

  async #push(): Promise<void> {
    if (this.#listeners.size === 0) return;
    const { reader } = this.#services;
    const running = await reader.running();
    for (const listener of this.#listeners) {
      const { socket, userId, changed, isStale: stale } = listener;
      Object.assign(listener, { changed: new Set(), isStale: false });
      const changedRows = await reader.rows({ id: userId }, stale ? [] : [...changed]).catch((error: unknown) => {
        listener.isStale = true;
        throw error;
      });
      const rows = [
        ...changedRows,
        ...running.filter((row) => row.user_id === userId && (stale || !changed.has(row.id))),
      ];
      if (socket.bufferedAmount > MiB) socket.terminate();
      else if (stale || rows.length > 0)
        socket.send(JSON.stringify({ items: rows.map(reader.present), stale } satisfies Update));
    }
  }

  /** Drops sockets that have gone dead, and those whose user has signed out since. */
  async #check(): Promise<void> {
    for (const listener of this.#listeners) {
      const keep = listener.answeredPing && (await identify(this.#services.credentials, listener.request));
      listener.answeredPing = false;
      if (keep) listener.socket.ping();
      else listener.socket.terminate();
    }
  }
}
