// Plays a history from alarms.test.ts against a real server. Ann manages the team "ops" and is never removed. The other
// users are added and removed. A "thing" is a feed, a schedule or a download. Each feed and schedule has its own
// connection, which moves with it.
import { Problem } from '@towline/shared';
import { expect } from 'vitest';
import { SkippingClock } from '../../support/clock.ts';
import { startHook } from '../../support/inbox.ts';
import { PARTNERS } from '../../support/partners.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';
import { eventually, HOUR, pick } from './helpers.ts';
import { isAvailable, mayReceive, TEAM } from './recipients.ts';

const MIDNIGHT = Date.parse('2027-06-01T00:00:00Z');
export const SLOT_HOURS = 4;
/** The kind of failure in each time slot of a day. The poller runs in every slot. */
export const FAILURE_KINDS = ['feed', 'missed', 'broken', 'feed', 'held', 'download'];

const EVENTS = {
  none: [],
  done: ['transfer.done'],
  feeds: ['feed.missing'],
  runs: ['schedule.failed', 'schedule.nothing'],
};
const ALARMS = ['feed.missing', 'schedule.nothing', 'schedule.failed', 'transfer.failed', 'connection.held'];
const REJECTION_CODES = ['invalid_input', 'wrong_state', 'forbidden', 'not_found'];
const isAlarm = ({ type }) => ALARMS.includes(type);
const isRecovery = ({ type }) => type === 'schedule.recovered';
const mentions = ({ title, body }, { name }) => `${title} ${body}`.includes(name);

/**
 * Resolves to whether the server accepted the request. Refusing an edit is a valid way to ensure that an alarm keeps a
 * recipient.
 */
const isAccepted = (request) =>
  request.then(
    () => true,
    (error) => (error instanceof Problem && REJECTION_CODES.includes(error.code) ? false : Promise.reject(error)),
  );

/** Half of the removals and moves of channels are confirmed. */
const confirmationFor = (index) => ({ leaveUnheard: String(index >= 30) });

export class AlarmsRunner {
  slot = -1;
  users = [];
  channels = [];
  /** Includes removed channels. */
  hooks = [];
  things = [];
  serial = 0;

  constructor(note) {
    this.note = note;
  }

  async setUp(owners) {
    this.clock = new SkippingClock(MIDNIGHT - HOUR);
    Object.assign(this, await startInProcess({ TOWLINE_STALLED_AFTER: '30d' }, { clock: this.clock }));
    this.teamId = (await this.ann.call('addTeam', { body: { name: 'ops', joins: true } })).id;
    this.ann.role = 'manager';
    for (let index = 0; index < 3; index += 1) this.users.push(await this.addUser());
    this.site = await startSite((visit) => {
      if (visit.path.startsWith('/dav')) return visit.reply(401, { 'www-authenticate': 'Basic realm="partner"' });
      if (visit.path.includes('held')) return visit.file(Buffer.from(visit.path));
      return visit.reply(visit.path.includes('missed') ? 404 : 400);
    });
    for (const [index, kind] of [...FAILURE_KINDS, 'poller'].entries())
      await this.addThing(kind, index, pick(this.users, owners[index]));
    this.poller = Object.assign(this.things.at(-1), { alarmedAt: null, isReported: false });
    for (const owner of [this.ann, this.users[0], this.users[1]]) await this.addChannel(owner);
  }

  /** Adds an admin, so that the user may have server folders. Being an admin gives no rights to the team's things. */
  async addUser() {
    const user = await this.server.addUser(`user${this.serial++}`, { admin: true });
    await this.setRole(user, 'manager');
    return user;
  }

  async setRole(user, role) {
    const member = { id: this.teamId, userName: user.name };
    if (role) await this.ann.call('setMember', { ...member, body: { role } });
    else if (user.role) await this.ann.call('removeMember', member);
    user.role = role;
  }

  actorOf = ({ owner }) => (owner === TEAM ? this.ann : owner);
  teamOf = (owner) => (owner === TEAM ? 'ops' : null);
  ownedBy = (owner) => this.things.filter((thing) => thing.owner === owner && thing.kind !== 'download');

  async addThing(kind, index, owner) {
    const name = `${kind}-${index}`;
    const thing = { kind, name, owner, chosen: new Set(), heardBy: new Set() };
    this.things.push(thing);
    if (kind === 'download') return;
    thing.folder = await PARTNERS.folder();
    const webdav = { type: 'webdav', url: `${this.site.url}/dav`, username: 'partner', password: 'expired' };
    const connection = { name: `${name} place`, ...(kind === 'held' ? webdav : thing.folder.settings()) };
    thing.connection = { id: (await owner.call('addConnection', { body: connection })).id, body: connection };

    const timing = { name, cron: `0 ${index * SLOT_HOURS} * * *`, timezone: 'UTC' };
    const schedule = { ...timing, destination: connection.name, waitFor: '0s' };
    const polling = { cron: `0 */${SLOT_HOURS} * * *`, from: connection.name, folder: 'out', settle: '0s' };
    thing.body = {
      feed: { ...timing, connection: connection.name, pattern: '*.csv', owner: 'Finance' },
      poller: { ...schedule, ...polling },
    }[kind] ?? { ...schedule, url: `${this.site.url}/${name}-{date}.csv` };
    thing.id = (await owner.call(kind === 'feed' ? 'addFeed' : 'addSchedule', { body: thing.body })).id;
  }

  async addChannel(owner, events) {
    const channel = { name: `channel${this.serial++}`, owner, hook: await startHook(), read: 0 };
    const body = { name: channel.name, team: this.teamOf(owner), type: 'webhook', url: channel.hook.url, events };
    channel.id = (await this.actorOf(channel).call('addChannel', { body })).id;
    this.channels.push(channel);
    this.hooks.push(channel);
  }

  read(thing) {
    return this.actorOf(thing).call(thing.kind === 'feed' ? 'getFeed' : 'getSchedule', { id: thing.id });
  }

  save(thing, actor, changes) {
    const body = { ...thing.body, ...changes };
    return actor.call(thing.kind === 'feed' ? 'changeFeed' : 'changeSchedule', { id: thing.id, body });
  }

  saveConnection({ connection: { id, body } }, actor, changes) {
    return actor.call('changeConnection', { id, body: { ...body, ...changes } });
  }

  /**
   * Plans a move between a manager and the team. Returns the acting user and the new owner, or an empty array if the
   * user is not a manager.
   */
  moveOf({ owner }, index) {
    const user = owner === TEAM ? pick(this.users, index) : owner;
    return user.role === 'manager' ? [user, owner === TEAM ? user : TEAM] : [];
  }

  /** Each action resolves to false if it was refused or is not possible. */
  actions = this.withLateAlarms({
    addChannel: (index, events) => this.addChannel(pick([...this.users, TEAM], index), EVENTS[events]),
    setEvents: async (index, events) => {
      const channel = pick(this.channels, index);
      const body = { events: EVENTS[events] };
      if (!channel || !(await isAccepted(this.actorOf(channel).call('changeChannel', { id: channel.id, body }))))
        return false;
      channel.wasEdited = true;
    },
    removeChannel: async (index) => {
      const channel = pick(this.channels, index);
      const query = confirmationFor(index);
      if (!channel || !(await isAccepted(this.actorOf(channel).call('removeChannel', { id: channel.id, query }))))
        return false;
      this.channels = this.channels.filter((other) => other !== channel);
      channel.isRemoved = true;
    },
    moveChannel: async (index, userIndex) => {
      const channel = pick(this.channels, index);
      const [actor, owner] = channel ? this.moveOf(channel, userIndex) : [];
      const change = { body: { team: this.teamOf(owner) }, query: confirmationFor(index) };
      if (!actor || !(await isAccepted(actor.call('changeChannel', { id: channel.id, ...change })))) return false;
      for (const thing of this.things) thing.heardBy.delete(channel);
      Object.assign(channel, { owner, wasEdited: true, served: new Set() });
    },
    /** Chooses a channel for a feed's alarm, or for an escalation that never becomes due. */
    chooseChannel: async (feedIndex, index, field) => {
      const feed = pick(
        this.things.filter(({ kind }) => kind === 'feed'),
        feedIndex,
      );
      const channel = pick(
        this.channels.filter(({ owner }) => owner === feed.owner || owner === TEAM),
        index,
      );
      const names = channel && field !== 'neither' ? [channel.name] : [];
      const changes = field === 'escalateTo' ? { escalateAfter: '300d', escalateTo: names } : { channels: names };
      if (!(await isAccepted(this.save(feed, this.actorOf(feed), changes)))) return false;
      if (names.length > 0) feed.chosen.add(channel);
    },
    moveThing: async (index, userIndex) => {
      const thing = pick(
        this.things.filter(({ connection }) => connection),
        index,
      );
      const [actor, owner] = this.moveOf(thing, userIndex);
      if (!actor) return false;
      const team = this.teamOf(owner);
      // A connection that a team's feed or schedule uses must also belong to the team.
      const steps = [
        (team) => this.saveConnection(thing, actor, { team }),
        (team) => this.save(thing, actor, { team }),
      ];
      const [first, second] = owner === TEAM ? steps : steps.reverse();
      if (!(await isAccepted(first(team)))) return false;
      if (!(await isAccepted(second(team)))) return first(this.teamOf(thing.owner)).then(() => false);
      this.changeOwner(thing, owner);
      for (const channel of this.channels) channel.served?.delete(thing);
    },
    setRole: (index, role) => this.setRole(pick(this.users, index), role),
    handOver: async (index, heirIndex) => {
      const leaver = pick(this.users, index);
      const heir = pick([...this.users.filter((user) => user !== leaver), TEAM], heirIndex);
      const query = heir === TEAM ? { handToTeam: 'ops' } : { handToUser: heir.name };
      if (!(await isAccepted(this.ann.call('removeUser', { id: leaver.id, query })))) return false;
      const things = this.ownedBy(leaver);
      for (const channel of this.channels.filter(({ owner }) => owner === leaver)) {
        const served = new Set(things.filter((thing) => isAvailable(channel, thing)));
        const cameWith = new Set(things.filter((thing) => mayReceive(channel, thing)));
        for (const thing of this.things) if (!things.includes(thing)) thing.heardBy.delete(channel);
        Object.assign(channel, { owner: heir, served, cameWith, wasEdited: false });
      }
      for (const thing of things) this.changeOwner(thing, heir);
      const newcomer = await this.addUser();
      this.users = this.users.map((user) => (user === leaver ? newcomer : user));
      for (const thing of this.things) if (thing.owner === leaver) thing.owner = newcomer;
    },
    feedPoller: async () => {
      await this.poller.folder.put(`file${this.serial++}.csv`, 'content', this.clock.now());
      this.poller.hasFile = true;
    },
    restart: () => this.server.stop().then(() => this.server.start()),
    /** Moves the clock forward and back again, without reaching the next slot. */
    stepClock: async () => {
      const ms = (SLOT_HOURS - 1) * HOUR;
      for (const step of [ms, -ms]) {
        const round = this.clock.rounds('scheduler');
        this.clock.skip(step);
        await round;
      }
    },
  });

  /**
   * Wraps each action with a check: an open outage whose alarm had no recipient must be reported once it has a channel.
   */
  withLateAlarms(actions) {
    const checked =
      (action) =>
      async (...values) => {
        if ((await action(...values)) === false) return false;
        await this.clock.rounds('alerts');
        const isDue = (thing) => thing.awaitsChannel && this.channels.some((channel) => isAvailable(channel, thing));
        await this.checkMessages(this.things.filter(isDue));
      };
    return Object.fromEntries(Object.entries(actions).map(([name, action]) => [name, checked(action)]));
  }

  changeOwner(thing, owner) {
    Object.assign(thing, { owner, hasNewOwner: true });
  }

  /** Returns the alerts about this thing that its owner has been shown in this slot. */
  async newAlerts(thing) {
    const { items } = await this.actorOf(thing).call('listAlerts');
    return items.filter((alert) => Date.parse(alert.at) >= this.slotAt && mentions(alert, thing));
  }

  /** Triggers the next slot's failure, and checks which channels are notified. */
  async nextSlot() {
    this.slotAt = MIDNIGHT + ++this.slot * SLOT_HOURS * HOUR;
    const thing = this.things[this.slot % FAILURE_KINDS.length];
    const owners = (items) => items.map(({ name, owner }) => `${name} of ${owner.name}`).join(', ');
    this.note(`slot ${this.slot}: ${owners([thing, this.poller])}; ${owners(this.channels)}`);
    this.clock.skipTo(this.slotAt);
    if (thing.kind === 'download') await thing.owner.queue(`${this.site.url}/${thing.name}.csv`);

    await eventually(this.clock, async () => {
      expect((await this.newAlerts(thing)).filter(isAlarm), `the alarm of ${thing.name}`).not.toEqual([]);
      const [lastRun] = (await this.actorOf(this.poller).call('listRuns', { id: this.poller.id })).items;
      expect([Date.parse(lastRun?.dueAt), lastRun?.state]).toEqual([
        this.slotAt,
        this.poller.hasFile ? 'done' : 'nothing',
      ]);
    });
    const alarmed = (await this.checkPoller()) ? [thing, this.poller] : [thing];
    await this.checkMessages(alarmed);
    if (thing.kind === 'held') await this.releaseHold(thing);
  }

  /**
   * Checks that the poller alarms once a day while its folder is empty, and reports the end of an outage that it
   * alarmed for. Resolves to whether it alarmed in this slot.
   */
  async checkPoller() {
    const { poller, slotAt } = this;
    const types = (await this.newAlerts(poller)).flatMap(({ type }) => (type.startsWith('schedule.') ? type : []));
    const hours = poller.alarmedAt === null ? null : (slotAt - poller.alarmedAt) / HOUR;
    const mustAlert = poller.hasFile ? poller.isReported : hours === null || hours > 24;
    const mayAlert = mustAlert || (!poller.hasFile && (hours === 24 || poller.hasNewOwner));
    if (mustAlert || !mayAlert || types.length > 0)
      expect(types, `the poller's alerts, ${hours} hours after its last alarm`).toEqual(
        mayAlert ? [poller.hasFile ? 'schedule.recovered' : 'schedule.nothing'] : [],
      );
    const hasAlarmed = types.includes('schedule.nothing');
    if (hasAlarmed) poller.alarmedAt = slotAt;
    if (hasAlarmed || poller.hasFile) poller.isReported = hasAlarmed;
    Object.assign(poller, { hasRecovered: poller.hasFile, hasFile: false, hasNewOwner: false });
    return hasAlarmed;
  }

  async checkMessages(alarmed) {
    await eventually(this.clock, async () => {
      for (const actor of new Set(this.channels.map(this.actorOf)))
        expect((await actor.call('listChannels')).items.filter(({ waiting }) => waiting > 0)).toEqual([]);
    });
    const messages = this.hooks.flatMap((channel) => {
      const unread = channel.hook.messages().slice(channel.read);
      channel.read += unread.length;
      return unread.map((message) => ({ channel, message }));
    });
    const faults = [];
    for (const thing of this.things) {
      const own = messages.filter(({ message }) => mentions(message, thing));
      faults.push(...this.leaksIn(own, thing));
      const hearers = own.flatMap(({ channel, message }) => (isAlarm(message) ? channel : []));
      if (alarmed.includes(thing)) faults.push(...(await this.silenceIn(hearers, thing)));
      for (const channel of hearers) thing.heardBy.add(channel);
      // A failed download has no outage, and each hold is released before the next action.
      const staysOpen = !['download', 'held'].includes(thing.kind);
      if (hearers.length > 0) Object.assign(thing, { wasHeard: true, awaitsChannel: false });
      else if (alarmed.includes(thing) && staysOpen && !thing.wasHeard) thing.awaitsChannel = true;
      if (!thing.hasRecovered) continue;
      Object.assign(thing, { wasHeard: false, awaitsChannel: false });
      for (const channel of this.channels.filter((one) => thing.heardBy.has(one) && one.owner === thing.owner))
        if (!own.some((one) => one.channel === channel && isRecovery(one.message)))
          faults.push(`${channel.name} heard the alarm of ${thing.name}, and not its end`);
      thing.heardBy.clear();
    }
    expect(faults).toEqual([]);
  }

  leaksIn(messages, thing) {
    return messages
      .filter(({ channel }) => channel.isRemoved || !mayReceive(channel, thing))
      .map(({ channel, message }) => `${channel.name} was told: ${message.title}`);
  }

  async silenceIn(hearers, thing) {
    const isHeard = hearers.length > 0;
    if (!isHeard && this.channels.some((channel) => isAvailable(channel, thing)))
      return [`nobody heard the alarm of ${thing.name}`];
    if (!thing.id || (await this.read(thing)).unheard !== isHeard) return [];
    return [`${thing.name} was ${isHeard ? 'heard' : 'not heard'}, and its row says the opposite`];
  }

  /** Releases the hold, so that the next day's delivery is refused again. */
  async releaseHold(thing) {
    const actor = this.actorOf(thing);
    const [{ id }] = (await actor.call('list', { query: { search: thing.name } })).items;
    await actor.ended(id);
    // Dismiss the transfer, because saving the connection would otherwise retry it.
    await actor.call('dismiss', { id });
    await this.saveConnection(thing, actor, {});
  }
}
