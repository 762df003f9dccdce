import type { Group, Transfer } from '@towline/shared';
import { useRights } from '../../api/rights.ts';
import { useSession } from '../../api/session.ts';
import { askToConfirm } from '../../ui/Confirmation.tsx';

interface TeamConfirmations {
  confirmCancel(cancel: () => void): void;
  confirmRemove(remove: () => void): void;
}

/** Each function runs its action at once, unless the action affects teammates. Then it asks first. */
export function useTeamConfirmations(row: Transfer | Group): TeamConfirmations {
  const [user, team] = [useSession()?.user, useRights().teamOf(row)?.name];
  const isSentByUser = 'senderId' in row ? row.senderId === user?.id : row.sentBy === user?.name;
  return {
    confirmCancel(cancel) {
      if (!team || isSentByUser) return cancel();
      void askToConfirm({
        title: `Cancel ${row.name}?`,
        text: `This transfer belongs to the team ${team}, and you did not start it.`,
        submitLabel: 'Cancel the transfer',
        danger: true,
        run: async () => cancel(),
      });
    },
    confirmRemove(remove) {
      if (!team) return remove();
      void askToConfirm({
        title: `Remove ${row.name} from the list?`,
        text: `The row will disappear for everyone in the team ${team}. It stays in the history.`,
        submitLabel: 'Remove',
        run: async () => remove(),
      });
    },
  };
}
