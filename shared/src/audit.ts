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
  actor: z.string().nullable().describe("An account's name. Null for the command line, and for who is not signed in."),
  via: z.enum(['browser', 'token', 'sso', 'command line']),
  address: z.string().nullable(),
  kind: auditKindSchema,
  action: z.string().describe('Such as added, changed, moved or removed.'),
  subject: z.string().describe('The name that it had then.'),
  team: z.string().nullable(),
  detail: z.string(),
});

export const auditQuerySchema = z
  .strictObject({
    team: z.string().max(64).optional().describe('Its id or its name.'),
    actor: z.string().trim().max(64).optional(),
    kind: auditKindSchema.optional(),
    subject: z
      .string()
      .trim()
      .max(255)
      .optional()
      .describe('A whole name, present or former. It finds the entries under all names of that thing.'),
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
    error: 'The period ends before it begins.',
  });

export const auditPageSchema = z.object({ items: z.array(auditEntrySchema), next: z.string().nullable() });

export type AuditKind = z.infer<typeof auditKindSchema>;
export type AuditEntry = z.infer<typeof auditEntrySchema>;
export type AuditQuery = z.output<typeof auditQuerySchema>;
export type AuditPage = z.infer<typeof auditPageSchema>;
