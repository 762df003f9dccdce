// The leader's loop for stored tasks: group actions, listings, source actions and reports of a group's failures.
// A task is a row that is due. The row stays due until the task records its result, so a restart repeats the task.
import { setMaxListeners } from 'node:events';
import type { GroupRow } from '../db/schema.ts';
import { SECOND } from '../lib/clock.ts';
import { Loop, type Service } from '../lib/loop.ts';
import { SideTasks } from '../lib/side-tasks.ts';
import { changeGroup, findGroup, finishAction } from '../queue/group-actions.ts';
import { hasFailures, raiseGroupFailureAlert } from '../queue/group-counts.ts';
import { type QueueContext, StaleRevisionError, transact } from '../queue/transaction.ts';
import { GroupLister, type ListerDependencies } from './groups/group-lister.ts';
import { runSourceActions, type SourceActionDependencies } from './source-actions.ts';

const LISTINGS_PER_USER = 2;

function reportFailures(queue: QueueContext, id: string): Promise<void> {
  return transact(queue, async (transaction) => {
    const group = await findGroup(transaction.sql, id);
    if (!group?.report_at) return;
    if (hasFailures(group)) await raiseGroupFailureAlert(transaction.sql, transaction.now, group);
    await changeGroup(transaction, id, { report_at: hasFailures(group) ? 0 : null });
  });
}

export function taskRunner(deps: ListerDependencies & SourceActionDependencies): Service {
  const { queue, shutdown } = deps;
  const { clock, log, database, changes } = queue;
  const tasks = new SideTasks(log, shutdown);
  /** The listings in progress, by the id of their group. A cancel aborts the listing, because its site may be silent. */
  const listings = new Map<string, { ownerId: string; controller: AbortController }>();

  async function list(group: GroupRow): Promise<void> {
    shutdown.throwIfAborted();
    const controller = new AbortController();
    const stop = (): void => controller.abort(shutdown.reason);
    listings.set(group.id, { ownerId: group.owner_id, controller });
    shutdown.addEventListener('abort', stop);
    setMaxListeners(0, controller.signal);
    try {
      await new GroupLister({ ...deps, shutdown: controller.signal }, group).run();
    } finally {
      shutdown.removeEventListener('abort', stop);
      listings.delete(group.id);
    }
    loop.wake();
  }

  async function round(): Promise<void> {
    const now = clock.now();
    const groups = database.read.selectFrom('groups');
    for (const { id } of await groups.select('id').where('action', 'is not', null).execute())
      tasks.start(`action ${id}`, () => finishAction(queue, id, shutdown));

    const openGroups = groups.selectAll().where('ended_at', 'is', null);
    for (const group of await openGroups.where('list_at', '<=', now).orderBy('created_at').execute()) {
      const ownListings = [...listings.values()].filter(({ ownerId }) => ownerId === group.owner_id);
      if (ownListings.length < LISTINGS_PER_USER) tasks.start(`listing ${group.id}`, () => list(group));
    }

    const connections = database.read.selectFrom('source_actions').select('connection_id as id').distinct();
    for (const { id } of await connections.where('due_at', '<=', now).execute())
      tasks.start(`sources ${id}`, () => runSourceActions(deps, id));

    for (const { id } of await openGroups.where('report_at', '>', 0).where('report_at', '<=', now).execute())
      await reportFailures(queue, id);
  }

  const loop = new Loop({ name: 'tasks', everyMs: SECOND, clock, log, round });
  let stopListening = (): void => {};
  return {
    start() {
      stopListening = changes.onGroup(({ id, hasWork }) => {
        if (!hasWork) listings.get(id)?.controller.abort(new StaleRevisionError());
        else if (!listings.has(id)) loop.wake();
      });
      loop.start();
    },
    async stop() {
      stopListening();
      await loop.stop();
      await tasks.waitForAll();
    },
  };
}
