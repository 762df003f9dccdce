import { Command } from 'commander';
import { localConfig } from './local-config.ts';
import { printJson } from './remote.ts';

async function run({ json }: { json?: boolean }): Promise<void> {
  const { startOver } = await import('../installation/start-over.ts');
  const keptIn = await startOver(await localConfig());
  if (json) return printJson({ keptIn });
  console.log(`Made a new, empty database. What was left of the old one, and the staged files, are in ${keptIn}.`);
  console.log('Each folder in files/ goes to the account that is given its name.');
}

export function startOverCommand(): Command {
  return new Command('start-over')
    .description('go on with an empty database, when the SQLite one is lost and there is no backup')
    .option('--json', 'print where the remains are kept as JSON')
    .action(run);
}
