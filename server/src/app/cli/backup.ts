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
    .description('back up the database and the secret key; the server can keep running')
    .argument('<folder>', 'a new or empty folder for the backup')
    .option('--json', 'print the result as JSON')
    .addHelpText(
      'after',
      '\nTo restore, stop the server, put your files/ folder into a copy of the backup, and use that copy as TOWLINE_DATA_DIR.\nUnfinished transfers are then on hold until you resume or cancel them. See "towline restored".',
    )
    .action(backup);
}
