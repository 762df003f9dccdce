import { setMaxListeners } from 'node:events';
import { fileURLToPath } from 'node:url';
import { listen } from '../api/http-server.ts';
import { combineServices } from '../lib/loop.ts';
import { type Defer, teardown } from '../lib/teardown.ts';
import { systemCode } from '../model/transfer-error.ts';
import { connectRedis } from '../redis/connect-redis.ts';
import { failureCounts } from '../redis/failure-counts.ts';
import { RestoredWork } from '../transfers/restored-work.ts';
import { type Config, SettingError, urlOf } from './config.ts';
import { wireAccess } from './wiring/accounts.ts';
import { wireFoundation } from './wiring/foundation.ts';
import { leaderWork } from './wiring/leader.ts';
import { wireNextcloud } from './wiring/nextcloud.ts';
import { retryWhileUnavailable } from './wiring/node.ts';
import type { Runtime } from './wiring/runtime.ts';
import { wireTransfers } from './wiring/transfers.ts';
import { wireWatching } from './wiring/watching.ts';

export interface App {
  url: string;
  /** The link that creates the first account. Null if no setup is needed. */
  setupUrl: string | null;
  immediateUnavailableReason: string | null;
  /** The number of transfers that are on hold after a restore. */
  restoredTransfers: number;
  stop(): Promise<void>;
}

function listenError({ TOWLINE_HOST: host, TOWLINE_PORT: port }: Config, error: unknown): SettingError {
  const code = systemCode(error);
  return ['EADDRINUSE', 'EACCES'].includes(code)
    ? new SettingError(`TOWLINE_PORT is invalid. Port ${port} is in use or not allowed (${code}). Use another port.`)
    : new SettingError(`TOWLINE_HOST is invalid. ${host} is not an address of this machine (${code}).`);
}

async function assemble(config: Config, runtime: Runtime, defer: Defer): Promise<Omit<App, 'stop'>> {
  const { log, built } = runtime;
  const [servesUsers, runsWorker] = [config.TOWLINE_ROLE !== 'worker', config.TOWLINE_ROLE !== 'web'];
  const [shutdown, workEnded] = [new AbortController(), new AbortController()];
  setMaxListeners(0, shutdown.signal, workEnded.signal);
  const foundation = await wireFoundation(config, runtime, shutdown.signal, defer);
  const { clock, queue, settings, node, pulse } = foundation;
  const redis = await connectRedis(servesUsers ? config.TOWLINE_REDIS_URL : 'off', clock, log);
  defer(redis.close);
  const transfers = await wireTransfers(foundation, redis.link);
  const watching = wireWatching(foundation);

  const accounts = wireAccess(foundation);
  const needsSetup =
    servesUsers && accounts.allowsPasswords && !(await retryWhileUnavailable(log, () => accounts.users.any()));
  const restored = new RestoredWork(queue);
  const { transfers: restoredTransfers } = await retryWhileUnavailable(log, () => restored.count());
  if (restoredTransfers > 0)
    log.warn({ event: 'restore.waiting', transfers: restoredTransfers }, 'transfers are on hold after a restore');
  const services = {
    clock,
    log,
    shutdown: workEnded.signal,
    changes: queue.changes,
    settings,
    ...accounts,
    ...transfers.services,
    ...watching,
    ...wireNextcloud(foundation, { ...accounts, ...transfers.services }),
    restored,
    pulse,
    failures: failureCounts(redis.link),
    stopped: () => [...(node.notifier.isConnected ? [] : ['database']), ...pulse.stoppedLocalLoops()],
  };
  const server = await listen(services, {
    host: config.TOWLINE_HOST,
    port: config.TOWLINE_PORT,
    basePath: config.TOWLINE_BASE_PATH,
    trustedProxies: config.TOWLINE_TRUST_PROXY,
    pageFolder: fileURLToPath(new URL('web', built)),
    servesUsers,
  }).catch((error: unknown) => {
    throw listenError(config, error);
  });
  defer(server.close);
  // Long-running requests are answered only after the worker has released their transfers.
  defer(() => workEnded.abort());

  const { worker, disk } = transfers;
  if (runsWorker) pulse.watch('worker', worker, shutdown.signal);
  const localState = {
    progress: () => worker.allProgress(),
    bytesSetAside: () => disk.reservedForReport,
    rounds: () => pulse.localRoundTimes(),
  };
  const backgroundServices = combineServices(
    ...(node.isStandalone ? [] : [node.peers.createReportLoop(localState, log)]),
    ...(runsWorker ? [node.asLeader(leaderWork(foundation, transfers, watching))] : []),
    worker,
    // Only a node that receives heartbeats can know that missing heartbeats mean the user has left.
    ...(servesUsers ? [transfers.services.immediate] : []),
  );
  backgroundServices.start();
  defer(backgroundServices.stop);
  defer(() => shutdown.abort());

  const url = urlOf(config, server.port);
  return {
    url,
    setupUrl: needsSetup ? `${url}#/setup/${accounts.firstAdmin.token}` : null,
    immediateUnavailableReason: servesUsers ? redis.unavailableReason : null,
    restoredTransfers,
  };
}

/** Starts the server. Its components stop in reverse start order, including when one of them fails to start. */
export async function startApp(config: Config, runtime: Runtime): Promise<App> {
  const { defer, run: stop } = teardown();
  try {
    return { ...(await assemble(config, runtime, defer)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
