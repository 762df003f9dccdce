import { InputError, Problem } from '@towline/shared';
import { DatabaseUnavailableError } from '../../lib/loop.ts';
import { SettingError } from '../config.ts';

export const EXIT = { ok: 0, failed: 1, badInput: 2, unreachable: 3, notAllowed: 4, interrupted: 130 } as const;

export const EXIT_CODES_HELP = `
Exit codes:
  0    success
  1    a download failed or was cancelled, or the server refused the request
  2    an invalid option, link, list or setting; nothing was started
  3    the server or its database could not be reached
  4    the token is missing or invalid
  130  interrupted by Ctrl-C`;

/** Returns null for an unexpected error. */
export function exitCodeOf(error: unknown): number | null {
  if (error instanceof SettingError || error instanceof InputError) return EXIT.badInput;
  if (error instanceof DatabaseUnavailableError) return EXIT.unreachable;
  if (!(error instanceof Problem)) return null;
  if (error.code === 'invalid_input' || error.code === 'too_large') return EXIT.badInput;
  if (error.code === 'unauthorized' || error.code === 'forbidden') return EXIT.notAllowed;
  return error.code === 'unavailable' ? EXIT.unreachable : EXIT.failed;
}
