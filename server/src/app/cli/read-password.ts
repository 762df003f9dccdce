import { createInterface } from 'node:readline/promises';
import { text } from 'node:stream/consumers';
import { InputError, newPasswordSchema, parseInput } from '@towline/shared';

/** Asks each question, and returns the answer. All answers must be the same. */
async function prompt(questions: string[]): Promise<string> {
  // Without an output stream, the typed characters are not echoed.
  const terminal = createInterface({ input: process.stdin, terminal: true }).on('SIGINT', () =>
    process.kill(process.pid, 'SIGINT'),
  );
  const answers: string[] = [];
  for (const question of questions) {
    process.stderr.write(question);
    answers.push(await terminal.question('').finally(() => process.stderr.write('\n')));
  }
  terminal.close();
  if (new Set(answers).size > 1) throw new InputError('The passwords do not match.');
  return answers[0] ?? '';
}

export async function readPassword(fromStdin: boolean, questions = ['Password: ']): Promise<string> {
  if (!fromStdin && !process.stdin.isTTY)
    throw new InputError(
      'Cannot prompt for a password without a terminal. Pipe the password to standard input and pass --password-stdin.',
    );
  return fromStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : prompt(questions);
}

export async function readNewPassword(fromStdin: boolean): Promise<string> {
  return parseInput(newPasswordSchema, await readPassword(fromStdin, ['Password: ', 'Repeat password: ']));
}
