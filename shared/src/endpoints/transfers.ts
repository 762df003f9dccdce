import { z } from 'zod';
import { groupSchema, progressSchema } from '../group.ts';
import { limits } from '../limits.ts';
import { historySchema, transferListSchema, transferSchema, transferStatusSchema } from '../transfer.ts';
import {
  batchRequestSchema,
  retryRequestSchema,
  sendRequestSchema,
  timestampInputSchema,
  transferRequestSchema,
  uploadRequestSchema,
} from '../transfer-request.ts';
import type { Endpoint } from './endpoint.ts';

const commaSeparated = z.string().transform((text) => text.split(',').flatMap((item) => item.trim() || []));
const idsSchema = z
  .array(z.string().max(64))
  .max(limits.progressIds, `You can request at most ${limits.progressIds} transfers at once.`);

const listQuerySchema = z.strictObject({
  status: commaSeparated
    .pipe(z.array(transferStatusSchema))
    .optional()
    .describe('One or more statuses, separated by commas.'),
  group: z.string().max(64).optional().describe('Return only the transfers of this group.'),
  search: z
    .string()
    .max(limits.urlLength)
    .optional()
    .describe('Return only transfers whose name, folder or link contains all of these words.'),
  since: timestampInputSchema.optional().describe('Return only transfers created at or after this time.'),
  before: timestampInputSchema.optional(),
  limit: z.coerce.number<number>().int().min(1).max(limits.pageSize).default(50),
  cursor: z
    .string()
    .regex(/^\d{0,15}$/, 'The `next` value from the previous page.')
    .optional(),
});

export type ListQuery = z.output<typeof listQuerySchema>;

const transferPageSchema = transferListSchema.extend({ total: z.number(), next: z.string().nullable() });

export type TransferPage = z.infer<typeof transferPageSchema>;

const overviewSchema = progressSchema.extend({ counts: z.record(transferStatusSchema, z.number()) });

export type Overview = z.infer<typeof overviewSchema>;

const countSchema = z.object({ count: z.number() });

export const transferEndpoints = {
  capabilities: {
    method: 'GET',
    path: '/capabilities',
    summary: 'Check whether immediate downloads are available.',
    response: z.object({ immediate: z.boolean() }),
  },
  queue: {
    method: 'POST',
    path: '/transfers',
    summary: 'Queue a download. Repeating the request with the same Idempotency-Key returns the same transfer.',
    body: transferRequestSchema,
    response: transferSchema,
    status: 201,
  },
  queueBatch: {
    method: 'POST',
    path: '/transfers/batch',
    summary:
      'Queue many downloads as a group. If any request is invalid, nothing is queued. Repeating the request with the same Idempotency-Key returns the same transfers.',
    body: batchRequestSchema,
    maxBodyBytes: limits.batchBodyBytes,
    response: transferListSchema.extend({
      group: groupSchema.shape.id.nullable().describe('The id of the group. Null if the batch has only one link.'),
    }),
    status: 201,
  },
  send: {
    method: 'POST',
    path: '/transfers/send',
    summary: 'Queue a copy of one of your files, or of a file on a connection.',
    body: sendRequestSchema,
    response: transferSchema,
    status: 201,
  },
  upload: {
    method: 'POST',
    path: '/transfers/upload',
    summary:
      'Upload the request body as a file. The response is sent when the file is safely on disk, without waiting for its delivery.',
    query: uploadRequestSchema,
    consumes: 'application/octet-stream',
    response: transferSchema,
    status: 201,
  },
  prepare: {
    method: 'POST',
    path: '/transfers/prepare',
    summary:
      'Prepare an immediate download without contacting the site. Without Redis, or with startAt, the download is queued instead.',
    body: transferRequestSchema,
    response: transferSchema,
    status: 201,
  },
  progress: {
    method: 'GET',
    path: '/transfers/progress',
    summary: 'Get progress, and renew the lease of each immediate download or group for ten seconds.',
    query: z.object({ ids: commaSeparated.pipe(idsSchema) }),
    response: progressSchema,
  },
  leave: {
    method: 'POST',
    path: '/transfers/leave',
    summary:
      "Release the leases of a browser tab. A closed tab's downloads are cancelled, and a frozen tab's downloads move to the background.",
    body: z.strictObject({ ids: idsSchema, tab: z.enum(['closed', 'frozen']) }),
  },
  overview: {
    method: 'GET',
    path: '/transfers/overview',
    summary:
      'Get an overview of running, next, failed and recently finished transfers, with counts. A group is listed instead of its transfers. Dismissed transfers are omitted.',
    response: overviewSchema,
  },
  listKept: {
    method: 'GET',
    path: '/transfers/kept',
    summary: 'List the stopped transfers that keep the most partial data.',
    response: transferListSchema,
  },
  list: {
    method: 'GET',
    path: '/transfers',
    summary: 'List transfers, newest first.',
    query: listQuerySchema,
    response: transferPageSchema,
  },
  get: { method: 'GET', path: '/transfers/:id', summary: 'Get a transfer.', response: transferSchema },
  history: {
    method: 'GET',
    path: '/transfers/:id/history',
    summary: "Get a transfer's attempts, their outcomes and its speed over time.",
    response: historySchema,
  },
  start: {
    method: 'POST',
    path: '/transfers/:id/start',
    summary: 'Start or join a download and wait until it ends. A newline is sent every second while it runs.',
    response: transferSchema,
  },
  cancel: {
    method: 'POST',
    path: '/transfers/:id/cancel',
    summary: 'Cancel a transfer and delete its partial data.',
    response: transferSchema,
  },
  background: {
    method: 'POST',
    path: '/transfers/:id/background',
    summary: 'Move an immediate download to the background, so that it no longer needs a lease.',
    response: transferSchema,
  },
  retry: {
    method: 'POST',
    path: '/transfers/:id/retry',
    summary: 'Retry a failed or cancelled transfer, reusing any partial data.',
    body: retryRequestSchema,
    response: transferSchema,
  },
  again: {
    method: 'POST',
    path: '/transfers/:id/again',
    summary:
      'Download a file that was saved in your files again, as a new transfer. The login and headers are not reused.',
    response: transferSchema,
    status: 201,
  },
  dropKept: {
    method: 'POST',
    path: '/transfers/drop-kept',
    summary:
      'Delete the partial data that these transfers keep for a retry. Only failed and cancelled transfers are affected.',
    body: z.strictObject({ ids: idsSchema.max(limits.entriesPerChange) }),
  },
  pause: {
    method: 'POST',
    path: '/transfers/:id/pause',
    summary: 'Pause a transfer and keep its partial data.',
    response: transferSchema,
  },
  resume: {
    method: 'POST',
    path: '/transfers/:id/resume',
    summary: 'Resume a paused or waiting transfer, now or at a given time. A paused transfer keeps its start time.',
    body: z.strictObject({ startAt: timestampInputSchema.optional() }),
    response: transferSchema,
  },
  moveToFront: {
    method: 'POST',
    path: '/transfers/:id/front',
    summary: 'Move a queued transfer to the front of your queue.',
    response: transferSchema,
  },
  dismiss: {
    method: 'POST',
    path: '/transfers/:id/dismiss',
    summary: 'Remove a finished transfer from the overview. It remains in the history.',
  },
  forget: {
    method: 'DELETE',
    path: '/transfers/:id',
    summary: 'Delete a finished transfer from the history. Its file is not deleted.',
  },
  retryFailed: {
    method: 'POST',
    path: '/transfers/retry-failed',
    summary: 'Retry all failed transfers that have not been dismissed.',
    response: countSchema,
  },
  clearFinished: {
    method: 'POST',
    path: '/transfers/clear-finished',
    summary:
      "Remove done and cancelled transfers from your overview. Other team members still see the team's transfers.",
    response: countSchema,
  },
  cancelWaiting: {
    method: 'POST',
    path: '/transfers/cancel-waiting',
    summary: 'Cancel every queued transfer.',
    response: countSchema,
  },
  clearHistory: {
    method: 'DELETE',
    path: '/transfers',
    summary: 'Delete all finished transfers from the history. Their files are not deleted.',
    response: countSchema,
  },
} as const satisfies Record<string, Endpoint>;
