import { resolve } from 'node:path';
import { Command } from 'commander';
import { localConfig } from './local-config.ts';
import { printJson } from './remote.ts';

async function backup(target: string, { json }: { json?: boolean }): Promise<void> {
  const { backUp } = await import('../installation/backup.ts');
  const path = resolve(target);
  const files = await backUp(await localConfig(), path);
  if (json) printJson({ path, files });
  else console.log(`Wrote ${files.join(' and ')} to ${path}. Downloaded files are not included.`);
}

export function backupCommand(): Command {
  return new Command('backup')
    .description('copy the database and the secret key, also while the server runs')
    .argument('<folder>', 'a new folder')
    .option('--json', 'print what was written as JSON')
    .addHelpText(
      'after',
      '\nTo restore, stop the server, and use a copy of that folder as TOWLINE_DATA_DIR, with your files/ inside it.\nTransfers that were unfinished then wait for your word: see "towline restored".',
    )
    .action(backup);
}
