/**
 * The right to use one connection to a site, which the downloads of one set share. Requests with a slot use HTTP/2
 * where the site offers it, and then run concurrently. Over HTTP/1.1 they run one after another.
 */
export class ConnectionSlot {
  /** Whether the latest response arrived over HTTP/2. Null before the first response. */
  isMultiplexed: boolean | null = null;
  #free: number;
  readonly #waiting = new Set<() => void>();

  /** `connections` is the number of requests that may run concurrently over HTTP/1.1. */
  constructor(connections = 1) {
    this.#free = connections;
  }

  /** Takes the slot for one HTTP/1.1 request. Returns false if the slot is in use. */
  tryAcquire(): boolean {
    if (this.#free === 0) return false;
    this.#free -= 1;
    return true;
  }

  /** Takes the slot as soon as the earlier requests have released it. */
  async acquire(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.tryAcquire()) return;
    await new Promise<void>((resolve, reject) => {
      const grant = (): void => {
        signal.removeEventListener('abort', abort);
        resolve();
      };
      const abort = (): void => {
        this.#waiting.delete(grant);
        reject(signal.reason);
      };
      signal.addEventListener('abort', abort, { once: true });
      this.#waiting.add(grant);
    });
  }

  release(): void {
    const [grant] = this.#waiting;
    if (!grant) this.#free += 1;
    else {
      this.#waiting.delete(grant);
      grant();
    }
  }
}
