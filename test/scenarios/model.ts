// Models what a user expects of daily feeds and a daily schedule, independently of Towline's implementation. Times are
// in hours since the first midnight. Events happen at half past the hour, so that none coincides with a due time.

const GRACE = 1;

/** Each day has one deadline, which alarms unless the day's file has arrived or a pause covers the deadline. */
export class FeedModel {
  /** Each alarm has the format `day hour`. */
  alarms = [];
  #days = new Map();
  #pausedUntil = 0;
  #hour;
  #nextDay;

  constructor(now, hour) {
    this.#hour = hour;
    this.#nextDay = Math.floor(now / 24) + 1;
    if (now % 24 < hour) this.#nextDay -= 1;
  }

  #day(number) {
    if (!this.#days.has(number)) this.#days.set(number, { hour: this.#hour, hasCome: false, isExcused: false });
    return this.#days.get(number);
  }

  passTo(now) {
    for (; ; this.#nextDay += 1) {
      const day = this.#day(this.#nextDay);
      const dueAt = this.#nextDay * 24 + day.hour;
      if (dueAt < now && dueAt < this.#pausedUntil && !day.isOpen) day.isExcused = true;
      if (dueAt < now) day.isOpen = true;
      if (dueAt + GRACE > now) return;
      const isExcused = day.isExcused || dueAt + GRACE < this.#pausedUntil;
      if (!day.hasCome && !isExcused) this.alarms.push(`${this.#nextDay} ${day.hour}`);
    }
  }

  arrive(day) {
    this.#day(day).hasCome = true;
  }

  /** Moves the due time. A day keeps its old time if that time has passed, or if the new time has passed. */
  moveTo(hour, now) {
    this.#hour = hour;
    // A feed that was added after today's old due time expects today's file by the new due time.
    const today = Math.floor(now / 24);
    if (!this.#days.get(today)?.isOpen && now % 24 < hour) this.#nextDay = today;
    for (const [number, day] of this.#days) if (!day.isOpen && number * 24 + hour > now) day.hour = hour;
  }

  pauseUntil(time) {
    this.#pausedUntil = time;
  }
}

/** An outage alarms once, and ends with the next file. */
export class IntervalModel {
  alarms = [];
  #dueAt;
  #hours;

  constructor(now, hours) {
    this.#hours = hours;
    this.arrive(now);
  }

  passTo(now) {
    if (this.#dueAt + GRACE > now) return;
    this.alarms.push(`${Math.floor(this.#dueAt / 24)} ${Math.floor(this.#dueAt % 24)}`);
    this.#dueAt = Number.POSITIVE_INFINITY;
  }

  arrive(now) {
    this.#dueAt = now + this.#hours;
  }
}

/**
 * The schedule runs at 03:00 and waits for 12 hours. Each file is saved once, to the destination that is set when the
 * site has the file.
 */
export class ScheduleModel {
  files = [];
  #open = new Set();
  #dueAt;

  constructor(now) {
    this.enable(now);
  }

  enable(now) {
    this.#dueAt ??= Math.ceil((now - 3) / 24) * 24 + 3;
  }

  disable() {
    this.#dueAt = undefined;
    this.#open.clear();
  }

  passTo(now, hasFile, pathOf) {
    for (; this.#dueAt < now; this.#dueAt += 24) this.#open.add(Math.floor(this.#dueAt / 24));
    for (const day of this.#open) {
      if (hasFile(day)) this.files.push(pathOf(day));
      if (hasFile(day) || now > day * 24 + 15) this.#open.delete(day);
    }
  }
}
