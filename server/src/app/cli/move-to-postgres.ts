import { Command } from 'commander';
import { localConfig } from './local-config.ts';
import { printJson } from './remote.ts';

async function move({ json }: { json?: boolean }): Promise<void> {
  const { moveToPostgres } = await import('../installation/move-to-postgres.ts');
  const { rows, keptAs } = await moveToPostgres(await localConfig());
  if (json) return printJson({ rows, keptAs });
  console.log(`Moved everything to PostgreSQL. Accounts: ${rows.users}. Transfers: ${rows.transfers}.`);
  console.log(`Start each node with this TOWLINE_DATABASE_URL. The SQLite file is kept as ${keptAs}.`);
}

export function moveToPostgresCommand(): Command {
  return new Command('move-to-postgres')
    .description("move a stopped server's SQLite data to the empty database that TOWLINE_DATABASE_URL names")
    .option('--json', 'print the number of rows in each table as JSON')
    .action(move);
}
