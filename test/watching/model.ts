// What a user expects of daily feeds and a daily schedule, in whole hours since the first midnight. It knows nothing of
// how Towline works. Things happen at half past an hour, so that none coincides with a due time.

const GRACE = 1;

/** Each day has one deadline, which alarms unless the day's file has come or a pause covers it. */
export class FeedModel {
  /** As `day hour`. */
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

  /** A due time that has come stays, and so does one whose new time has passed. */
  moveTo(hour, now) {
    this.#hour = hour;
    // A feed that was added after today's old time expects today's file by the new one.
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

/** Runs at 03:00 and waits for 12 hours. Each file goes once, to where the schedule points when the site has it. */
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
