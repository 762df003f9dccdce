import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { Scheduler } from '../../server/src/schedules/scheduler.ts';
import { at, HOUR, startAt } from '../scenarios/setup.ts';
import { rssOf, startIndex } from '../support/indexes.ts';
import { onEnd, until } from '../support/scope.ts';

/** Starts a server at 00:30 on 1 June. `add` creates an hourly schedule that does not wait for missing files. */
export async function startScheduling(settings) {
  const world = await startAt(at(1, '00:30'), settings);
  const { clock, rest } = world;
  const round = vi.spyOn(Scheduler.prototype, 'round');
  onEnd(() => round.mockRestore());

  /** A run's result is stored before its task has ended, and `keepLast` may still delete files then. */
  async function schedulerIdle() {
    await clock.rounds('scheduler');
    await Promise.all([...new Set(round.mock.contexts)].map(({ tasks }) => tasks.waitForAll()));
  }

  async function add(given, account = world.ann) {
    let body = { name: 'job', cron: '0 * * * *', timezone: 'UTC', waitFor: '0s', ...given };
    const { id } = await account.call('addSchedule', { body });
    const schedule = {
      id,
      account,
      read: () => schedule.account.call('getSchedule', { id }),
      runs: async () => (await schedule.account.call('listRuns', { id })).items,
      edit(changes) {
        body = { ...body, ...changes };
        return schedule.account.call('changeSchedule', { id, body });
      },
      /** Moves the clock to this time, or to the next full hour, and resolves to the state of that run. */
      async run(time = Math.ceil(clock.now() / HOUR) * HOUR) {
        clock.skipTo(time);
        const isThat = ({ dueAt }) => Date.parse(dueAt) === new Date(time).getTime();
        const ended = async () => {
          await rest();
          const run = (await schedule.runs()).find(isThat);
          return run && !['waiting', 'fetching'].includes(run.state) ? run : clock.skip(1000);
        };
        const { state } = await until('the run to end', ended);
        await schedulerIdle();
        return state;
      },
    };
    return schedule;
  }
  const types = async (account = world.ann) =>
    (await account.call('listAlerts')).items.map(({ type }) => type).reverse();
  return { ...world, add, types };
}

/** Puts a file with this date in a partner's folder. */
export async function putDated(partner, name, date, content = name) {
  await partner.put(name, content);
  utimesSync(join(partner.root, name), new Date(date), new Date(date));
}

/**
 * Starts a podcast site. `site.publish` adds an episode to the RSS feed at `site.feed`. If `site.answer` is set, it
 * answers requests for the RSS feed instead.
 */
export async function startPodcast() {
  const episodes = [];
  const site = await startIndex({}, (visit, path) => {
    if (path !== 'feed') visit.reply(path === site.brokenPath ? 400 : 200, {}, `\0${path}`);
    else if (site.answer) site.answer(visit);
    else visit.reply(200, {}, rssOf(episodes));
    return true;
  });
  const publish = (title, day) => episodes.unshift({ guid: title, title, day, url: `/${title}.mp3` });
  return Object.assign(site, { publish, feed: `${site.url}/feed` });
}
