import { z } from 'zod';
import { limits } from './limits.ts';
import { timeSchema } from './transfer.ts';
import { timestampInputSchema } from './transfer-request.ts';

export const auditKindSchema = z.enum([
  'session',
  'token',
  'user',
  'team',
  'connection',
  'channel',
  'feed',
  'schedule',
  'ledger',
  'server',
]);

export const auditEntrySchema = z.object({
  id: z.string(),
  at: timeSchema,
  actor: z
    .string()
    .nullable()
    .describe('The name of the account. Null for the command line, and for a visitor who is not signed in.'),
  via: z.enum(['browser', 'token', 'sso', 'command line']),
  address: z.string().nullable(),
  kind: auditKindSchema,
  action: z.string().describe('The action, such as added, changed, moved or removed.'),
  subject: z.string().describe('The name that the item had at the time.'),
  team: z.string().nullable(),
  detail: z.string(),
});

export const auditQuerySchema = z
  .strictObject({
    team: z.string().max(64).optional().describe('The id or name of the team.'),
    actor: z.string().trim().max(64).optional(),
    kind: auditKindSchema.optional(),
    subject: z
      .string()
      .trim()
      .max(255)
      .optional()
      .describe("The exact current or former name of an item. Entries under the item's other names are also returned."),
    since: timestampInputSchema.optional(),
    before: timestampInputSchema.optional(),
    limit: z.coerce.number<number>().int().min(1).max(limits.pageSize).default(50),
    cursor: z
      .string()
      .regex(/^\d{1,15}$/)
      .optional(),
  })
  .refine(({ since = -Infinity, before = Infinity }) => since < before, {
    path: ['before'],
    error: 'The end of the period must not be before its start.',
  });

export const auditPageSchema = z.object({ items: z.array(auditEntrySchema), next: z.string().nullable() });

export type AuditKind = z.infer<typeof auditKindSchema>;
export type AuditEntry = z.infer<typeof auditEntrySchema>;
export type AuditQuery = z.output<typeof auditQuerySchema>;
export type AuditPage = z.infer<typeof auditPageSchema>;
