// Models what a user expects of one schedule's files, independently of Towline's implementation.
import { DAY } from './helpers.ts';

/**
 * A file is due once a run has had the chance to save it. A due file must exist until it is released. It is released
 * when `keepLast` newer files have been offered, when a user has taken it over, or when a new version has replaced it.
 */
export class Collection {
  files = [];

  /** `settings` is the schedule's own settings object, so it reflects later edits. */
  constructor(settings) {
    this.settings = settings;
  }

  /**
   * Records a file that the source offers. A repeated name means that the file was rewritten. A repeated id means the
   * same file.
   */
  offer(name, date, id = `${this.settings.name} ${name} v${this.files.length}`) {
    const known = this.files.find((file) => file.id === id);
    if (known) return known;
    const earlier = this.files.findLast((file) => file.name === name);
    const file = { id, name, date, isPaused: earlier?.isPaused ?? false };
    if (earlier) {
      earlier.isRewritten = true;
      earlier.mayBeReplaced = this.settings.ifExists === 'replace';
      earlier.isReleased ||= !earlier.isDue || earlier.mayBeReplaced;
    }
    this.files.push(file);
    return file;
  }

  /**
   * Records that a run has listed these files. A file dated far in the future ranks just above the files of earlier
   * runs.
   */
  list(files, now) {
    const latest = Math.max(0, ...this.files.flatMap(({ isListed, date }) => (isListed ? date : [])));
    for (const file of files)
      Object.assign(file, { date: file.date > now + DAY ? latest + 1 : Math.min(file.date, now), isListed: true });
    const newestFirst = this.files.filter(({ isListed }) => isListed).sort((a, b) => b.date - a.date);
    // A file that was once too old is not fetched again when `keepLast` grows.
    for (const file of newestFirst.slice(this.settings.keepLast ?? newestFirst.length)) file.isReleased = true;
  }

  /** Records that a run has had the chance to save these files. */
  take(files) {
    for (const file of files) if (!file.isPaused && !file.isBroken && !file.isReleased) file.isDue = true;
  }

  /** Returns the files that were paused. */
  endPause() {
    return this.paused.map((file) => Object.assign(file, { isPaused: false }));
  }

  get required() {
    return this.files.filter(({ isDue, isReleased }) => isDue && !isReleased);
  }

  get pending() {
    return this.files.filter(({ isDue, isReleased }) => !isDue && !isReleased);
  }

  get paused() {
    return this.files.filter(({ isPaused }) => isPaused);
  }
}
