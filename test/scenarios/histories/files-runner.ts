// Plays a history from files.test.ts against a real server. The user `keeper` is a manager of the team "ops", and owns
// the schedules that the team does not own. "supplier", "share" and "bank" are the team's server folders.
import { OPEN_STATUSES } from '@towline/shared';
import { expect } from 'vitest';
import { SkippingClock } from '../../support/clock.ts';
import { PARTNERS } from '../../support/partners.ts';
import { startInProcess } from '../../support/towline.ts';
import { Collection } from './collection.ts';
import { DAY, eventually, HOUR, pick } from './helpers.ts';
import { Inspector } from './inspector.ts';
import { dayOf, idIn, startArchive, startFolder, startPodcast } from './sources.ts';

const FIRST_RUN = Date.parse('2027-06-01T06:00:00Z');
const FUTURE = Date.parse('2062-01-01T00:00:00Z');
/** Under the speed limit, a file of this size stays unfinished until it is paused. */
const LARGE = 2_000_000;

export class FilesRunner {
  schedules = {};
  inspector = new Inspector(this);
  /** The due time of the next runs. */
  dueAt = FIRST_RUN;
  serial = 0;

  constructor(note) {
    this.note = note;
  }

  async setUp(plans) {
    this.clock = new SkippingClock(FIRST_RUN - HOUR);
    // Use a long stall timeout, so that moving the clock does not look like a stall.
    Object.assign(this, await startInProcess({ TOWLINE_STALL_TIMEOUT: '1d' }, { clock: this.clock }));
    this.teamId = (await this.ann.call('addTeam', { body: { name: 'ops', joins: true } })).id;
    for (const name of ['supplier', 'share', 'bank']) {
      this[name] = await PARTNERS.folder();
      await this.ann.call('addConnection', { body: { name, team: 'ops', ...this[name].settings() } });
    }
    this.keeper = await this.addKeeper();
    for (const [name, plan] of Object.entries(plans)) await this.addSchedule(name, plan);
  }

  async addSchedule(name, plan) {
    this.note(name, JSON.stringify(plan));
    const moveTo = plan.afterFetch === 'move' ? `archive/${name}` : undefined;
    const body = { name, folder: name, cron: '0 6 * * *', timezone: 'UTC', waitFor: '0s', moveTo, ...plan };
    const collection = new Collection(body);
    const source = await this.startSource(name, collection);
    // The schedule's pattern does not match this file.
    if (source.pathOf) await this.inspector.write(this.supplier, `${name}/readme.txt`, 'readme');
    const { id } = await this.keeper.call('addSchedule', { body: Object.assign(body, source.settings) });
    this.schedules[name] = { id, body, collection, source };
  }

  startSource(name, collection) {
    if (name === 'podcast') return startPodcast(collection);
    if (name === 'rates') return startArchive(collection, () => dayOf(this.dueAt));
    return startFolder(collection, this.supplier);
  }

  async addKeeper() {
    const keeper = await this.server.addUser(`keeper${this.serial++}`);
    await this.setRole(keeper, 'manager');
    return keeper;
  }

  setRole({ name }, role) {
    return this.ann.call('setMember', { id: this.teamId, userName: name, body: { role } });
  }

  edit(name, changes) {
    const { id, body } = this.schedules[name];
    return this.keeper.call('changeSchedule', { id, body: Object.assign(body, changes) });
  }

  placeOf({ body }) {
    return { 'ops/share': this.share, 'ops/bank': this.bank }[body.destination] ?? this.keeper;
  }

  async transfers(status) {
    return (await this.keeper.call('list', { query: { status, limit: 200 } })).items;
  }

  /** The actions that users take between two runs. */
  actions = {
    setKeepLast: (name, keepLast) => this.edit(name, { keepLast }),
    setFolder: (name, folder) => this.edit(name, { folder }),
    setOwner: (name, owner) => {
      const destination = name === 'forward' ? 'ops/bank' : owner === 'home' ? null : 'ops/share';
      return this.edit(name, { team: owner === 'team' ? 'ops' : null, destination });
    },
    addOwnFile: (name) => {
      const schedule = this.schedules[name];
      return this.inspector.write(this.placeOf(schedule), `${schedule.body.folder}/own${this.serial++}.bin`, 'own');
    },
    takeOver: async (name, index, how) => {
      const file = pick(this.schedules[name].collection.required, index);
      if (!file) return;
      const { place, path } = (await this.inspector.savedIn(this.keeper, this.share)).find(({ id }) => id === file.id);
      if (how === 'change') return this.inspector.write(place, path, `changed ${file.id}`, file);
      const [newName, query] = [`mine${this.serial++}.bin`, place === this.share ? { location: 'ops/share' } : {}];
      await this.keeper.call('renameFile', { query, body: { path, name: newName } });
      this.inspector.claim(place, path.replace(/[^/]*$/, newName), file.id);
    },
    restore: async (index) => {
      const { items } = await this.keeper.call('listTrash', { query: {} });
      const item = pick(
        items.filter(({ reason }) => reason === 'keep_last'),
        index,
      );
      if (!item) return;
      const { location, path } = await this.keeper.call('restoreFromTrash', { id: item.id });
      const place = location ? this.share : this.keeper;
      this.inspector.claim(place, path, idIn(await place.read(path)));
    },
    backfill: async (daysAgo, length) => {
      const { id, source, collection } = this.schedules.rates;
      const times = Array.from({ length: Math.min(length, daysAgo) }, (_, day) => this.dueAt - (daysAgo - day) * DAY);
      await this.keeper.call('backfill', { id, body: { from: dayOf(times[0]), to: dayOf(times.at(-1)) } });
      const files = times.map(source.ask);
      collection.list(files, this.dueAt);
      collection.take(files);
    },
    resume: async () => {
      for (const { id, paused } of await this.transfers('queued'))
        if (paused) await this.keeper.call('resume', { id, body: {} });
      for (const { collection } of Object.values(this.schedules))
        collection.list(collection.endPause(), this.clock.now());
    },
    /** Disabling cancels the schedule's paused transfer, and the next run requests the file again. */
    disableAndEnable: async (name) => {
      const { id, collection } = this.schedules[name];
      for (const call of ['pauseSchedule', 'resumeSchedule']) await this.keeper.call(call, { id });
      collection.endPause();
    },
    /** Before the hand-over, the successor gets copies of the removed user's files under the same paths. */
    handOver: async () => {
      const [leaver, heir, { inspector }] = [this.keeper, await this.addKeeper(), this];
      for (const { path, id } of await inspector.savedIn(leaver)) {
        heir.write(path, leaver.read(path));
        inspector.claim(heir, path, id);
      }
      inspector.foreign = inspector.foreign.filter(({ place }) => place !== leaver);
      await this.ann.call('removeUser', { id: leaver.id, query: { handToUser: heir.name } });
      this.keeper = heir;
    },
    clearHistory: () => this.keeper.call('clearHistory'),
    restart: () => this.server.stop().then(() => this.server.start()),
    /**
     * Moves the clock forward and back again. Skipped while a file is pending, because a run at the wrong time might
     * fetch that file.
     */
    stepClock: async (hours) => {
      if (
        Object.values(this.schedules).some(({ collection }) => collection.pending.length + collection.paused.length > 0)
      )
        return;
      await this.whileLate(() => this.clock.skip(hours * HOUR) ?? this.rest());
      this.clock.skip(-hours * HOUR);
    },
  };

  /** The changes that sources make before a run. No two files have the same date, and names are unrelated to dates. */
  events = {
    add: (name, letter, hoursAgo, size) => {
      const date = this.dueAt - hoursAgo * HOUR - ++this.serial * 1000;
      return this.schedules[name].source.add(`${letter}${this.serial}`, date, size);
    },
    addFutureDate: (name) => {
      const { source, collection } = this.schedules[name];
      if (collection.files.every(({ date }) => date < FUTURE))
        return source.add(`f${++this.serial}`, FUTURE + this.serial * 1000);
    },
    rewrite: (name, index) => {
      const { source, collection, body } = this.schedules[name];
      const file = collection.paused.at(-1) ?? pick(collection.files, index);
      if (!file) return;
      // Towline could be deleting or moving the source at this moment.
      const isAtSource = this.supplier.files().includes(source.pathOf(file.name));
      if (body.afterFetch !== 'leave' && isAtSource && !file.isPaused) return;
      return source.add(file.name, this.dueAt - ++this.serial * 1000);
    },
  };

  /** The scenarios for one day's runs. */
  runs = {
    plain: () => this.run(),
    late: () => this.whileLate(() => this.run({ except: ['rates'] })),
    /** The episode is saved a day late, after a newer one. */
    brokenEpisode: async () => {
      const file = Object.assign(this.events.add('podcast', 'x', 18.5), { isBroken: true });
      await this.run();
      file.isBroken = false;
    },
    maintenance: async () => {
      const { id, source, collection } = this.schedules.podcast;
      // A schedule can detect that its RSS feed is gone only if it has seen the RSS feed before.
      if (!collection.files.some(({ isDue }) => isDue)) return this.run();
      source.isInMaintenance = true;
      await this.expectToStay(await this.savedBy(['podcast'], this.keeper, this.share), { except: ['podcast'] });
      source.isInMaintenance = false;
      expect((await this.keeper.call('getSchedule', { id })).lastRun.state).toBe('failed');
    },
    /** An operator may not delete the team's files, so neither may the operator's schedules. */
    demoted: async () => {
      const own = Object.values(this.schedules).filter(({ body }) => !body.team);
      const names = own.map(({ body }) => body.name);
      const isNew = ({ id }) => this.inspector.offered.some((file) => file.id === id && !file.isListed);
      const files = [
        ...(await this.savedBy(names, this.share)),
        ...(await this.savedBy(names, this.supplier)).filter(isNew),
      ];
      await this.setRole(this.keeper, 'operator');
      for (const schedule of own) schedule.isPowerless = true;
      await this.expectToStay(files, { unsure: names });
      for (const schedule of own) schedule.isPowerless = false;
      await this.setRole(this.keeper, 'manager');
    },
    restarted: () =>
      this.run({
        meanwhile: async () => {
          await eventually(this.clock, async () => {
            const [{ nextRunAt }] = (await this.keeper.call('listSchedules')).items;
            expect(Date.parse(nextRunAt)).toBeGreaterThan(this.dueAt);
          });
          await this.actions.restart();
        },
      }),
    delayed: async () => {
      await this.server.stop();
      await this.run({ meanwhile: () => this.clock.skip(5 * HOUR) ?? this.server.start() });
    },
    /**
     * Runs a normal day, and then a day on which the fetch of the only new file is paused. The file's source may then
     * be rewritten.
     */
    paused: async (name, isRewritten) => {
      await this.run();
      if (this.schedules[name].collection.paused.length > 0) return;
      const file = Object.assign(await this.events.add(name, 'p', 0, LARGE), { isPaused: true });
      await this.ann.call('changeSettings', { body: { bytesPerSecond: 1000 } });
      await this.run({ meanwhile: () => this.pauseFetch(file) });
      if (isRewritten) await this.schedules[name].source.add(file.name, this.clock.now());
    },
  };

  async pauseFetch({ name }) {
    const { id } = await eventually(this.clock, async () => {
      const transfer = (await this.transfers('running')).find((one) => one.name === `${name}.bin` && one.bytes > 0);
      expect(transfer, 'the fetch to pause').toBeDefined();
      return transfer;
    });
    await this.keeper.call('pause', { id });
    await this.keeper.when(id, ({ status }) => status === 'queued');
    await this.ann.call('changeSettings', { body: { bytesPerSecond: null } });
  }

  async whileLate(work) {
    this.schedules.rates.source.isLate = true;
    await work();
    this.schedules.rates.source.isLate = false;
  }

  async savedBy(names, ...places) {
    return (await this.inspector.savedIn(...places)).filter(({ id }) => names.includes(id.split(' ')[0]));
  }

  async expectToStay(files, options) {
    await this.run(options);
    const gone = files.filter(({ place, path }) => !place.files().includes(path));
    expect(
      gone.map(({ path }) => path),
      'the files that this run had to leave',
    ).toEqual([]);
  }

  /**
   * Performs one day's runs. The schedules in `except` fetch nothing today. The schedules in `unsure` may or may not
   * fetch their files.
   */
  async run({ except = [], unsure = [], meanwhile = () => {} } = {}) {
    this.note('  runs of', dayOf(this.dueAt));
    this.clock.skipTo(this.dueAt);
    await meanwhile();
    await this.rest();
    for (const [name, { collection, source }] of Object.entries(this.schedules)) {
      if (except.includes(name)) continue;
      const files = source.ask ? [source.ask(this.dueAt)] : collection.files;
      collection.list(files, this.dueAt);
      if (!unsure.includes(name)) collection.take(files);
      else for (const file of collection.pending) file.wasUnsure = true;
    }
    this.dueAt += DAY;
    await this.check();
  }

  /** Waits until the only unfinished work is paused transfers and their runs. */
  rest() {
    return eventually(this.clock, async () => {
      for (const { id, name, nextRunAt } of (await this.keeper.call('listSchedules')).items) {
        const wait = Date.parse(nextRunAt) - this.clock.now();
        expect(wait > 0 && wait <= DAY, `${name} is next due at ${nextRunAt}`).toBe(true);
        const states = this.schedules[name].collection.paused.length > 0 ? ['waiting'] : ['waiting', 'fetching'];
        const { items } = await this.keeper.call('listRuns', { id });
        expect(
          items.filter(({ state }) => states.includes(state)),
          `the open runs of ${name}`,
        ).toEqual([]);
      }
      const open = (await this.transfers(OPEN_STATUSES.join())).filter(({ paused }) => !paused);
      expect(open.map(({ name, status, error }) => `${name} ${status} ${error?.message}`)).toEqual([]);
    });
  }

  async check() {
    await this.inspector.collect();
    await eventually(this.clock, async () => expect(await this.inspector.faults()).toEqual([]));
  }
}
