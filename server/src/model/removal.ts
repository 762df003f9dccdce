import type { TrashItem } from '@towline/shared';
import type { Location } from './location.ts';

/** A request to delete, replace or move a file. */
export interface Removal {
  /** The user or team whose rights are checked. */
  userId: string;
  location: Location;
  path: string;
  /** A file that is `moved` stays at its location, so it does not go to the trash. */
  reason: TrashItem['reason'] | 'moved';
  /** Whether the file at the path is still the intended file. If absent, any file at that path is removed. */
  isIntended?(): Promise<boolean>;
  /**
   * Makes the change at the location. It is not called to delete a local file, because moving that file to the trash
   * deletes it. Resolves to false if it left the path unchanged.
   */
  perform?(): Promise<unknown>;
}

/** Null if the file was left alone. `trashId` is null if nothing was put in the trash. */
export type RemovalResult = { trashId: string | null } | null;

/**
 * The only way to delete or replace a user's or a partner's file. Throws `not_permitted` if the user lacks the right.
 */
export type RemoveFile = (removal: Removal) => Promise<RemovalResult>;
