import { Command } from 'commander';
import { localConfig } from './local-config.ts';
import { printJson } from './remote.ts';

const ADVICE = {
  connections: 'enter its password or key again',
  channels: 'enter its address and secret again',
  schedules: 'enter its login and headers again',
  logins: 'enter its password again',
  listings: 'start its group anew, with the login and headers',
  transfers: 'retry it with its link and login, or queue it anew',
};
const MAX_TRANSFERS_LISTED = 20;

async function reset({ json }: { json?: boolean }): Promise<void> {
  const { resetKey } = await import('../installation/secret-key.ts');
  const unreadable = await resetKey(await localConfig());
  const items = unreadable.map(({ table, ...holder }) => ({ kind: table.slice(0, -1), ...holder }));
  if (json) return printJson({ items });
  if (items.length === 0) return console.log('Towline can start, and can read every stored secret.');

  console.log('Towline can start. These cannot run until their owners have entered their secrets again:');
  const transfers = unreadable.filter(({ table }) => table === 'transfers');
  const others = unreadable.filter(({ table }) => table !== 'transfers');
  for (const { table, name, user } of [...others, ...transfers.slice(0, MAX_TRANSFERS_LISTED)])
    console.log(`  ${user}'s ${table.slice(0, -1)} "${name}": ${ADVICE[table]}`);
  if (transfers.length > MAX_TRANSFERS_LISTED)
    console.log(`  and ${transfers.length - MAX_TRANSFERS_LISTED} more transfers, which --json lists`);
}

export function resetKeyCommand(): Command {
  return new Command('reset-key')
    .description('go on without a secret key that is gone for good, and list what must be entered again')
    .option('--json', 'print that list as JSON')
    .action(reset);
}
