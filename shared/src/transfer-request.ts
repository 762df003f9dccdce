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
      .regex(/^[\t\P{Cc}]*$/u, 'A header value cannot hold line breaks or other control characters.'),
    {
      error: (issue) =>
        issue.code === 'invalid_key' ? 'A header name cannot hold spaces, colons or accents.' : undefined,
    },
  )
  .refine(
    (headers) => Object.keys(headers).length <= limits.headerCount,
    `At most ${limits.headerCount} headers can be sent.`,
  )
  .refine(
    (headers) => Object.entries(headers).flat().join('').length <= limits.headersLength,
    `The headers can be at most ${limits.headersLength.toLocaleString('en')} characters in all.`,
  );

export const HEADERS_NEED_HTTP = 'Headers are sent only with an HTTP or HTTPS link.';
export const NOW_OR_LATER = 'A download cannot start both now and at a chosen time. Leave out now or startAt.';

export function areHeadersUnused(url: URL | undefined, headers: Record<string, string> | null | undefined): boolean {
  return Object.keys(headers ?? {}).length > 0 && !url?.protocol.startsWith('http');
}

export const checksumSchema = parsedTextSchema(limits.checksumLength, (text) =>
  text.trim() ? readChecksumField(text) : null,
);
export const timestampInputSchema = z.iso
  .datetime({ offset: true, error: 'A time looks like 2027-01-31T22:00:00Z, or has an offset such as +01:00.' })
  .transform(Date.parse);
const allowWebPage = z.boolean().optional().describe('Save the reply even if it is a web page.');

const resend = z
  .boolean()
  .optional()
  .describe('Deliver although the ledger says that this key went, or may have gone, before.');

export const ifExistsSchema = z.enum(['fail', 'replace', 'keep_both']);

/** The fields that describe a file's destination. They are the same for every kind of source. */
const targetFields = {
  destination: referenceSchema.nullish().describe('The name of a connection. Left out, the file goes to your files.'),
  folder: folderSchema
    .nullish()
    .describe("Relative to your files, or to the connection's root. Missing folders are created."),
  name: nameSchema.nullish().describe('Left out, the source names the file.'),
  checksum: checksumSchema
    .nullish()
    .describe('MD5, SHA-1, SHA-256 or SHA-512 as a tool prints it, or the link to a list.'),
  ifExists: ifExistsSchema
    .optional()
    .describe('For other content under that name. The default is keep_both in your files, and fail on a connection.'),
  businessKey: z
    .string()
    .min(1)
    .max(limits.idempotencyKeyLength)
    .regex(/^\P{Cc}*$/u)
    .optional()
    .describe('Such as an invoice number. A key is delivered to a connection once.'),
  resend,
  startAt: timestampInputSchema.nullish().describe('Wait in the queue until this time.'),
};

// Strict, because ignoring a misspelt "checksum" would let the user believe that the file was verified.
export const transferRequestSchema = z.strictObject({
  url: linkSchema.describe('An HTTP, HTTPS, FTP or FTPS link. It may hold a user name and password.'),
  headers: headersSchema.nullish().describe("Sent only to the link's own scheme, host and port."),
  mirrors: z
    .array(linkSchema)
    .max(limits.mirrors, `A file can have at most ${limits.mirrors} mirrors.`)
    .optional()
    .describe('Further links to the same file.'),
  allowWebPage,
  offerChoice: z.boolean().optional().describe('If the link stands for many files, fail with many_files and say so.'),
  ...targetFields,
});

export const afterFetchFields = {
  afterFetch: z
    .enum(['leave', 'delete', 'move'])
    .optional()
    .describe('What becomes of a file on a connection once its copy is safe.'),
  moveTo: withDates(folderSchema)
    .optional()
    .describe(
      "The folder to move it to, from that connection's root. May hold dates, such as {date}, which are in UTC.",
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
  else if (afterFetch === 'move' && !moveTo) refuse('moveTo', 'Name the folder to move it to.');
  else if (afterFetch !== 'move' && moveTo) refuse('moveTo', 'This goes with afterFetch set to move.');
}

export const sendRequestSchema = z
  .strictObject({
    from: referenceSchema.nullish().describe('The name of a connection. Left out, the file is one of your own.'),
    path: existingPathSchema.refine((path) => path !== '', 'Name a file.'),
    ...afterFetchFields,
    ...targetFields,
  })
  .refine(({ path, moveTo }) => !moveTo || moveTo !== folderOf(path), {
    path: ['moveTo'],
    message: 'The file is in this folder already.',
    when: ({ issues }) => issues.length === 0,
  })
  .check(checkAfterFetch);

export const uploadRequestSchema = z.strictObject({
  ...targetFields,
  name: nameSchema.refine((name) => name !== '', 'Give a name.'),
  resend: z.stringbool().optional(),
});

export const BATCH_TOO_LONG = `A batch can hold at most ${limits.batchItems.toLocaleString('en')} transfers.`;

export const batchRequestSchema = z.strictObject({
  transfers: z.array(transferRequestSchema).max(limits.batchItems, BATCH_TOO_LONG),
  now: z
    .boolean()
    .optional()
    .describe('Several begin at once, as a group on one lease. One is stored as POST /transfers/prepare does.'),
  matchBy: z
    .enum(['position', 'content'])
    .optional()
    .describe('How a repeat under the same Idempotency-Key is known. By content, the list may differ meanwhile.'),
});

export const retryRequestSchema = z.strictObject({
  url: linkSchema.optional().describe('A replacement for a link that has expired.'),
  headers: headersSchema.optional().describe('Replace the stored headers of these names. The others stay.'),
  checksum: checksumSchema.optional().describe('A replacement checksum; empty for none.'),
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
