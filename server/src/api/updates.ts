import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { limits, Problem, type Update } from '@towline/shared';
import { type WebSocket, WebSocketServer } from 'ws';
import { type Actor, can, ownersFor } from '../accounts/can.ts';
import type { TransferRow } from '../db/schema.ts';
import { MiB } from '../lib/bytes.ts';
import { SECOND } from '../lib/clock.ts';
import { Loop } from '../lib/loop.ts';
import { TimeSlice } from '../lib/time-slice.ts';
import { identify } from './identify.ts';
import { outOfScopeError } from './limited-tokens.ts';
import { problemDocument } from './problems.ts';
import type { Services } from './services.ts';

const PUSH_EVERY_MS = 400;
const CHECK_EVERY_MS = 15 * SECOND;
const MAX_ROWS_IN_A_PUSH = 200;

interface Listener {
  socket: WebSocket;
  request: IncomingMessage;
  answeredPing: boolean;
}

/** One user's sockets. They all receive the same messages, so each message is read and encoded only once. */
interface Audience {
  user: Actor;
  listeners: Set<Listener>;
  changed: Set<string>;
  changedGroups: Set<string>;
  /** True if changes were missed or are too many to push. The page must then reload all of its data. */
  isStale: boolean;
}

/**
 * The page's WebSocket. It only pushes updates. An open socket does not prove that the user is still present, so it
 * does not count as a heartbeat.
 */
export class Updates {
  readonly #services: Services;
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: 128 });
  /** Keyed by user id. */
  readonly #audiences = new Map<string, Audience>();
  /** Keyed by the id of the user or team whose changes the audiences receive. */
  #byOwner = new Map<string, Audience[]>();
  readonly #loops: Loop[];

  constructor(services: Services) {
    const { clock, log, changes } = services;
    this.#services = services;
    this.#loops = [
      new Loop({ name: 'push', everyMs: PUSH_EVERY_MS, clock, log, round: () => this.#push() }),
      new Loop({ name: 'sockets', everyMs: CHECK_EVERY_MS, clock, log, round: () => this.#check() }),
    ];
    for (const loop of this.#loops) loop.start();
    changes.onAny(({ id, ownerId }) => {
      for (const audience of this.#byOwner.get(ownerId) ?? [])
        if (!audience.isStale) audience.isStale = audience.changed.add(id).size > MAX_ROWS_IN_A_PUSH;
    });
    changes.onGroup(({ id, ownerId }) => {
      for (const audience of this.#byOwner.get(ownerId) ?? [])
        if (audience.changedGroups.size < MAX_ROWS_IN_A_PUSH) audience.changedGroups.add(id);
    });
    changes.onUnknownChanges(() => {
      for (const audience of this.#audiences.values()) audience.isStale = true;
    });
  }

  async accept(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    stream.on('error', () => stream.destroy());
    try {
      const caller = await identify(this.#services.credentials, request);
      if (!caller) throw new Problem('unauthorized', 'Sign in first.');
      if (caller.scope !== 'all') throw outOfScopeError('open this socket');
      const { user } = caller;
      if ((this.#audiences.get(user.id)?.listeners.size ?? 0) >= limits.socketsPerUser)
        throw new Problem(
          'too_many_sockets',
          `You already have ${limits.socketsPerUser} WebSockets open, which is the limit. Use polling instead.`,
        );
      this.#server.handleUpgrade(request, stream, head, (socket) =>
        this.#add(user, { socket, request, answeredPing: true }),
      );
    } catch (error) {
      const { status, body } = problemDocument(error instanceof Problem ? error : new Problem('unavailable', ''));
      const headers = 'connection: close\r\ncontent-type: application/problem+json';
      stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`, () => stream.destroy());
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#loops.map((loop) => loop.stop()));
    this.#server.close();
    for (const { socket } of this.#listeners()) socket.terminate();
  }

  #listeners(): Listener[] {
    return [...this.#audiences.values()].flatMap(({ listeners }) => [...listeners]);
  }

  #rebuildOwnerIndex(): void {
    this.#byOwner = new Map();
    for (const audience of this.#audiences.values())
      for (const id of ownersFor(audience.user, 'see'))
        if (!this.#byOwner.get(id)?.push(audience)) this.#byOwner.set(id, [audience]);
  }

  #add(user: Actor, listener: Listener): void {
    const audience: Audience = this.#audiences.get(user.id) ?? {
      user,
      listeners: new Set(),
      changed: new Set(),
      changedGroups: new Set(),
      isStale: false,
    };
    this.#audiences.set(user.id, audience);
    audience.listeners.add(listener);
    this.#rebuildOwnerIndex();
    listener.socket
      .on('error', () => listener.socket.terminate())
      .on('close', () => {
        audience.listeners.delete(listener);
        if (audience.listeners.size === 0) this.#audiences.delete(user.id);
        this.#rebuildOwnerIndex();
      })
      .on('pong', () => {
        listener.answeredPing = true;
      });
  }

  async #push(): Promise<void> {
    if (this.#audiences.size === 0) return;
    const running = await this.#services.reader.running([...this.#byOwner.keys()]);
    // Memberships are read for each push, so that removal from a team takes effect immediately on every node.
    const memberships = await this.#services.teams.memberships();
    const slice = new TimeSlice();
    for (const audience of this.#audiences.values()) {
      const teams = memberships.get(audience.user.id) ?? [];
      const teamsChanged = !isDeepStrictEqual(teams, audience.user.teams);
      if (teamsChanged) {
        Object.assign(audience, { user: { ...audience.user, teams }, isStale: true });
        this.#rebuildOwnerIndex();
      }
      await this.#pushTo(
        audience,
        running.filter((row) => can(audience.user, 'see', row)),
        teamsChanged,
      );
      await slice.next();
    }
  }

  async #pushTo(audience: Audience, running: TransferRow[], teamsChanged: boolean): Promise<void> {
    const { reader, groups: groupReader } = this.#services;
    const { changed, changedGroups, isStale: stale } = audience;
    Object.assign(audience, { changed: new Set(), changedGroups: new Set(), isStale: false });
    const changedRows = await reader.rows(audience.user, 'see', stale ? [] : [...changed]).catch((error: unknown) => {
      audience.isStale = true;
      throw error;
    });
    const rows = [...changedRows, ...running.filter((row) => stale || !changed.has(row.id))];
    const groupIds = new Set([...changedGroups, ...rows.flatMap(({ group_id }) => group_id ?? [])]);
    const groups = await groupReader.present(await groupReader.rows(audience.user, 'see', [...groupIds]));
    if (!stale && rows.length + groups.length === 0) return;
    const message = Buffer.from(
      JSON.stringify({
        items: await reader.explain(audience.user, rows),
        groups: await reader.explainGroups(audience.user, groups),
        stale,
        ...(teamsChanged && { teamsChanged }),
      } satisfies Update),
    );
    for (const { socket } of audience.listeners) {
      if (socket.bufferedAmount > MiB) socket.terminate();
      else socket.send(message, { binary: false });
    }
  }

  /** Closes sockets that did not answer the last ping, and sockets whose user has signed out. */
  async #check(): Promise<void> {
    for (const listener of this.#listeners()) {
      const keep = listener.answeredPing && (await identify(this.#services.credentials, listener.request));
      listener.answeredPing = false;
      if (keep) listener.socket.ping();
      else listener.socket.terminate();
    }
  }
}
