import type { FolderListing } from '../../model/remote.ts';
import { ListingBuilder } from '../remote/listing-builder.ts';
import type { Resource } from './propfind.ts';

const NOT_FOUND = 404;
/** RFC 5323 and RFC 6578 mark a truncated reply with this status. */
const TRUNCATED = 507;

/** Separates the resources of a PROPFIND reply into the requested resource and its members. */
export class Multistatus {
  /**
   * The requested resource, since a folder lists itself too. It has the shortest path, whatever prefix a proxy has
   * added or removed.
   */
  requested: Resource | null = null;
  readonly #members = new ListingBuilder();
  #minMemberDepth = Number.POSITIVE_INFINITY;
  #sawEnd = true;

  add(resource: Resource): void {
    const { requested } = this;
    this.#sawEnd &&= resource.status !== TRUNCATED;
    if (resource.status === TRUNCATED || resource.path === requested?.path) this.#members.ignore();
    else if (requested && requested.depth <= resource.depth) this.#addMember(resource);
    else {
      if (requested) this.#addMember(requested);
      this.requested = resource;
    }
  }

  /** Returns null if the resource is not a folder. Call it once, after the last resource has been added. */
  toListing(): FolderListing | null {
    const { requested } = this;
    // If the shallowest resource has siblings, it is a member, and this server does not list the folder itself.
    if (requested?.depth === this.#minMemberDepth) this.#addMember(requested);
    else if (requested?.entry?.kind !== 'folder') return null;
    return this.#members.finish(this.#sawEnd);
  }

  #addMember({ name, depth, entry, status }: Resource): void {
    this.#minMemberDepth = Math.min(this.#minMemberDepth, depth);
    if (entry) this.#members.add(entry);
    else if (status === NOT_FOUND)
      this.#members.leaveOut(name, 'The server lists this entry, but reports that it does not exist.');
    else this.#members.addUnreadable(name, 'The server lists this entry, but does not report its details.');
  }
}
