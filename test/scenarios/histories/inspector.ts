// Compares the files on disk with what each schedule's `Collection` expects. Files are identified by their content.
import { contentOf, idIn } from './sources.ts';

const repeated = (items) => items.filter((item, index) => items.indexOf(item) !== index);

export class Inspector {
  /**
   * The files that belong to a user instead of a schedule, as `{ place, path, id, origin }`. `origin` is the saved file
   * from which the user's file was made.
   */
  foreign = [];
  /** The ids of the files that the partner has collected. */
  collected = [];
  /** The ids of the files that have been seen at a destination. */
  seen = new Set();
  /** Maps the id of each transfer that has saved or delivered a file to the file's name and hash. */
  transferred = new Map();

  constructor(play) {
    this.play = play;
  }

  get offered() {
    return Object.values(this.play.schedules).flatMap(({ collection }) => collection.files);
  }

  async write(place, path, id, origin) {
    await (place.put ? place.put(path, contentOf(id)) : place.write(path, contentOf(id)));
    this.claim(place, path, id, origin);
  }

  /** Marks the file as a user's own. From now on, no schedule may remove it. */
  claim(place, path, id, origin = this.offered.find((file) => file.id === id)) {
    if (origin) origin.isReleased = true;
    this.foreign.push({ place, path, id, origin });
  }

  async filesIn(...places) {
    const paths = places.flatMap((place) => place.files().map((path) => ({ place, path })));
    const files = paths
      .filter(({ path }) => !path.startsWith('.towline'))
      .map(async (file) => ({ ...file, id: idIn(await file.place.read(file.path)) }));
    // A file can be removed between listing and reading.
    return Promise.all(files).catch((error) =>
      error.code === 'ENOENT' ? this.filesIn(...places) : Promise.reject(error),
    );
  }

  /** Returns the files that schedules saved, excluding users' own files. */
  async savedIn(...places) {
    return (await this.filesIn(...places)).filter((file) => !this.foreign.some((other) => isSame(file, other)));
  }

  /** Removes each delivered file as the partner would, so that a duplicate delivery cannot find the first copy. */
  async collect() {
    const { bank } = this.play;
    for (const { path, id } of await this.savedIn(bank)) {
      this.collected.push(id);
      await bank.take(path);
    }
    for (const { id, name, sha256, delivery } of await this.play.transfers('done'))
      if ((delivery ?? 'sent') === 'sent') this.transferred.set(id, `${name.replace(/ \(\d+\)/, '')} ${sha256}`);
  }

  async faults() {
    const { keeper, share, supplier, schedules } = this.play;
    const [all, saved] = [await this.filesIn(keeper, share, supplier), await this.savedIn(keeper, share)];
    const arrived = [...saved.map(({ id }) => id), ...this.collected];
    const lost = this.foreign.filter(
      (file) => !file.origin?.mayBeReplaced && !all.some((other) => isSame(file, other)),
    );
    const atSupplier = all.filter(({ place }) => place === supplier);
    return [
      ...repeated(arrived).map((id) => `${id} arrived twice`),
      ...repeated([...this.transferred.values()]).map((file) => `${file} was transferred twice`),
      ...arrived.filter((id) => !this.offered.some((file) => file.id === id)).map((id) => `${id} was saved`),
      ...lost.map(({ path }) => `${path} is a user's own file, and is gone`),
      ...Object.values(schedules).flatMap((schedule) => [
        ...schedule.collection.required.filter(({ id }) => !arrived.includes(id)).map(({ id }) => `${id} is missing`),
        ...this.surplusOf(schedule, saved),
        ...(schedule.body.from ? sourceFaultsOf(schedule, atSupplier) : []),
      ]),
    ];
  }

  /** Reports files beyond `keepLast`, which a schedule must remove once it has saved a new file. */
  surplusOf(schedule, saved) {
    const { name, keepLast } = schedule.body;
    const ids = saved.flatMap(({ id, place }) =>
      id.startsWith(`${name} `) && place === this.play.placeOf(schedule) ? id : [],
    );
    if (ids.some((id) => !this.seen.has(id))) schedule.mustPrune = true;
    for (const id of ids) this.seen.add(id);
    const isOver = schedule.mustPrune && !schedule.isPowerless && ids.length > keepLast;
    if (!isOver) schedule.mustPrune = false;
    return isOver ? [`more than ${keepLast} are kept: ${ids.join(', ')}`] : [];
  }
}

function isSame(file, other) {
  return file.place === other.place && file.path === other.path && file.id === other.id;
}

/**
 * A source file must be removed once its copy is safe, and not before. A source file that is moved must never be lost.
 */
function sourceFaultsOf({ body: { afterFetch }, collection }, atSupplier) {
  return collection.files.flatMap(({ id, isDue, isListed, isReleased, isRewritten, wasUnsure }) => {
    const path = atSupplier.find((file) => file.id === id)?.path;
    const mustGo = afterFetch !== 'leave' && isDue && !wasUnsure;
    if (mustGo && path && !path.startsWith('archive/')) return `the source of ${id} is still there`;
    const mayBeDeleted = afterFetch === 'delete' && isListed;
    const mayBeOverwritten = isRewritten && (afterFetch === 'leave' || (isReleased && !isDue));
    return path || mayBeDeleted || mayBeOverwritten ? [] : `the source of ${id} is gone`;
  });
}
