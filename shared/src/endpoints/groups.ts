import { z } from 'zod';
import { groupRequestSchema, groupRetrySchema, groupSchema, previewSchema } from '../group.ts';
import { limits } from '../limits.ts';
import { transferListSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

export const groupEndpoints = {
  addGroup: {
    method: 'POST',
    path: '/groups',
    summary:
      'Download all files of a link or folder as a group. Repeating the request with the same Idempotency-Key returns the same group.',
    body: groupRequestSchema,
    maxBodyBytes: limits.groupBodyBytes,
    response: groupSchema,
    status: 201,
  },
  previewGroup: {
    method: 'POST',
    path: '/groups/preview',
    summary: 'Preview the files that a group would contain. Only listings are requested, and no files are downloaded.',
    body: groupRequestSchema,
    maxBodyBytes: limits.groupBodyBytes,
    response: previewSchema,
  },
  getGroup: { method: 'GET', path: '/groups/:id', summary: 'Get a group.', response: groupSchema },
  listGroupFiles: {
    method: 'GET',
    path: '/groups/:id/files',
    summary: "List a group's first transfers, in this order: failed, running, waiting, finished.",
    query: z.strictObject({ limit: z.coerce.number<number>().int().min(1).max(limits.pageSize).default(50) }),
    response: transferListSchema,
  },
  retryGroup: {
    method: 'POST',
    path: '/groups/:id/retry',
    summary: "Retry a group's failed and cancelled transfers. An incomplete listing is also retried.",
    body: groupRetrySchema,
    response: groupSchema,
  },
  acceptGroup: {
    method: 'POST',
    path: '/groups/:id/accept',
    summary: 'Accept a group without the folders or pages that could not be listed. They remain in `leftOut`.',
    response: groupSchema,
  },
  cancelGroup: {
    method: 'POST',
    path: '/groups/:id/cancel',
    summary: "Cancel a group's unfinished transfers.",
    response: groupSchema,
  },
  pauseGroup: { method: 'POST', path: '/groups/:id/pause', summary: 'Pause a group.', response: groupSchema },
  resumeGroup: { method: 'POST', path: '/groups/:id/resume', summary: 'Resume a group.', response: groupSchema },
  backgroundGroup: {
    method: 'POST',
    path: '/groups/:id/background',
    summary: 'Move a group to the background, so that it no longer needs a lease.',
    response: groupSchema,
  },
  dismissGroup: {
    method: 'POST',
    path: '/groups/:id/dismiss',
    summary: 'Remove a finished group from the overview. Its transfers remain in the history.',
  },
} as const satisfies Record<string, Endpoint>;
