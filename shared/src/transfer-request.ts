import { z } from 'zod';
import { readChecksumField } from './checksum.ts';
import { parsedTextSchema } from './input-error.ts';
import { referenceSchema } from './label.ts';
import { limits } from './limits.ts';
import { readLink } from './link.ts';
import { existingPathSchema, folderOf, folderSchema, nameSchema } from './path.ts';
import { withDates } from './timing.ts';

export const linkSchema = parsedTextSchema(limits.urlLength, readLink);

export const headersSchema = z
  .record(
    z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
    z
      .string()
      .trim()
      .regex(/^[\t\P{Cc}]*$/u, 'A header value cannot contain line breaks or other control characters.'),
    {
      error: (issue) =>
        issue.code === 'invalid_key' ? 'A header name cannot contain spaces, colons or accented letters.' : undefined,
    },
  )
  .refine(
    (headers) => Object.keys(headers).length <= limits.headerCount,
    `At most ${limits.headerCount} headers can be sent.`,
  )
  .refine(
    (headers) => Object.entries(headers).flat().join('').length <= limits.headersLength,
    `The headers can be at most ${limits.headersLength.toLocaleString('en')} characters in total.`,
  );

export const HEADERS_NEED_HTTP = 'Headers are sent only with an HTTP or HTTPS link.';
export const NOW_OR_LATER = 'A download cannot start both now and at a later time. Remove either now or startAt.';

export function areHeadersUnused(url: URL | undefined, headers: Record<string, string> | null | undefined): boolean {
  return Object.keys(headers ?? {}).length > 0 && !url?.protocol.startsWith('http');
}

export const checksumSchema = parsedTextSchema(limits.checksumLength, (text) =>
  text.trim() ? readChecksumField(text) : null,
);
export const timestampInputSchema = z.iso
  .datetime({ offset: true, error: 'Enter a time such as 2027-01-31T22:00:00Z or 2027-01-31T22:00:00+01:00.' })
  .transform(Date.parse);
const allowWebPage = z.boolean().optional().describe('Save the response even if it is a web page.');

const resend = z
  .boolean()
  .optional()
  .describe('Deliver the file even if a file with the same business key was, or may have been, delivered before.');

export const ifExistsSchema = z.enum(['fail', 'replace', 'keep_both']);

/** The fields that describe a file's destination. They are the same for every kind of source. */
const targetFields = {
  destination: referenceSchema
    .nullish()
    .describe('The name of the destination connection. If omitted, the file is saved in your files.'),
  folder: folderSchema
    .nullish()
    .describe(
      "The destination folder, relative to your files or to the connection's root folder. Missing folders are created.",
    ),
  name: nameSchema.nullish().describe('The file name. Defaults to the name from the source.'),
  checksum: checksumSchema
    .nullish()
    .describe('An MD5, SHA-1, SHA-256 or SHA-512 checksum, or a link to a list of checksums.'),
  ifExists: ifExistsSchema
    .optional()
    .describe(
      'What to do if a file with the same name and different content exists. The default is keep_both in your files, and fail on a connection.',
    ),
  businessKey: z
    .string()
    .min(1)
    .max(limits.idempotencyKeyLength)
    .regex(/^\P{Cc}*$/u)
    .optional()
    .describe('A unique reference, such as an invoice number. Each key is delivered to a connection only once.'),
  resend,
  startAt: timestampInputSchema.nullish().describe('Wait in the queue until this time.'),
};

// Strict, because ignoring a misspelt "checksum" would let the user believe that the file was verified.
export const transferRequestSchema = z.strictObject({
  url: linkSchema.describe('An HTTP, HTTPS, FTP or FTPS link. It can contain a user name and password.'),
  headers: headersSchema
    .nullish()
    .describe("Request headers. They are sent only to the link's own scheme, host and port."),
  mirrors: z
    .array(linkSchema)
    .max(limits.mirrors, `A file can have at most ${limits.mirrors} mirrors.`)
    .optional()
    .describe('Additional links to the same file.'),
  allowWebPage,
  offerChoice: z
    .boolean()
    .optional()
    .describe('If the link leads to many files, such as a folder, fail with the code many_files.'),
  ...targetFields,
});

export const afterFetchFields = {
  afterFetch: z
    .enum(['leave', 'delete', 'move'])
    .optional()
    .describe('What to do with the source file on a connection after it has been copied safely.'),
  moveTo: withDates(folderSchema)
    .optional()
    .describe(
      "The folder to move the source file to, relative to the connection's root folder. Can contain dates such as {date}, in UTC.",
    ),
};

export type AfterFetchFields = z.output<z.ZodObject<typeof afterFetchFields>>;

export function checkAfterFetch({
  value,
  issues,
}: z.core.ParsePayload<AfterFetchFields & { from?: string | null | undefined }>): void {
  const { afterFetch = 'leave', moveTo, from } = value;
  const refuse = (field: string, message: string): unknown =>
    issues.push({ code: 'custom', path: [field], message, input: value });
  if (afterFetch !== 'leave' && !from) refuse('afterFetch', 'Only a file on a connection can be deleted or moved.');
  else if (afterFetch === 'move' && !moveTo) refuse('moveTo', 'Enter the folder to move the file to.');
  else if (afterFetch !== 'move' && moveTo) refuse('moveTo', 'This field requires afterFetch to be "move".');
}

export const sendRequestSchema = z
  .strictObject({
    from: referenceSchema
      .nullish()
      .describe('The name of the source connection. If omitted, the source is in your files.'),
    path: existingPathSchema.refine((path) => path !== '', 'Enter the path of a file.'),
    ...afterFetchFields,
    ...targetFields,
  })
  .refine(({ path, moveTo }) => !moveTo || moveTo !== folderOf(path), {
    path: ['moveTo'],
    message: 'The file is already in this folder.',
    when: ({ issues }) => issues.length === 0,
  })
  .check(checkAfterFetch);

export const uploadRequestSchema = z.strictObject({
  ...targetFields,
  name: nameSchema.refine((name) => name !== '', 'Enter a name.'),
  resend: z.stringbool().optional(),
});

export const BATCH_TOO_LONG = `A batch can contain at most ${limits.batchItems.toLocaleString('en')} transfers.`;

export const batchRequestSchema = z.strictObject({
  transfers: z.array(transferRequestSchema).max(limits.batchItems, BATCH_TOO_LONG),
  now: z
    .boolean()
    .optional()
    .describe(
      'Download immediately. Several links start as a group with a single lease. A single link is prepared as by POST /transfers/prepare.',
    ),
  matchBy: z
    .enum(['position', 'content'])
    .optional()
    .describe(
      'How transfers are matched when a request is repeated with the same Idempotency-Key. With `content`, the list can differ between the requests.',
    ),
});

export const retryRequestSchema = z.strictObject({
  url: linkSchema.optional().describe('A replacement for a link that has expired.'),
  headers: headersSchema
    .optional()
    .describe('Replace the stored headers that have these names. Other headers are kept.'),
  name: nameSchema
    .refine((name) => name !== '', 'Enter a name.')
    .optional()
    .describe('A new name for the saved file.'),
  checksum: checksumSchema.optional().describe('A replacement checksum. An empty value removes the checksum.'),
  allowWebPage,
  ifExists: targetFields.ifExists,
  resend,
});

export type TransferRequestInput = z.input<typeof transferRequestSchema>;
export type TransferRequest = z.output<typeof transferRequestSchema>;
export type BatchRequest = z.output<typeof batchRequestSchema>;
export type RetryRequest = z.output<typeof retryRequestSchema>;
export type UploadRequest = z.output<typeof uploadRequestSchema>;
export type Target = Pick<TransferRequest, keyof typeof targetFields>;
export type IfExists = NonNullable<Target['ifExists']>;
