import { Command } from 'commander';
import { localConfig } from './local-config.ts';
import { connect, printJson, type RemoteOptions, remoteCommand } from './remote.ts';

async function status(options: RemoteOptions): Promise<void> {
  const restore = await connect(options).call('restore');
  if (options.json) return printJson(restore);
  const { transfers, deliveries } = restore.all ?? restore.own;
  if (transfers === 0) return console.log('No transfers are on hold after a restore.');
  console.log(
    `Restored at ${restore.restoredAt}. Transfers on hold: ${transfers}. Deliveries among them: ${deliveries}.`,
  );
  if (restore.knownUntil) console.log(`The last transfer recorded in the backup is from ${restore.knownUntil}.`);
}

async function decide(call: 'resumeRestored' | 'cancelRestored', options: RemoteOptions): Promise<void> {
  const reply = await connect(options).call(call);
  if (options.json) printJson(reply);
  else console.log(`${call === 'resumeRestored' ? 'Resumed' : 'Cancelled'}: ${reply.count}.`);
}

async function hold(): Promise<void> {
  const { declareRestore } = await import('../installation/restore.ts');
  await declareRestore(await localConfig());
  console.log(
    'At the next start, Towline will treat the database as restored and put its unfinished transfers on hold.',
  );
}

export function restoredCommand(): Command {
  return new Command('restored')
    .description('resume or cancel the transfers that are on hold after a restore')
    .addCommand(remoteCommand('status', 'show how many transfers are on hold').action(status))
    .addCommand(
      remoteCommand('resume', 'resume the transfers (admin only)').action((options) =>
        decide('resumeRestored', options),
      ),
    )
    .addCommand(
      remoteCommand('cancel', 'cancel the transfers (admin only)').action((options) =>
        decide('cancelRestored', options),
      ),
    )
    .addCommand(
      new Command('hold')
        .description('mark the database as restored from a snapshot; run this on the server before starting Towline')
        .action(hold),
    );
}
