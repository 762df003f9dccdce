import { createInterface } from 'node:readline/promises';
import { text } from 'node:stream/consumers';
import { InputError, newPasswordSchema, parseInput } from '@towline/shared';

async function promptTwice(): Promise<string> {
  // Without an output stream, the typed characters are not echoed.
  const terminal = createInterface({ input: process.stdin, terminal: true }).on('SIGINT', () =>
    process.kill(process.pid, 'SIGINT'),
  );
  const ask = (question: string): Promise<string> => {
    process.stderr.write(question);
    return terminal.question('').finally(() => process.stderr.write('\n'));
  };
  const answers = [await ask('Password: '), await ask('Repeat password: ')];
  terminal.close();
  if (answers[0] !== answers[1]) throw new InputError('The passwords do not match.');
  return answers[0] ?? '';
}

export async function readPassword(fromStdin: boolean): Promise<string> {
  if (!fromStdin && !process.stdin.isTTY)
    throw new InputError(
      'Cannot prompt for a password without a terminal. Pipe the password to standard input and pass --password-stdin.',
    );
  return parseInput(
    newPasswordSchema,
    fromStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : await promptTwice(),
  );
}
