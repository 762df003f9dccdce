// Random histories of schedules that follow a source, keep only the newest files, delete or move source files, and
// deliver to a partner.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ON_POSTGRES } from '../../support/towline.ts';
import { FilesRunner } from './files-runner.ts';
import { action, listOf, sample, seeds, withSteps } from './helpers.ts';

const DAYS = 12;

const keepLast = fc.integer({ min: 1, max: 3 });
const destination = fc.constantFrom(null, null, 'ops/share');
const fromFolder = {
  settle: fc.constantFrom('0s', '2s'),
  afterFetch: fc.constantFrom('leave', 'delete', 'move'),
  ifExists: fc.constantFrom('keep_both', 'keep_both', 'replace'),
};
/** "podcast" follows an RSS feed, and "rates" fetches a link with a date. The others fetch from a folder. */
const schedules = fc.record({
  podcast: fc.record({ keepLast, destination }),
  rates: fc.record({ keepLast, destination }),
  backups: fc.record({ ...fromFolder, keepLast, destination }),
  mirror: fc.record({ ...fromFolder, keepLast, destination, follow: fc.constant(true) }),
  forward: fc.record({
    ...fromFolder,
    destination: fc.constant('ops/bank'),
    follow: fc.constantFrom(true, true, false),
  }),
});

const keeping = fc.constantFrom('podcast', 'rates', 'backups', 'mirror');
const listing = fc.constantFrom('podcast', 'backups', 'mirror', 'forward');
const folder = fc.constantFrom('backups', 'mirror', 'forward', 'forward');
const actions = fc.oneof(
  action(2, 'setKeepLast', keeping, keepLast),
  action(1, 'setFolder', keeping, fc.constantFrom('all', 'all', 'other')),
  action(3, 'setOwner', fc.oneof(keeping, listing), fc.constantFrom('home', 'home', 'share', 'team')),
  action(2, 'addOwnFile', keeping),
  action(2, 'takeOver', keeping, fc.nat(2), fc.constantFrom('change', 'rename')),
  action(1, 'restore', fc.nat(9)),
  action(1, 'disableAndEnable', listing),
  action(2, 'backfill', fc.constantFrom(1, 2, 4, 30), fc.integer({ min: 1, max: 3 })),
  action(2, 'resume'),
  action(2, 'handOver'),
  action(1, 'clearHistory'),
  action(1, 'restart'),
  action(1, 'stepClock', fc.constantFrom(3, 3 * 24)),
);
const events = fc.oneof(
  action(10, 'add', listing, fc.constantFrom(...'abcdez'), fc.constantFrom(1, 2, 5, 11, 18, 30 * 24)),
  action(1, 'addFutureDate', listing),
  action(2, 'rewrite', folder, fc.nat(9)),
);
const runs = fc.oneof(
  action(4, 'plain'),
  action(1, 'late'),
  action(1, 'brokenEpisode'),
  action(1, 'maintenance'),
  action(1, 'demoted'),
  action(1, 'restarted'),
  action(1, 'delayed'),
  action(2, 'paused', folder, fc.constantFrom(true, true, false)),
);
const days = fc.record({
  events: fc.array(events, { minLength: 2, maxLength: 7 }),
  run: runs,
  actions: fc.array(actions, { maxLength: 3 }),
});

test.for(seeds(ON_POSTGRES ? 1 : 2))(
  'in history %i the newest files exist, no other file is removed, and no file is delivered twice',
  (seed) =>
    withSteps(async (note) => {
      const history = sample(fc.record({ schedules, days: listOf(days, DAYS) }), seed);
      const play = new FilesRunner(note);
      await play.setUp(history.schedules);
      const step = (steps, [kind, ...values]) => note(kind, ...values) && steps[kind](...values);
      const lastDay = { events: [], run: ['plain'], actions: [['resume']] };
      for (const day of [...history.days, lastDay, { ...lastDay, actions: [] }]) {
        for (const event of day.events) await step(play.events, event);
        await step(play.runs, day.run);
        for (const action of day.actions) {
          await step(play.actions, action);
          await play.rest();
          await play.check();
        }
      }
      expect(play.server.events.filter(({ level }) => level === 'error')).toEqual([]);
    }),
);
