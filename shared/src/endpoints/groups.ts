import { z } from 'zod';
import { groupRequestSchema, groupSchema, previewSchema } from '../group.ts';
import { limits } from '../limits.ts';
import { transferListSchema } from '../transfer.ts';
import { ifExistsSchema } from '../transfer-request.ts';
import type { Endpoint } from './endpoint.ts';

export const groupEndpoints = {
  addGroup: {
    method: 'POST',
    path: '/groups',
    summary: 'Download all that a link or a folder stands for. The same Idempotency-Key again returns the same group.',
    body: groupRequestSchema,
    maxBodyBytes: limits.groupBodyBytes,
    response: groupSchema,
    status: 201,
  },
  previewGroup: {
    method: 'POST',
    path: '/groups/preview',
    summary: 'List the files that such a group would have. Nothing but listings is asked for.',
    body: groupRequestSchema,
    maxBodyBytes: limits.groupBodyBytes,
    response: previewSchema,
  },
  getGroup: { method: 'GET', path: '/groups/:id', summary: 'Read a group.', response: groupSchema },
  listGroupFiles: {
    method: 'GET',
    path: '/groups/:id/files',
    summary: "List a group's first transfers: those that failed, then those that run, wait and have ended.",
    query: z.strictObject({ limit: z.coerce.number<number>().int().min(1).max(limits.pageSize).default(50) }),
    response: transferListSchema,
  },
  retryGroup: {
    method: 'POST',
    path: '/groups/:id/retry',
    summary: 'Retry its transfers that failed or were cancelled, and its listing if that was not whole.',
    body: z.strictObject({
      ifExists: ifExistsSchema.optional().describe('With it, only those that failed with name_taken are retried.'),
    }),
    response: groupSchema,
  },
  acceptGroup: {
    method: 'POST',
    path: '/groups/:id/accept',
    summary: 'Accept the group without the parts that could not be listed. Those parts stay in `leftOut`.',
    response: groupSchema,
  },
  cancelGroup: {
    method: 'POST',
    path: '/groups/:id/cancel',
    summary: 'Cancel all of it that is unfinished.',
    response: groupSchema,
  },
  pauseGroup: { method: 'POST', path: '/groups/:id/pause', summary: 'Pause all of it.', response: groupSchema },
  resumeGroup: { method: 'POST', path: '/groups/:id/resume', summary: 'Let all of it go on.', response: groupSchema },
  backgroundGroup: {
    method: 'POST',
    path: '/groups/:id/background',
    summary: 'Free a group from its lease.',
    response: groupSchema,
  },
  dismissGroup: {
    method: 'POST',
    path: '/groups/:id/dismiss',
    summary: 'Take an ended group off the overview. Its transfers stay in the history.',
  },
} as const satisfies Record<string, Endpoint>;
