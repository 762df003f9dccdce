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
  'name_refused',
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
  loginSite: z.string().optional().describe('The site for which a saved login is missing or was rejected.'),
  blockedHost: z.string().optional().describe('The entry that the allowed hosts would need for this address.'),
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
  connection: z
    .string()
    .nullable()
    .describe('The name of the connection that the transfer is waiting for, if you have access to it.'),
  transfer: z
    .object({ id: z.string(), name: z.string() })
    .nullable()
    .describe('The earlier delivery that the transfer is waiting for, if you have access to it.'),
});

export const timeSchema = z.iso.datetime();

export const transferSchema = z.object({
  id: z.string(),
  revision: z.number().describe('Increases with each change of state. Use it to ignore outdated updates.'),
  ownerId: z.string().describe('Your id, or the id of the team that owns the destination connection.'),
  sentBy: z
    .string()
    .nullable()
    .describe("The user who requested a team's transfer. Null if the team's schedule or expected file requested it."),
  source: z.enum(['link', 'file', 'upload']),
  url: z.string().describe('The link without its user name and password, or a description of another kind of source.'),
  group: z.string().nullable().describe("The id of the transfer's group."),
  mode: transferModeSchema,
  status: transferStatusSchema,
  paused: z.boolean(),
  restored: z
    .boolean()
    .describe('The transfer was unfinished in a restored backup. It may have finished after the backup was made.'),
  resumable: z
    .boolean()
    .nullable()
    .describe('Whether the site supports resuming an interrupted download. Set while the file is downloading.'),
  name: z.string().describe('The file name, as far as it is known.'),
  destination: z.string().nullable().describe('The name of a connection, or null for your files.'),
  folder: z.string(),
  phase: z
    .enum(['fetching', 'delivering'])
    .describe('The phase changes to `delivering` when the file has been completely downloaded and verified.'),
  sentBytes: z.number().nullable().describe('The bytes sent so far, while the file is being sent to a connection.'),
  delivery: deliverySchema
    .nullable()
    .describe(
      'The result of the delivery, when the transfer is done. For your files, the only value is `already_there`.',
    ),
  bytes: z.number(),
  totalBytes: z.number().nullable(),
  bytesPerSecond: z.number().nullable(),
  connections: z.number().describe('The number of connections that are currently open to the site.'),
  path: z
    .string()
    .nullable()
    .describe(
      'The path of the saved file, when the transfer is done. For files on the server, it is updated when the file is renamed or moved in Towline.',
    ),
  fileGone: z
    .boolean()
    .describe('The file was saved on the server, but it has since been deleted or changed, or can no longer be found.'),
  webUrl: z.string().nullable().describe('A link to the file in Nextcloud, when a transfer to Nextcloud is done.'),
  sha256: z.string().nullable(),
  lengthConfirmed: z
    .boolean()
    .nullable()
    .describe('False if Towline could not confirm that the complete file arrived. Set when the transfer is done.'),
  verified: z.boolean().describe('True if the transfer is done and the file matched its checksum.'),
  attempts: z.number(),
  nextAttemptAt: timeSchema.nullable(),
  startAt: timeSchema
    .nullable()
    .describe('The requested start time, if it is in the future. Also set while the transfer is paused.'),
  error: failureSchema.nullable().describe('The reason why the transfer failed or is waiting.'),
  waitingFor: waitingForSchema
    .nullable()
    .describe('What the transfer is waiting for. Set while it is prepared or queued.'),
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
  speeds: speedsSchema.nullable().describe("The average speed in each interval of the transfer's running time."),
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
