import { type Group, InputError, readHeaders, type Transfer } from '@towline/shared';
import type { Command } from 'commander';
import { classifyIds, printChanged } from './ids.ts';
import { connect, printJson, type RemoteOptions, remoteCommand } from './remote.ts';
import { headerOption } from './request-options.ts';

const SINGLE_TRANSFER_ONLY_MESSAGE =
  '--url, --header, --checksum and --allow-web-page can be used with only one transfer.';

interface RetryOptions extends RemoteOptions {
  failed?: boolean;
  url?: string;
  header?: string[];
  checksum?: string;
  allowWebPage?: boolean;
}

async function retry(ids: string[], options: RetryOptions): Promise<void> {
  const { failed = false, url, checksum, allowWebPage } = options;
  const headers = options.header && readHeaders(options.header);
  if (failed === ids.length > 0) throw new InputError('Pass either transfer ids or --failed.');
  const hasChanges = (url ?? headers ?? checksum ?? allowWebPage) !== undefined;
  if (hasChanges && ids.length !== 1) throw new InputError(SINGLE_TRANSFER_ONLY_MESSAGE);
  const api = connect(options);
  if (failed) {
    const result = await api.call('retryFailed');
    return options.json ? printJson(result) : console.log(`Queued again: ${result.count}`);
  }
  const { transferIds, groupIds } = await classifyIds(api, ids);
  if (hasChanges && groupIds.length > 0) throw new InputError(SINGLE_TRANSFER_ONLY_MESSAGE);
  const [transfers, groups]: [Transfer[], Group[]] = [[], []];
  for (const id of groupIds) groups.push(await api.call('retryGroup', { id, body: {} }));
  for (const id of transferIds)
    transfers.push(await api.call('retry', { id, body: { url, headers, checksum, allowWebPage } }));
  printChanged(transfers, groups, options);
}

export function retryCommand(): Command {
  return remoteCommand('retry', 'retry failed or cancelled transfers or groups, reusing any partial data')
    .argument('[id...]', 'the ids, as shown by "towline ls"')
    .option('--failed', 'retry all failed transfers')
    .option('--url <url>', 'a replacement for a link that has expired')
    .addOption(headerOption('replaces the stored header with that name'))
    .option('--checksum <checksum>', 'a replacement checksum')
    .option('--allow-web-page', 'save the response even if it is a web page')
    .action(retry);
}
