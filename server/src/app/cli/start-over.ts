import { Command } from 'commander';
import { localConfig } from './local-config.ts';
import { printJson } from './remote.ts';

async function run({ json }: { json?: boolean }): Promise<void> {
  const { startOver } = await import('../installation/start-over.ts');
  const keptIn = await startOver(await localConfig());
  if (json) return printJson({ keptIn });
  console.log(
    `Created a new, empty database. The old database files, the unfinished downloads and the files that were waiting for delivery were moved to ${keptIn}.`,
  );
  console.log("To get back the files in a folder of files/, create an account with that folder's name.");
}

export function startOverCommand(): Command {
  return new Command('start-over')
    .description('start with an empty database if the SQLite database is lost and there is no backup')
    .option('--json', 'print the location of the old data as JSON')
    .action(run);
}
