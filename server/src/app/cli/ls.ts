import type { Command } from 'commander';
import { connect, printJson, type RemoteOptions, remoteCommand } from './remote.ts';
import { amountOf } from './transfer-text.ts';

interface ListOptions extends RemoteOptions {
  status?: string;
  limit: string;
  cursor?: string;
}

async function list(words: string[], options: ListOptions): Promise<void> {
  const { status, limit, cursor } = options;
  const page = await connect(options).call('list', {
    query: { status, cursor, limit: Number(limit), search: words.join(' ') },
  });
  if (options.json) return printJson(page);
  for (const transfer of page.items) {
    const { id, paused, path, name, error } = transfer;
    console.log(
      [id, (paused ? 'paused' : transfer.status).padEnd(10), amountOf(transfer).padStart(15), path ?? name].join('  ') +
        (error ? `  (${error.code})` : ''),
    );
  }
  if (page.next) console.error(`${page.items.length} of ${page.total}. For the next page, add: --cursor ${page.next}`);
}

export function lsCommand(): Command {
  return remoteCommand('ls', 'list transfers, newest first')
    .argument('[word...]', 'list only transfers whose name, folder or link contains these words')
    .option(
      '-s, --status <statuses>',
      'comma-separated statuses: prepared, queued, running, committing, done, failed, cancelled',
    )
    .option('-n, --limit <count>', 'the number of transfers to list, up to 1000', '20')
    .option('--cursor <cursor>', 'continue an earlier listing')
    .action(list);
}
