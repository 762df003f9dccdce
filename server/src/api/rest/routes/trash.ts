import type { trashEndpoints } from '@towline/shared';
import type { Services } from '../../services.ts';
import type { RoutesFor } from '../route.ts';

export function trashRoutes({ trash }: Services): RoutesFor<typeof trashEndpoints> {
  return {
    listTrash: ({ user, query }) => trash.list(user, query),
    restoreFromTrash: ({ user, id }) => trash.restore(user, id),
    deleteFromTrash: ({ user, id }) => trash.delete(user, id),
    emptyTrash: ({ user, body }) => trash.empty(user, body.location, body.until),
  };
}
