import { Command, CommanderError } from 'commander';
import { version } from '../../../../package.json';
import { addCommand } from './add.ts';
import { backupCommand } from './backup.ts';
import { cancelCommand } from './cancel.ts';
import { checkNextcloudCommand } from './check-nextcloud.ts';
import { EXIT, EXIT_CODES_HELP, exitCodeOf } from './exit-codes.ts';
import { getCommand } from './get.ts';
import { lsCommand } from './ls.ts';
import { moveToPostgresCommand } from './move-to-postgres.ts';
import { resetKeyCommand } from './reset-key.ts';
import { restoredCommand } from './restored.ts';
import { retryCommand } from './retry.ts';
import { serveCommand } from './serve.ts';
import { startOverCommand } from './start-over.ts';
import { tokenCommand } from './token.ts';
import { userCommand } from './user.ts';

function throwInsteadOfExiting(command: Command): void {
  command.exitOverride().showHelpAfterError('Add --help for usage.');
  for (const subcommand of command.commands) throwInsteadOfExiting(subcommand);
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  const code = exitCodeOf(error);
  if (code === null) throw error;
  console.error((error as Error).message);
  return code;
}

const program = new Command('towline')
  .description('Paste a URL; your server downloads the file.')
  .version(version)
  .addHelpText('after', EXIT_CODES_HELP);
const commands = [
  serveCommand(new URL('.', import.meta.url)),
  getCommand(),
  addCommand(),
  lsCommand(),
  cancelCommand(),
  retryCommand(),
  userCommand(),
  tokenCommand(),
  backupCommand(),
  restoredCommand(),
  resetKeyCommand(),
  startOverCommand(),
  moveToPostgresCommand(),
  checkNextcloudCommand(),
];
for (const command of commands) program.addCommand(command);
throwInsteadOfExiting(program);

// Ignore write errors: a reader such as `head` may exit early, and so may the process that collects the server's log.
process.stdout.on('error', () => {});
await program.parseAsync().catch((error: unknown) => {
  process.exitCode = report(error);
});
