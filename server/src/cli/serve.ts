import { Command } from 'commander';
import { readConfig, unknownSettings } from '../config.ts';
import { startLean } from '../lib/memory.ts';

function untilToldToStop(): Promise<void> {
  // The handlers stay, since a terminal's Ctrl-C may arrive twice: directly, and through the package manager.
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => resolve());
  });
}

async function serve(built: URL): Promise<void> {
  const config = readConfig(process.env);
  for (const name of unknownSettings(process.env))
    console.error(`${name} is not a setting of Towline, and has no effect. Check its spelling.`);
  const toldToStop = untilToldToStop();
  const app = await startLean(async () => {
    // Loaded here, so that the other commands start without the server's code.
    const [{ startApp }, { systemRuntime }] = await Promise.all([import('../app.ts'), import('../wiring/runtime.ts')]);
    return startApp(config, systemRuntime(config, built));
  });

  // Standard output holds only the log's JSON lines. These are for the person who started it.
  const served = config.TOWLINE_ROLE === 'worker' ? `only ${app.url}healthz, as a worker,` : app.url;
  console.error(`Towline is serving ${served} and keeps its files in ${config.TOWLINE_DATA_DIR}`);
  if (app.whyNoImmediate)
    console.error(`"Download now" is off and links go to the queue, because ${app.whyNoImmediate}.`);
  if (app.restoredTransfers > 0)
    console.error(
      `The database was restored from a backup, so its unfinished transfers (${app.restoredTransfers}) wait. Resume or cancel them on the page, or with "towline restored".`,
    );
  if (app.setupUrl)
    console.error(`\nOpen this link to create the admin account. It works once:\n\n  ${app.setupUrl}\n`);

  await toldToStop;
  await app.stop();
}

export function serveCommand(built: URL): Command {
  return new Command('serve').description('serve the page and the API, and work the queue').action(() => serve(built));
}
