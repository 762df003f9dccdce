import type { Socket } from 'node:net';
import { KiB } from '../lib/bytes.ts';

/**
 * Above this many replies in progress, slow sockets are paused between reads. The more replies there are, the longer
 * the pauses.
 */
const PACING_THRESHOLD = 250;
const PAUSE_MS = { min: 200, perActiveReply: 1.5, max: 5000 };
/**
 * Pauses are sized so that at most this many bytes accumulate. If more arrive, and also more than the measured rate
 * predicted, the pause may have slowed the sender.
 */
const MAX_BYTES_PER_PAUSE = 22 * KiB;
const RATE_TOLERANCE = 1.4;
/**
 * The socket is then read without pauses for this long, to measure its rate again. The same happens after
 * MAX_CONSECUTIVE_PAUSES pauses.
 */
const MEASURE_MS = 1000;
const MAX_CONSECUTIVE_PAUSES = 12;

let activeReplies = 0;

/**
 * Pauses a slow socket so that its data accumulates in the kernel's buffer, where it costs nothing. If small chunks
 * waited in the process instead, each would cost a read and would live long enough to trigger repeated full garbage
 * collections.
 */
export class ReadPacer {
  readonly #maxPauseMs: number;
  /** Zero while the socket is read without pauses. */
  #pauseMs = 0;
  #pausesLeft = 0;
  #currentPause: { timer: NodeJS.Timeout; end(): void } | null = null;
  #bytesPerMs = 0;
  /** The bytes received since the rate was last measured. */
  #sample = { since: 0, bytes: 0 };

  /** Pauses stay well below `stallMs`, because a silence of that length would be treated as a stalled site. */
  constructor(socket: Socket, stallMs: number) {
    this.#maxPauseMs = Math.min(PAUSE_MS.max, stallMs / 4);
    const [push, read] = [socket.push.bind(socket), socket._read.bind(socket)];
    let hasStopped = false;
    // A socket stops reading when `push` returns false, and resumes at `_read`. Calling `pause()` would not help, because
    // a paused socket keeps reading until its own buffer is full.
    socket.push = (...args) => {
      hasStopped = !push(...args) || this.#pauseMs > 0;
      return !hasStopped;
    };
    socket._read = (size) => {
      if (this.#currentPause) return;
      if (hasStopped && this.#pauseMs > 0) this.#measure(--this.#pausesLeft > 0);
      if (!hasStopped || this.#pauseMs === 0) return read(size);
      const end = (): void => {
        [this.#currentPause, hasStopped] = [null, false];
        if (!socket.destroyed) read(size);
      };
      // Add jitter. Otherwise sockets that one delay has synchronized would stay synchronized.
      this.#currentPause = { timer: setTimeout(end, this.#pauseMs * (1 - Math.random() / 4)), end };
    };
  }

  begin(): void {
    activeReplies += 1;
    this.#sample = { since: performance.now(), bytes: 0 };
  }

  /** Call this for each chunk of the body. Returns whether the socket is being paused between reads. */
  note(bytes: number): boolean {
    const sample = this.#sample;
    sample.bytes += bytes;
    if (this.#pauseMs === 0 && activeReplies <= PACING_THRESHOLD) return false;
    const elapsedMs = performance.now() - sample.since;
    if (this.#pauseMs === 0 && elapsedMs >= MEASURE_MS) {
      this.#pausesLeft = MAX_CONSECUTIVE_PAUSES;
      this.#measure(true);
    } else if (
      this.#pauseMs > 0 &&
      sample.bytes > Math.max(MAX_BYTES_PER_PAUSE, RATE_TOLERANCE * this.#bytesPerMs * elapsedMs)
    ) {
      this.#stopPausing();
    }
    return this.#pauseMs > 0;
  }

  end(): void {
    activeReplies -= 1;
    this.#stopPausing();
  }

  #measure(mayPause: boolean): void {
    const [now, { since, bytes }] = [performance.now(), this.#sample];
    if (now - since >= PAUSE_MS.min) this.#bytesPerMs = bytes / (now - since);
    this.#sample = { since: now, bytes: 0 };
    const ms = Math.min(
      MAX_BYTES_PER_PAUSE / this.#bytesPerMs,
      activeReplies * PAUSE_MS.perActiveReply,
      this.#maxPauseMs,
    );
    this.#pauseMs = mayPause && activeReplies > PACING_THRESHOLD && ms >= PAUSE_MS.min ? ms : 0;
  }

  #stopPausing(): void {
    this.#measure(false);
    clearTimeout(this.#currentPause?.timer);
    this.#currentPause?.end();
  }
}
