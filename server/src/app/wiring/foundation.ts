import { z } from 'zod';
import { SETTINGS_CHANGED, SettingsStore } from '../../accounts/settings/settings-store.ts';
import { LoopHealth } from '../../admin/loop-health.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { MINUTE } from '../../lib/clock.ts';
import { Loop } from '../../lib/loop.ts';
import type { Defer } from '../../lib/teardown.ts';
import { Changes } from '../../queue/changes.ts';
import type { QueueContext } from '../../queue/transaction.ts';
import type { Network } from '../../storage/remote/protocol.ts';
import type { Config } from '../config.ts';
import { type DataFolder, openDataFolder } from '../installation/data-folder.ts';
import { advanceGeneration, handleRestore } from '../installation/restore.ts';
import { openSecretBox } from '../installation/secret-key.ts';
import { wireNetwork } from './network.ts';
import { type Node, openNode, retryWhileUnavailable } from './node.ts';
import type { Runtime } from './runtime.ts';

/** The dependencies that all components of the server share: data, settings and network access. */
export interface Foundation extends Runtime {
  config: Config;
  folder: DataFolder;
  node: Node;
  pulse: LoopHealth;
  queue: QueueContext;
  box: SecretBox;
  settings: SettingsStore;
  network: Network;
  /** Aborts when the server begins to stop. */
  shutdown: AbortSignal;
  defer: Defer;
}

export async function wireFoundation(
  config: Config,
  runtime: Runtime,
  shutdown: AbortSignal,
  defer: Defer,
): Promise<Foundation> {
  const { log, tcp } = runtime;
  const folder = openDataFolder(config);
  const node = await openNode({ ...runtime, config, folder, shutdown, defer });
  const { database, notifier, clock } = node;
  const box = await retryWhileUnavailable(log, () => openSecretBox(config, folder, node, log));
  await retryWhileUnavailable(log, () => handleRestore({ ...node, folder, log }));
  await retryWhileUnavailable(log, () => advanceGeneration(database, folder));
  // Advance again at shutdown, so that a backup taken while this server ran is also behind the data folder. A failure
  // here does not block the shutdown.
  defer(() => notifier.isConnected && advanceGeneration(database, folder).catch(() => {}));

  // Idle sockets were checked against the old list of allowed hosts, so close them when the settings change.
  const settings = new SettingsStore(database, () => network.http.closeIdle());
  const network: Network = wireNetwork(config, tcp, () => [...config.TOWLINE_ALLOW_HOSTS, ...settings.allowedHosts]);
  defer(() => network.http.closeIdle());
  await retryWhileUnavailable(log, () => settings.refresh());
  const settingsLoop = new Loop({ name: 'settings', everyMs: MINUTE, clock, log, round: () => settings.refresh() });
  notifier.on(SETTINGS_CHANGED, z.string(), () => settingsLoop.wake());
  notifier.onGap(() => settingsLoop.wake());
  if (!node.isStandalone) settingsLoop.start();
  defer(() => settingsLoop.stop());

  const queue = { database, clock, log, changes: new Changes(notifier) };
  return {
    ...runtime,
    config,
    clock,
    folder,
    node,
    pulse: new LoopHealth(clock, (loop) => node.peers.lastRoundOf(loop)),
    queue,
    box,
    settings,
    network,
    shutdown,
    defer,
  };
}
