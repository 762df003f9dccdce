// Random histories of channels, teams and hand-overs, while feeds, schedules, deliveries and downloads keep failing.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ON_POSTGRES } from '../../support/towline.ts';
import { AlarmsRunner, FAILURE_KINDS } from './alarms-runner.ts';
import { action, listOf, sample, seeds, withSteps } from './helpers.ts';

const DAYS = 5;

const index = fc.nat(59);
const actions = fc.oneof(
  action(2, 'addChannel', index, fc.constantFrom('all', 'all', 'done', 'feeds')),
  action(3, 'setEvents', index, fc.constantFrom('none', 'done', 'feeds', 'runs')),
  action(4, 'removeChannel', index),
  action(3, 'moveChannel', index, index),
  action(3, 'chooseChannel', index, index, fc.constantFrom('channels', 'escalateTo', 'neither')),
  action(3, 'moveThing', index, index),
  action(2, 'setRole', index, fc.constantFrom('manager', 'manager', 'operator', 'viewer', null)),
  action(2, 'handOver', index, index),
  action(1, 'feedPoller'),
  action(1, 'restart'),
  action(1, 'stepClock'),
);
const histories = fc.record({
  owners: listOf(index, FAILURE_KINDS.length + 1),
  slots: listOf(fc.array(actions, { maxLength: 3 }), DAYS * FAILURE_KINDS.length),
});

test.for(seeds(ON_POSTGRES ? 1 : 2))(
  'in history %i each alarm reaches a channel if its owner has one, and never a channel that may not see it',
  (seed) =>
    withSteps(async (note) => {
      const { owners, slots } = sample(histories, seed);
      const play = new AlarmsRunner(note);
      await play.setUp(owners);
      for (const actions of slots) {
        await play.nextSlot();
        for (const [kind, ...values] of actions) {
          note(kind, ...values);
          if ((await play.actions[kind](...values)) === false) note('  (not done)');
        }
      }
      expect(play.server.events.filter(({ level }) => level === 'error')).toEqual([]);
    }),
);
