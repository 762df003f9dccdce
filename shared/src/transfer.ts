import { z } from 'zod';

export const transferStatusSchema = z.enum([
  'prepared',
  'queued',
  'running',
  'committing',
  'done',
  'failed',
  'cancelled',
]);
export const transferModeSchema = z.enum(['immediate', 'background']);
export const cancelReasonSchema = z.enum(['user', 'tab_closed', 'lease_expired', 'left_team']);

export const errorCodeSchema = z.enum([
  'blocked',
  'unreachable',
  'tls_error',
  'proxy_error',
  'http_error',
  'too_many_redirects',
  'bad_response',
  'connection_lost',
  'stalled',
  'file_changed',
  'web_page',
  'many_files',
  'listing_failed',
  'listing_cancelled',
  'password_needed',
  'decoding_limit',
  'checksum_mismatch',
  'checksum_unavailable',
  'size_mismatch',
  'disk_full',
  'disk_missing',
  'quota_exceeded',
  'storage_error',
  'staged_copy_lost',
  'auth_failed',
  'host_key_mismatch',
  'remote_error',
  'source_missing',
  'not_there',
  'name_taken',
  'already_delivered',
  'outcome_unknown',
  'not_permitted',
  'internal',
]);

export const failureSchema = z.object({
  code: errorCodeSchema,
  message: z.string(),
  permanent: z.boolean(),
  httpStatus: z.number().optional(),
});

/**
 * Nothing was sent for `already_there`, where the file already existed, or for `sent_before`, where the ledger already
 * had the key.
 */
const deliverySchema = z.enum(['sent', 'already_there', 'sent_before']);

const waitReasonSchema = z.enum([
  'start',
  'resume',
  'start_time',
  'retry',
  'changed_settings',
  'group',
  'connection_held',
  'connection_busy',
  'earlier_delivery',
  'site_limit',
  'site_paused',
  'node_limit',
  'turn',
]);

export const waitingForSchema = z.object({
  reason: waitReasonSchema,
  connection: z.string().nullable().describe('The name of the connection that it waits for, if you may see that.'),
  transfer: z
    .object({ id: z.string(), name: z.string() })
    .nullable()
    .describe('The earlier delivery that it waits for, if you may see that.'),
});

export const timeSchema = z.iso.datetime();

export const transferSchema = z.object({
  id: z.string(),
  revision: z.number().describe('Grows with each change of state, so that a late update can be told from a new one.'),
  ownerId: z.string().describe('Your id, or that of the team whose connection it goes to.'),
  sentBy: z
    .string()
    .nullable()
    .describe("Of a team's transfer: who asked for it, unless its own schedule or feed did."),
  source: z.enum(['link', 'file', 'upload']),
  url: z.string().describe('A link without its user name and password, or how another source is shown.'),
  group: z.string().nullable().describe('The id of the group that it belongs to.'),
  mode: transferModeSchema,
  status: transferStatusSchema,
  paused: z.boolean(),
  restored: z.boolean().describe('It comes unfinished from a restored backup, and may have been done since.'),
  resumable: z.boolean().nullable().describe('While it is fetched: whether the site offers to go on after a break.'),
  name: z.string().describe('The best name known so far.'),
  destination: z.string().nullable().describe('The name of a connection; null for your files.'),
  folder: z.string(),
  phase: z.enum(['fetching', 'delivering']).describe('It is delivering once its staged copy is whole and verified.'),
  sentBytes: z.number().nullable().describe('While it is being sent to a connection.'),
  delivery: deliverySchema.nullable().describe('Once done on a connection. In your files, only `already_there`.'),
  bytes: z.number(),
  totalBytes: z.number().nullable(),
  bytesPerSecond: z.number().nullable(),
  connections: z.number().describe('Connections open to the site now.'),
  path: z.string().nullable().describe('Once done. On the server, it follows renames and moves made in Towline.'),
  fileGone: z.boolean().describe('It was saved on the server, and has been deleted, changed or lost track of since.'),
  webUrl: z.string().nullable().describe('Once done on a Nextcloud: where that shows the file.'),
  sha256: z.string().nullable(),
  lengthConfirmed: z
    .boolean()
    .nullable()
    .describe('Once done: false if nothing showed that the whole file had arrived.'),
  verified: z.boolean().describe('It was done with a checksum, which matched.'),
  attempts: z.number(),
  nextAttemptAt: timeSchema.nullable(),
  startAt: timeSchema.nullable().describe('The chosen start time while that is ahead, also during a pause.'),
  error: failureSchema.nullable().describe('Why it failed, or why it waits.'),
  waitingFor: waitingForSchema.nullable().describe('Set while it is prepared or queued.'),
  cancelReason: cancelReasonSchema.nullable(),
  createdAt: timeSchema,
  endedAt: timeSchema.nullable(),
});

export const transferListSchema = z.object({ items: z.array(transferSchema) });

export const historyEventSchema = z.object({
  at: timeSchema,
  type: z.enum([
    'attempt',
    'staged',
    'delivering',
    'waiting',
    'interrupted',
    'backgrounded',
    'paused',
    'retried',
    'done',
    'failed',
    'cancelled',
  ]),
  attempt: z.number(),
  bytes: z.number(),
  error: failureSchema.nullable(),
  reason: z.string().nullable(),
});

export const speedsSchema = z.object({ stepMs: z.number(), bytesPerSecond: z.array(z.number()) });

export const historySchema = z.object({
  items: z.array(historyEventSchema),
  speeds: speedsSchema.nullable().describe('The mean speed in each step of the time that it ran.'),
});

export type History = z.infer<typeof historySchema>;
export type Speeds = z.infer<typeof speedsSchema>;
export type TransferStatus = z.infer<typeof transferStatusSchema>;
export type TransferMode = z.infer<typeof transferModeSchema>;
export type CancelReason = z.infer<typeof cancelReasonSchema>;
export type Delivery = z.infer<typeof deliverySchema>;
export type ErrorCode = z.infer<typeof errorCodeSchema>;
export type WaitReason = z.infer<typeof waitReasonSchema>;
export type WaitingFor = z.infer<typeof waitingForSchema>;
export type Failure = z.infer<typeof failureSchema>;
export type Transfer = z.infer<typeof transferSchema>;
export type HistoryEvent = z.infer<typeof historyEventSchema>;

export const ENDED_STATUSES: readonly TransferStatus[] = ['done', 'failed', 'cancelled'];
export const OPEN_STATUSES: readonly TransferStatus[] = ['prepared', 'queued', 'running', 'committing'];

export function hasEnded(transfer: { status: TransferStatus }): boolean {
  return ENDED_STATUSES.includes(transfer.status);
}
