import type { FolderListing } from '../../core/remote.ts';
import { ListingBuilder } from '../common/listing-builder.ts';
import type { Resource } from './propfind.ts';

const NOT_FOUND = 404;
/** RFC 5323 and RFC 6578 mark a reply that was cut short with this status. */
const TRUNCATED = 507;

/** Sorts the resources of a PROPFIND reply into the resource that was asked for and its members. */
export class Multistatus {
  /** A folder lists itself too. Its path is the shortest, whatever prefix a proxy has added or hidden. */
  itself: Resource | null = null;
  readonly #members = new ListingBuilder();
  #leastMemberDepth = Number.POSITIVE_INFINITY;
  #sawEnd = true;

  add(resource: Resource): void {
    const { itself } = this;
    this.#sawEnd &&= resource.status !== TRUNCATED;
    if (resource.status === TRUNCATED || resource.path === itself?.path) this.#members.ignore();
    else if (itself && itself.depth <= resource.depth) this.#addMember(resource);
    else {
      if (itself) this.#addMember(itself);
      this.itself = resource;
    }
  }

  /** Null if the resource is not a folder. Call it once, after the last resource. */
  toListing(): FolderListing | null {
    const { itself } = this;
    // A resource that has siblings is a member, so this server does not list the folder itself.
    if (itself?.depth === this.#leastMemberDepth) this.#addMember(itself);
    else if (itself?.entry?.kind !== 'folder') return null;
    return this.#members.finish(this.#sawEnd);
  }

  #addMember({ name, depth, entry, status }: Resource): void {
    this.#leastMemberDepth = Math.min(this.#leastMemberDepth, depth);
    if (entry) this.#members.add(entry);
    else if (status === NOT_FOUND)
      this.#members.leaveOut(name, 'The server lists it, but says that it does not exist.');
    else this.#members.addUnreadable(name, 'The server lists it, but does not describe it.');
  }
}
