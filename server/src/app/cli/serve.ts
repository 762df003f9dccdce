import { Command } from 'commander';
import { startWithTunedHeap } from '../../lib/memory.ts';
import { readConfig, unknownSettings } from '../config.ts';

function waitForStopSignal(): Promise<void> {
  // The handlers are never removed, because Ctrl-C may arrive twice: once from the terminal and once through the
  // package manager.
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => resolve());
  });
}

async function serve(buildFolder: URL): Promise<void> {
  const config = readConfig(process.env);
  for (const name of unknownSettings(process.env))
    console.error(`${name} is not a Towline setting and has no effect. Check the spelling.`);
  const stopRequested = waitForStopSignal();
  const app = await startWithTunedHeap(async () => {
    // Imported lazily, so that the other commands start without loading the server's code.
    const [{ startApp }, { systemRuntime }] = await Promise.all([import('../app.ts'), import('../wiring/runtime.ts')]);
    return startApp(config, systemRuntime(config, buildFolder));
  });

  // Messages for the person who started the server go to standard error. Standard output contains only the log's JSON
  // lines.
  const served = config.TOWLINE_ROLE === 'worker' ? `only ${app.url}healthz (worker mode)` : app.url;
  console.error(`Towline is serving ${served} and stores its files in ${config.TOWLINE_DATA_DIR}`);
  if (app.immediateUnavailableReason)
    console.error(
      `"Download now" is unavailable, so links are queued instead. Reason: ${app.immediateUnavailableReason}.`,
    );
  if (app.restoredTransfers > 0)
    console.error(
      `The database was restored from a backup, so its unfinished transfers (${app.restoredTransfers}) are on hold. Resume or cancel them on the page, or with "towline restored".`,
    );
  if (app.setupUrl)
    console.error(`\nOpen this link to create the admin account. The link works only once:\n\n  ${app.setupUrl}\n`);

  await stopRequested;
  await app.stop();
}

export function serveCommand(buildFolder: URL): Command {
  return new Command('serve')
    .description('start the server: serve the page and the API, and run queued transfers')
    .action(() => serve(buildFolder));
}
