import { until } from './scope.ts';

/**
 * Returns a daily cron expression in UTC that is next due in about twelve hours. Use it in tests whose clock starts at
 * the real time.
 */
export function distantCron() {
  return `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
}

/**
 * A clock that runs at real speed and can be moved forward or back. Moving it forward fires the timers that become due.
 */
export class SkippingClock {
  #offset;
  #timers = new Set();
  #rounds = new Map();

  constructor(startAt = Date.now()) {
    this.#offset = startAt - Date.now();
  }

  now = () => Date.now() + this.#offset;

  /** A test may replace this to take over a timer that belongs to no loop. It must then return a function that cancels it. */
  intercept = (_ms, _callback) => null;

  after = (ms, callback, loop) => {
    const cancelIntercepted = !loop && this.intercept(ms, callback);
    if (cancelIntercepted) return cancelIntercepted;
    if (loop) this.#rounds.set(loop, (this.#rounds.get(loop) ?? 0) + 1);
    const timer = { dueAt: this.now() + ms, callback, loop, handle: undefined };
    this.#timers.add(timer);
    this.#arm(timer);
    return () => {
      clearTimeout(timer.handle);
      this.#timers.delete(timer);
    };
  };

  /** Makes that loop run so many whole rounds now. It shows that what has not happened had its chance. */
  rounds(loop, count = 1) {
    return this.#waitForRounds(loop, count, () => {
      for (const timer of [...this.#timers]) if (timer.loop === loop) this.#fire(timer);
    });
  }

  /** Waits for so many whole rounds at the loop's own pace. Use it if real time must pass, for a lease or for a task that a round starts. */
  timedRounds(loop, count = 1) {
    return this.#waitForRounds(loop, count, () => {});
  }

  skip(ms) {
    this.#offset += ms;
    for (const timer of this.#timers) {
      // Real timers are unaffected when the clock moves back, so keep each timer's remaining delay.
      timer.dueAt += Math.min(ms, 0);
      this.#arm(timer);
    }
  }

  skipTo(time) {
    this.skip(new Date(time).getTime() - this.now());
  }

  /**
   * Moves the clock just before the function named `caller` next reads it. This places a clock jump between two
   * readings within one task.
   */
  skipWhenReadBy(caller, time) {
    const { now } = this;
    return new Promise((resolve) => {
      this.now = () => {
        if (new Error().stack.includes(caller)) {
          this.now = now;
          resolve(this.skipTo(time));
        }
        return now();
      };
    });
  }

  async #waitForRounds(loop, count, wake) {
    // The first round to end may have started before this call.
    const wanted = (this.#rounds.get(loop) ?? 0) + count + 1;
    await until(`${count} rounds of ${loop}`, () => this.#rounds.get(loop) >= wanted || wake(), { seconds: 40 });
  }

  #arm(timer) {
    clearTimeout(timer.handle);
    timer.handle = setTimeout(() => this.#fire(timer), Math.min(Math.max(0, timer.dueAt - this.now()), 2 ** 31 - 1));
  }

  #fire(timer) {
    clearTimeout(timer.handle);
    if (this.#timers.delete(timer)) timer.callback();
  }
}
