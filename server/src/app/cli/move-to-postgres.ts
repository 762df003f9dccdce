import { Command } from 'commander';
import { localConfig } from './local-config.ts';
import { printJson } from './remote.ts';

async function move({ json }: { json?: boolean }): Promise<void> {
  const { moveToPostgres } = await import('../installation/move-to-postgres.ts');
  const { rows, keptAs } = await moveToPostgres(await localConfig());
  if (json) return printJson({ rows, keptAs });
  console.log(`Moved everything to PostgreSQL. Accounts: ${rows.users}. Transfers: ${rows.transfers}.`);
  console.log(`Start each node with this TOWLINE_DATABASE_URL. The SQLite file has been kept as ${keptAs}.`);
}

export function moveToPostgresCommand(): Command {
  return new Command('move-to-postgres')
    .description('move the data from SQLite to the empty database at TOWLINE_DATABASE_URL; stop the server first')
    .option('--json', 'print the number of rows in each table as JSON')
    .action(move);
}
