import { z } from 'zod';

/** Thrown by the parsers of pasted text. The message is shown to the user who pasted the text. */
export class InputError extends Error {}

/**
 * Returns a schema that limits the length of a text and parses it with `read`. An `InputError` becomes a validation
 * issue.
 */
export function parsedTextSchema<T>(maxLength: number, read: (text: string) => T): z.ZodType<T, string> {
  return z
    .string({ error: (issue) => (issue.input === undefined ? 'This is required.' : 'This must be text.') })
    .max(maxLength, `This is longer than the limit of ${maxLength.toLocaleString('en')} characters.`)
    .transform((text, context) => {
      try {
        return read(text.toWellFormed());
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        context.addIssue({ code: 'custom', message: error.message });
        return z.NEVER;
      }
    });
}
