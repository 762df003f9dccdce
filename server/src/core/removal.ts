import type { TrashItem } from '@towline/shared';
import type { Location } from './location.ts';

/** A request to take a file away from its path. */
export interface Removal {
  /** The user or team whose rights are checked. */
  userId: string;
  location: Location;
  path: string;
  /** A file that is `moved` stays at its location, so it does not go to the trash. */
  reason: TrashItem['reason'] | 'moved';
  /** Whether the file at the path is still the file that was meant. Left out, any file at that path is meant. */
  isIntended?(): Promise<boolean>;
  /**
   * Makes the change at the location. It is not called for deleting a local file, since moving that file to the trash
   * deletes it. It resolves to false if it left the path as it was.
   */
  perform?(): Promise<unknown>;
}

/** Null if the file was left alone. `trashId` is null if nothing was put in the trash. */
export type RemovalResult = { trashId: string | null } | null;

/** The only way to delete or replace a user's or a partner's file. It throws `not_permitted` without the right. */
export type RemoveFile = (removal: Removal) => Promise<RemovalResult>;
