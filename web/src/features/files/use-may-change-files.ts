import { useConnections } from '../../api/connections.ts';
import { useRights } from '../../api/rights.ts';

/**
 * Whether the user may rename, move, delete and restore files at this location. An empty string means the user's home.
 */
export function useMayChangeFiles(location: string): boolean {
  const connection = useConnections().find(({ name }) => name === location);
  return useRights().may('manager', connection ?? { team: null });
}
