import { Command } from 'commander';
import { localConfig } from './local-config.ts';
import { connect, printJson, type RemoteOptions, remoteCommand } from './remote.ts';

async function status(options: RemoteOptions): Promise<void> {
  const restore = await connect(options).call('restore');
  if (options.json) return printJson(restore);
  const { transfers, deliveries } = restore.all ?? restore.own;
  if (transfers === 0) return console.log('Nothing waits after a restore.');
  console.log(
    `Restored at ${restore.restoredAt}. Waiting transfers: ${transfers}. Deliveries among them: ${deliveries}.`,
  );
  if (restore.knownUntil) console.log(`The backup's last record of a transfer is from ${restore.knownUntil}.`);
}

async function decide(call: 'resumeRestored' | 'cancelRestored', options: RemoteOptions): Promise<void> {
  const reply = await connect(options).call(call);
  if (options.json) printJson(reply);
  else console.log(`${call === 'resumeRestored' ? 'Resumed' : 'Cancelled'}: ${reply.count}.`);
}

async function hold(): Promise<void> {
  const { declareRestore } = await import('../installation/restore.ts');
  await declareRestore(await localConfig());
  console.log('The next start will treat the database as restored, and hold its unfinished transfers.');
}

export function restoredCommand(): Command {
  return new Command('restored')
    .description('decide on the transfers that wait after a restore')
    .addCommand(remoteCommand('status', 'say how many wait').action(status))
    .addCommand(
      remoteCommand('resume', 'let them go on (admin)').action((options) => decide('resumeRestored', options)),
    )
    .addCommand(remoteCommand('cancel', 'cancel them (admin)').action((options) => decide('cancelRestored', options)))
    .addCommand(
      new Command('hold')
        .description('before the first start, on the machine that holds the data: declare that a snapshot was restored')
        .action(hold),
    );
}
