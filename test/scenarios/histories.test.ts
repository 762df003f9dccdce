// Plays random histories of feeds and a daily schedule against a real server, and compares the results with model.ts.
// The folder histories/ has the random histories for kept files and for alarms.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { startSite } from '../support/site.ts';
import { seeds } from './histories/helpers.ts';
import { FeedModel, IntervalModel, ScheduleModel } from './model.ts';
import { HOUR, startAt } from './setup.ts';

const DAYS = 8;
const SLOTS = [1.5, 5.5, 6.5, 7.5, 8.5, 13.5, 19.5];
const MIDNIGHT = Date.parse('2027-06-01T00:00:00Z');
const timeOf = (hours) => MIDNIGHT + hours * HOUR;
const dateOf = (day) => new Date(timeOf(day * 24)).toISOString().slice(0, 10);

const hour = fc.constantFrom(6, 7, 8);
const action = (kind, ...values) => fc.tuple(fc.constant(kind), ...values);
const daily = fc.constantFrom('dated', 'plain');
const anyFeed = fc.constantFrom('dated', 'plain', 'interval');
const actions = fc.oneof(
  { arbitrary: action('moveDueTime', daily, hour), weight: 3 },
  { arbitrary: action('pointSchedule', fc.nat(2), fc.constantFrom('a', 'b')), weight: 2 },
  action('addHoliday', anyFeed),
  action('renameFeed', anyFeed),
  action('chooseChannel', anyFeed, fc.nat(2)),
  action('pause', daily, fc.constantFrom(0.75, 2.25, 30.25)),
  action('resume', daily),
  action('replaceFeed', hour),
  action('renameChannel', fc.nat(1)),
  action('replaceChannel', fc.nat(1)),
  action('renameConnection', fc.nat(1)),
  action('toggleSchedule'),
  action('replaceSchedule'),
  action('restart'),
  action('beDown'),
  action('stepClock', fc.constantFrom(3, 30 * 24)),
);
/**
 * When each of a day's files arrives, in hours after that day's midnight. A file without a date in its name arrives at
 * its usual time or late.
 */
const days = fc.record({
  dated: fc.constantFrom(-4.5, 1.5, 5.5, 6.5, 8.5, 19.5, 37.5, null),
  plain: fc.constantFrom(5.5, 5.5, 5.5, 6.5, 8.5, 13.5, 19.5, null),
  interval: fc.constantFrom(1.5, 13.5, 19.5, null),
  published: fc.constantFrom(1.5, 6.5, 13.5, 19.5, null),
  actions: fc.array(fc.array(actions, { maxLength: 2 }), { minLength: SLOTS.length, maxLength: SLOTS.length }),
});

class Play {
  now = 0.5;
  feeds = {};
  isDown = false;
  /** Includes the models of removed feeds. */
  models = [];
  hooks = [];
  /** The ids of messages that were raised while the clock was wrong. */
  excused = new Set();
  made = 0;

  constructor(world, history) {
    Object.assign(this, world, { history });
  }

  async setUp() {
    this.site = await startSite((visit) =>
      this.isPublished(Number(visit.path.slice(9, 11)) - 1) && visit.path.startsWith('/2027-06')
        ? visit.file(Buffer.from(visit.path))
        : visit.reply(404),
    );
    this.partners = [await this.partner('p0'), await this.partner('p1')].map((one, index) => ({
      ...one,
      name: `p${index}`,
    }));
    this.channels = [await this.addChannel(), await this.addChannel()];
    await this.addFeed('dated', { pattern: '{date}.csv', cron: '0 6 * * *' }, new FeedModel(this.now, 6));
    await this.addFeed('plain', { pattern: '*.csv', cron: '0 6 * * *' }, new FeedModel(this.now, 6));
    await this.addFeed('interval', { pattern: '*.csv', every: '21.25h' }, new IntervalModel(this.now, 21.25));
    this.schedule = { place: 0, folder: 'a', enabled: true, model: new ScheduleModel(this.now) };
    this.schedule.id = (await this.ann.call('addSchedule', { body: this.scheduleBody() })).id;
    await this.rest();
  }

  isPublished(day) {
    const published = this.history[day]?.published ?? null;
    return !this.isClockWrong && published !== null && day * 24 + published <= this.now;
  }

  async addChannel() {
    const name = `c${this.made++}`;
    const hook = Object.assign(await this.channel(name), { name });
    this.hooks.push(hook);
    return hook;
  }

  async addFeed(kind, settings, model) {
    const owner = `${kind} ${this.made++}`;
    this.feeds[kind] = {
      model,
      body: { name: owner, owner, folder: kind, timezone: 'UTC', grace: '1h', settle: '0s', ...settings },
    };
    this.models.push({ owner, model });
    this.feeds[kind].id = (await this.ann.call('addFeed', { body: this.feeds[kind].body })).id;
  }

  edit(kind, changes) {
    const feed = this.feeds[kind];
    Object.assign(feed.body, changes);
    return this.ann.call('changeFeed', {
      id: feed.id,
      body: { ...feed.body, channels: feed.channel ? [feed.channel.name] : [] },
    });
  }

  scheduleBody() {
    const { place, folder, enabled } = this.schedule;
    const timing = { cron: '0 3 * * *', timezone: 'UTC', waitFor: '12h', alertIfNothing: false };
    return {
      name: `s${this.made++}`,
      url: `${this.site.url}/{date}.csv`,
      destination: this.partners[place]?.name,
      folder: `got/${folder}`,
      enabled,
      ...timing,
    };
  }

  editSchedule(changes) {
    Object.assign(this.schedule, changes);
    return this.ann.call('changeSchedule', { id: this.schedule.id, body: this.scheduleBody() });
  }

  /** Advances to `now`, writes the files that arrive at that time, and waits until Towline is idle. */
  async passTo(now) {
    this.now = now;
    for (const { model } of Object.values(this.feeds)) model.passTo(now);
    for (const [day, plan] of this.history.entries())
      for (const [kind, { model }] of Object.entries(this.feeds)) {
        if (plan[kind] === null || day * 24 + plan[kind] !== now) continue;
        this.put(`${kind}/${dateOf(day)}.csv`, 'x', timeOf(now));
        model.arrive(kind === 'interval' ? now : day);
      }
    this.clock.skipTo(timeOf(now) + 1000);
    if (this.isDown && this.isDown-- === 1) await this.server.start();
    if (this.isDown) return;
    const { model, place, folder } = this.schedule;
    model.passTo(
      now,
      (day) => this.isPublished(day),
      (day) => `${place} got/${folder}/${dateOf(day)}.csv`,
    );
    await this.rest();
  }

  actions = {
    moveDueTime: (kind, to) =>
      this.feeds[kind].model.moveTo(to, this.now) ?? this.edit(kind, { cron: `0 ${to} * * *` }),
    addHoliday: (kind) => this.edit(kind, { holidays: [`${2040 + this.made++}-05-01`] }),
    renameFeed: (kind) => this.edit(kind, { name: `f${this.made++}` }),
    chooseChannel: (kind, index) =>
      Object.assign(this.feeds[kind], { channel: this.channels[index] }) && this.edit(kind, {}),
    pause: (kind, hours) =>
      this.feeds[kind].model.pauseUntil(this.now + hours) ??
      this.ann.call('pauseFeed', {
        id: this.feeds[kind].id,
        body: { until: new Date(timeOf(this.now + hours)).toISOString() },
      }),
    resume: (kind) => this.feeds[kind].model.pauseUntil(0) ?? this.ann.call('resumeFeed', { id: this.feeds[kind].id }),
    replaceFeed: async (at) => {
      await this.ann.call('removeFeed', { id: this.feeds.dated.id });
      await this.addFeed('dated', { pattern: '{date}.csv', cron: `0 ${at} * * *` }, new FeedModel(this.now, at));
      for (const [day, { dated }] of this.history.entries())
        if (dated !== null && day * 24 + dated > 0 && day * 24 + dated <= this.now) this.feeds.dated.model.arrive(day);
    },
    renameChannel: (index) => {
      const hook = Object.assign(this.channels[index], { name: `c${this.made++}` });
      return this.ann.call('changeChannel', { id: hook.id, body: { name: hook.name } });
    },
    replaceChannel: async (index) => {
      const hook = this.channels[index];
      const removing = this.ann.call('removeChannel', { id: hook.id, query: {} });
      if (Object.values(this.feeds).some(({ channel }) => channel === hook))
        return expect(removing).rejects.toThrow('is used by the expected file');
      await removing;
      this.channels[index] = await this.addChannel();
    },
    renameConnection: (index) =>
      this.partners[index].rename(Object.assign(this.partners[index], { name: `p${this.made++}` }).name),
    pointSchedule: (place, folder) => this.editSchedule({ place, folder }),
    toggleSchedule: () => {
      const { enabled, model } = this.schedule;
      model[enabled ? 'disable' : 'enable'](this.now);
      return this.editSchedule({ enabled: !enabled });
    },
    replaceSchedule: async () => {
      const { id, model } = this.schedule;
      await this.ann.call('removeSchedule', { id });
      model.disable();
      model.enable(this.now);
      this.schedule.enabled = true;
      this.schedule.id = (await this.ann.call('addSchedule', { body: this.scheduleBody() })).id;
    },
    restart: () => this.server.stop().then(() => this.server.start()),
    beDown: () => Object.assign(this, { isDown: 3 }).server.stop(),
    stepClock: async (hours) => {
      const before = new Set(this.messages().map(({ id }) => id));
      this.isClockWrong = true;
      await (this.clock.skip(hours * HOUR) ?? this.rest());
      for (const { id } of this.messages()) if (!before.has(id)) this.excused.add(id);
      this.isClockWrong = false;
      this.clock.skip(-hours * HOUR);
    },
  };

  messages() {
    return this.hooks.flatMap((hook) => hook.messages('feed.missing').map((message) => ({ ...message, hook })));
  }

  /** Returns the received alarms in the models' format. Fails if a channel received the same alarm twice. */
  alarmsHeard() {
    const heard = this.messages()
      .filter(({ id }) => !this.excused.has(id))
      .flatMap(({ body, hook }) =>
        [...body.matchAll(/Due: 2027-06-(\d\d) (\d\d).*?Owner: (\w+ \d+)/gs)].map(([, day, at, owner]) => [
          hook.id,
          `${owner}: ${day - 1} ${Number(at)}`,
        ]),
      );
    expect(heard.map(String)).toEqual([...new Set(heard.map(String))]);
    return [...new Set(heard.map(([, alarm]) => alarm))].sort();
  }

  check(when) {
    const places = [
      ...this.partners.map((partner) => partner.files()),
      this.ann.files().filter((path) => path.startsWith('got/')),
    ];
    expect(
      {
        alarms: this.alarmsHeard(),
        files: places.flatMap((paths, place) => paths.map((path) => `${place} ${path}`)).sort(),
      },
      when,
    ).toEqual({
      alarms: this.models.flatMap(({ owner, model }) => model.alarms.map((alarm) => `${owner}: ${alarm}`)).sort(),
      files: this.schedule.model.files.toSorted(),
    });
  }
}

test.for(seeds(3))(
  "in history %i each missed deadline alarms once, no met deadline alarms, and files go to the schedule's current destination",
  async (seed) => {
    const [history] = fc.sample(fc.array(days, { minLength: DAYS, maxLength: DAYS }), { seed, numRuns: 1 });
    // Avoid a third late evening in a row, which Towline would treat as the new usual arrival time.
    for (const [day, plan] of history.entries()) if (day % 3 === 2 && plan.plain === 19.5) plan.plain = 13.5;
    const play = new Play(await startAt(new Date(timeOf(0.5)).toISOString()), history);
    await play.setUp();
    const done = [];
    for (const [day, plan] of history.entries())
      for (const [index, slot] of SLOTS.entries()) {
        await play.passTo(day * 24 + slot);
        for (const [kind, ...values] of plan.actions[index]) {
          if (play.isDown) break;
          done.push(`${day} ${slot} ${kind} ${values}`);
          await play.actions[kind](...values);
          if (!play.isDown) await play.rest();
        }
        const when = `day ${day} at ${slot}, of ${JSON.stringify(history.map(({ actions: _, ...files }) => files))} after ${done.join('; ')}`;
        // Retry the check, because Towline also counts as idle while it waits to retry a channel.
        if (!play.isDown) await vi.waitFor(() => play.check(when), { timeout: 15_000 });
      }
    expect(play.server.events.filter(({ level }) => level === 'error')).toEqual([]);
  },
);
