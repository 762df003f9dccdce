import { Problem } from '@towline/shared';
import { useState } from 'react';
import { messageOf } from '../../api/client.ts';

type Query = Record<string, 'true'>;

interface Confirmation {
  /** The form shows the server's warning, and submitting it again confirms. */
  isAsking: boolean;
  send(request: (query: Query) => Promise<unknown>): Promise<unknown>;
  reset(): void;
}

/** For a request that the server refuses with 409 until the query parameters that it lists in `errors` are given. */
export function useConfirmation(): Confirmation {
  const [query, setQuery] = useState<Query>({});
  async function send(request: (query: Query) => Promise<unknown>): Promise<unknown> {
    try {
      return await request(query);
    } catch (error) {
      if (!(error instanceof Problem && error.code === 'wrong_state' && error.errors)) throw error;
      setQuery({ ...query, ...Object.fromEntries(error.errors.map(({ field }) => [field, 'true'] as const)) });
      throw new Error(messageOf(error));
    }
  }
  return { isAsking: Object.keys(query).length > 0, send, reset: () => setQuery({}) };
}
