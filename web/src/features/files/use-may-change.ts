import { useConnections } from '../../api/connections.ts';
import { useRights } from '../../api/rights.ts';

/** Whether the user may rename, move, delete and restore at this location. The empty name means the user's files. */
export function useMayChange(location: string): boolean {
  const connection = useConnections().find(({ name }) => name === location);
  return useRights().may('manager', connection ?? { team: null });
}
