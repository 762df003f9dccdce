import type { Group, Transfer } from '@towline/shared';
import type { Command } from 'commander';
import { EXIT } from './exit-codes.ts';
import { classifyIds, printChanged } from './ids.ts';
import { connect, type RemoteOptions, remoteCommand } from './remote.ts';

async function cancel(ids: string[], options: RemoteOptions): Promise<void> {
  const api = connect(options);
  const { transferIds, groupIds } = await classifyIds(api, ids);
  const [transfers, groups]: [Transfer[], Group[]] = [[], []];
  for (const id of transferIds) transfers.push(await api.call('cancel', { id }));
  for (const id of groupIds) groups.push(await api.call('cancelGroup', { id }));
  printChanged(transfers, groups, options);
  if ([...transfers, ...groups].some(({ status }) => status === 'done' || status === 'committing'))
    process.exitCode = EXIT.failed;
}

export function cancelCommand(): Command {
  return remoteCommand('cancel', 'cancel transfers or groups, and delete their partial data')
    .argument('<id...>', 'the ids, as shown by "towline ls"')
    .action(cancel);
}
