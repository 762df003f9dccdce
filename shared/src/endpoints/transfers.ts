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
  .max(limits.progressIds, `At most ${limits.progressIds} transfers can be named at once.`);

const listQuerySchema = z.strictObject({
  status: commaSeparated.pipe(z.array(transferStatusSchema)).optional().describe('One status, or several with commas.'),
  group: z.string().max(64).optional().describe('Only the transfers of this group.'),
  search: z.string().max(limits.urlLength).optional().describe('Words that the name, folder or link must all hold.'),
  since: timestampInputSchema.optional().describe('Created at or after this time.'),
  before: timestampInputSchema.optional(),
  limit: z.coerce.number<number>().int().min(1).max(limits.pageSize).default(50),
  cursor: z
    .string()
    .regex(/^\d{0,15}$/, 'Pass the `next` of the page before.')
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
    summary: 'Whether immediate downloads are available.',
    response: z.object({ immediate: z.boolean() }),
  },
  queue: {
    method: 'POST',
    path: '/transfers',
    summary: 'Queue a download. The same Idempotency-Key header again returns the same transfer.',
    body: transferRequestSchema,
    response: transferSchema,
    status: 201,
  },
  queueBatch: {
    method: 'POST',
    path: '/transfers/batch',
    summary:
      'Queue many downloads as a group, all or none. The same Idempotency-Key header again returns the same transfers.',
    body: batchRequestSchema,
    maxBodyBytes: limits.batchBodyBytes,
    response: transferListSchema.extend({ group: groupSchema.shape.id.nullable().describe('Null for one link.') }),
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
      'Take the body as the file. The answer comes once it is safely on disk, and does not wait for its delivery.',
    query: uploadRequestSchema,
    consumes: 'application/octet-stream',
    response: transferSchema,
    status: 201,
  },
  prepare: {
    method: 'POST',
    path: '/transfers/prepare',
    summary: 'Store an immediate download without contacting the site. Without Redis, or with startAt, it is queued.',
    body: transferRequestSchema,
    response: transferSchema,
    status: 201,
  },
  progress: {
    method: 'GET',
    path: '/transfers/progress',
    summary: 'Read progress, and renew the lease of each immediate download or group for ten seconds.',
    query: z.object({ ids: commaSeparated.pipe(idsSchema) }),
    response: progressSchema,
  },
  leave: {
    method: 'POST',
    path: '/transfers/leave',
    summary:
      'Give up the leases of a tab: a closed one cancels its downloads, a frozen one moves them to the background.',
    body: z.strictObject({ ids: idsSchema, tab: z.enum(['closed', 'frozen']) }),
  },
  overview: {
    method: 'GET',
    path: '/transfers/overview',
    summary:
      'What runs, what is next in line, what has failed and what ended last, with counts. A group stands for its transfers, and what is dismissed is left out.',
    response: overviewSchema,
  },
  listKept: {
    method: 'GET',
    path: '/transfers/kept',
    summary: 'List the stopped transfers that keep the most bytes.',
    response: transferListSchema,
  },
  list: {
    method: 'GET',
    path: '/transfers',
    summary: 'List transfers, newest first.',
    query: listQuerySchema,
    response: transferPageSchema,
  },
  get: { method: 'GET', path: '/transfers/:id', summary: 'Read one transfer.', response: transferSchema },
  history: {
    method: 'GET',
    path: '/transfers/:id/history',
    summary: "Read a transfer's attempts, their outcomes and its speed over time.",
    response: historySchema,
  },
  start: {
    method: 'POST',
    path: '/transfers/:id/start',
    summary: 'Begin or join a download and wait for its end. A newline is sent every second meanwhile.',
    response: transferSchema,
  },
  cancel: {
    method: 'POST',
    path: '/transfers/:id/cancel',
    summary: 'Cancel a transfer and delete its bytes.',
    response: transferSchema,
  },
  background: {
    method: 'POST',
    path: '/transfers/:id/background',
    summary: 'Free an immediate download from its lease.',
    response: transferSchema,
  },
  retry: {
    method: 'POST',
    path: '/transfers/:id/retry',
    summary: 'Queue a failed or cancelled transfer again, with any bytes kept.',
    body: retryRequestSchema,
    response: transferSchema,
  },
  again: {
    method: 'POST',
    path: '/transfers/:id/again',
    summary: 'Queue a new transfer of a file that was saved in your files. The login and headers are not kept.',
    response: transferSchema,
    status: 201,
  },
  dropKept: {
    method: 'POST',
    path: '/transfers/drop-kept',
    summary: 'Delete the bytes that these transfers keep for a retry. One that is not failed or cancelled keeps them.',
    body: z.strictObject({ ids: idsSchema.max(limits.entriesPerChange) }),
  },
  pause: {
    method: 'POST',
    path: '/transfers/:id/pause',
    summary: 'Hold a transfer, keeping its bytes.',
    response: transferSchema,
  },
  resume: {
    method: 'POST',
    path: '/transfers/:id/resume',
    summary: 'Let a paused or waiting transfer go on, now or at a chosen time. A paused one keeps its start time.',
    body: z.strictObject({ startAt: timestampInputSchema.optional() }),
    response: transferSchema,
  },
  moveToFront: {
    method: 'POST',
    path: '/transfers/:id/front',
    summary: 'Put a queued transfer first in your line.',
    response: transferSchema,
  },
  dismiss: {
    method: 'POST',
    path: '/transfers/:id/dismiss',
    summary: 'Take an ended transfer off the overview. It stays in the history.',
  },
  forget: {
    method: 'DELETE',
    path: '/transfers/:id',
    summary: 'Delete an ended transfer from the history. Its file stays.',
  },
  retryFailed: {
    method: 'POST',
    path: '/transfers/retry-failed',
    summary: 'Retry every failed transfer that is not dismissed.',
    response: countSchema,
  },
  clearFinished: {
    method: 'POST',
    path: '/transfers/clear-finished',
    summary: 'Dismiss every done or cancelled transfer.',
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
    summary: 'Delete every ended transfer from the history. The files stay.',
    response: countSchema,
  },
} as const satisfies Record<string, Endpoint>;
