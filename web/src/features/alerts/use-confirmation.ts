import { Problem } from '@towline/shared';
import { useState } from 'react';
import { errorMessage } from '../../api/client.ts';

type Query = Record<string, 'true'>;

interface Confirmation {
  /** True while the form shows the server's warning. Submitting the form again confirms the request. */
  needsConfirmation: boolean;
  send(request: (query: Query) => Promise<unknown>): Promise<unknown>;
  reset(): void;
}

/**
 * Handles requests that need the user's confirmation. The server refuses such a request with 409 and lists query
 * parameters in `errors`. The next `send` sets those parameters to `true`.
 */
export function useConfirmation(): Confirmation {
  const [query, setQuery] = useState<Query>({});
  async function send(request: (query: Query) => Promise<unknown>): Promise<unknown> {
    try {
      return await request(query);
    } catch (error) {
      if (!(error instanceof Problem && error.code === 'wrong_state' && error.errors)) throw error;
      setQuery({ ...query, ...Object.fromEntries(error.errors.map(({ field }) => [field, 'true'] as const)) });
      throw new Error(errorMessage(error));
    }
  }
  return { needsConfirmation: Object.keys(query).length > 0, send, reset: () => setQuery({}) };
}
