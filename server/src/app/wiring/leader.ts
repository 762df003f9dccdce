import { AuditTrail, logNewEntries } from '../../accounts/audit-trail.ts';
import { createCriticalLoop } from '../../admin/critical-loop.ts';
import { createMonitorPing } from '../../admin/monitor-ping.ts';
import { sendDailySummaries } from '../../alerts/daily-summary.ts';
import { Outbox } from '../../alerts/outbox.ts';
import { checkStalledQueues } from '../../alerts/stalled-queues.ts';
import type { LeaderWork } from '../../cluster/leader.ts';
import { indexNextBatch } from '../../db/search-index.ts';
import { FeedChecker } from '../../feeds/feed-checker.ts';
import { folderLister } from '../../feeds/list-folders.ts';
import { HOUR, MINUTE, SECOND } from '../../lib/clock.ts';
import { combineServices, Loop } from '../../lib/loop.ts';
import { NextcloudStore } from '../../nextcloud/nextcloud-store.ts';
import { checkLinkedUsers } from '../../nextcloud/suspension.ts';
import { AutomatedRequests } from '../../queue/automated-requests.ts';
import { survivalRecorder } from '../../queue/listing-starts.ts';
import { Scheduler } from '../../schedules/scheduler.ts';
import { sweepStaging } from '../../transfers/sweep-staging.ts';
import { taskRunner } from '../../transfers/task-runner.ts';
import type { Foundation } from './foundation.ts';
import type { Transfers } from './transfers.ts';
import type { WatchServices } from './watching.ts';

const BETWEEN_INDEX_STEPS_MS = 20;

/**
 * The work that one node does for the whole installation: group listings, schedules, feeds, alerts, monitoring of those
 * loops, and cleanup.
 */
export function leaderWork(foundation: Foundation, transfers: Transfers, watching: WatchServices): LeaderWork {
  const { config, clock, log, box, network, settings, pulse } = foundation;
  const { reader, bulk, submissions, fileActions, saved, mounts } = transfers.services;
  const { listFiles, locations, removeFile, cleaner } = transfers;
  const { TOWLINE_STALLED_AFTER: stalledAfterMs, TOWLINE_KEEP_PARTIAL: keepMs, TOWLINE_PING_URL: pingUrl } = config;
  const loop = (name: string, everyMs: number, round: () => Promise<unknown>): Loop =>
    new Loop({ name, everyMs, clock, log, round });
  const recordSurvival = survivalRecorder(foundation.queue, foundation.shutdown);

  return (database, ended) => {
    const queue = { ...foundation.queue, database };
    const listFolders = folderLister(database.read, locations, log, ended);
    const requestsOf = (origin: 'feed' | 'schedule'): AutomatedRequests =>
      new AutomatedRequests(queue, origin, submissions.describeRequest);
    const checker = new FeedChecker({ queue, listFolders, requests: requestsOf('feed'), shutdown: ended });
    const criticalLoops = [
      ['checker', checker],
      [
        'scheduler',
        new Scheduler({
          queue,
          listFiles,
          fileActions,
          saved,
          requests: requestsOf('schedule'),
          box,
          recordSurvival,
          shutdown: ended,
        }),
      ],
      ['alerts', new Outbox(queue, watching.channels, config.TOWLINE_RETRY_DELAYS, ended)],
    ] as const;
    async function watchQueues(): Promise<void> {
      const moving = (await reader.running()).filter((row) => reader.present(row).bytesPerSecond);
      await checkStalledQueues(queue, moving, stalledAfterMs);
    }

    async function cleanUp(): Promise<void> {
      const { historyDays } = settings.current;
      if (historyDays !== null) await bulk.deleteOlderThan(historyDays);
      await transfers.deliveries.sweepIdle(ended);
    }

    const sweepEvery = (maxMs: number): number => Math.max(SECOND, Math.min(keepMs, maxMs));
    return combineServices(
      ...criticalLoops.map(([name, service]) =>
        createCriticalLoop(name, service, { queue, pulse, leaseMs: config.TOWLINE_WORKER_LEASE, ended }),
      ),
      taskRunner({
        queue,
        box,
        listFiles,
        describe: submissions.describeRequest,
        recordSurvival,
        retryDelaysMs: config.TOWLINE_RETRY_DELAYS,
        locations,
        removeFile,
        sourceRetryDelaysMs: config.TOWLINE_DELIVERY_RETRY_DELAYS,
        shutdown: ended,
      }),
      loop('stalls', Math.min(MINUTE, stalledAfterMs / 4), watchQueues),
      // Wait for the feed checker after startup, because deadlines that were missed during the downtime have not been
      // judged yet.
      loop(
        'summary',
        10 * SECOND,
        async () => (await checker.hasCaughtUp()) && sendDailySummaries(queue, settings.current),
      ),
      loop('nextcloud users', MINUTE, () =>
        checkLinkedUsers(queue, new NextcloudStore(database, box), network.http, ended),
      ),
      loop('old alerts', 6 * HOUR, () => watching.alerts.deleteExpired(clock.now())),
      loop('old audit', 6 * HOUR, () => new AuditTrail(database).deleteExpired(clock.now())),
      loop('audit', SECOND, () => logNewEntries(database, log)),
      loop('search index', MINUTE, async () => (await indexNextBatch(database)) && BETWEEN_INDEX_STEPS_MS),
      loop('expired trash', 10 * MINUTE, () => cleaner.expire()),
      loop('trash headroom', 10 * SECOND, () => cleaner.keepHeadroom()),
      loop('new mounts', 10 * MINUTE, () => mounts.rememberAll()),
      loop('missing mounts', 2 * SECOND, () => mounts.releaseRemounted()),
      loop('cleanup', sweepEvery(10 * MINUTE), cleanUp),
      // Sweep as often as a dead node's claims are taken back, because that is what leaves files behind.
      loop('staging', sweepEvery(config.TOWLINE_WORKER_LEASE), () => sweepStaging(queue, transfers.staging, keepMs)),
      ...(pingUrl
        ? [loop('ping', SECOND, createMonitorPing(pingUrl, pulse, { http: network.http, clock, log, shutdown: ended }))]
        : []),
    );
  };
}
