/** Where files are kept: a user's home, whose id is the user's id, or a connection. A server folder is a connection. */
export interface Location {
  kind: 'home' | 'connection';
  id: string;
}

/** A location with its display name. A home has no name. */
export type NamedLocation = Location & { name: string | null };

/**
 * Builds a location from a column of a feed or schedule. Those columns are foreign keys to connections, so null means
 * the owner's home.
 */
export function locationOf(connectionId: string | null, ownerId: string, name: string | null = null): NamedLocation {
  return connectionId === null
    ? { kind: 'home', id: ownerId, name: null }
    : { kind: 'connection', id: connectionId, name };
}
