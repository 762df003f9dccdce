import { Command } from 'commander';
import { localConfig } from './local-config.ts';
import { printJson } from './remote.ts';

const ADVICE = {
  connections: 'enter its password or key again',
  channels: 'enter its address and secret again',
  schedules: 'enter its login and headers again',
  logins: 'enter its password again',
  listings: 'add the group again, with its login and headers',
  transfers: 'retry it with its link and login, or add it again',
  nextcloud: 'create a new set-up code. Each user then consents again, which repairs their Nextcloud connection',
};
const MAX_TRANSFERS_LISTED = 20;

function kindOf(table: string): string {
  return table.replace(/s$/, '');
}

async function reset({ json }: { json?: boolean }): Promise<void> {
  const { resetKey } = await import('../installation/secret-key.ts');
  const unreadable = await resetKey(await localConfig());
  const items = unreadable.map(({ table, ...holder }) => ({ kind: kindOf(table), ...holder }));
  if (json) return printJson({ items });
  if (items.length === 0) return console.log('Towline can now start. All stored secrets can be read.');

  console.log('Towline can now start. These items will not work until their owners enter their secrets again:');
  const transfers = unreadable.filter(({ table }) => table === 'transfers');
  const others = unreadable.filter(({ table }) => table !== 'transfers');
  for (const { table, name, user } of [...others, ...transfers.slice(0, MAX_TRANSFERS_LISTED)])
    console.log(`  ${user}'s ${kindOf(table)} "${name}": ${ADVICE[table]}`);
  if (transfers.length > MAX_TRANSFERS_LISTED)
    console.log(`  and ${transfers.length - MAX_TRANSFERS_LISTED} more transfers (use --json to list all)`);
}

export function resetKeyCommand(): Command {
  return new Command('reset-key')
    .description('continue without a lost secret key, and list the secrets that must be entered again')
    .option('--json', 'print the list as JSON')
    .action(reset);
}
