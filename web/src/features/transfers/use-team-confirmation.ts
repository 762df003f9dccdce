import type { Group, Transfer } from '@towline/shared';
import { useIsSender, useRights } from '../../api/rights.ts';
import { askToConfirm } from '../../ui/Confirmation.tsx';

interface TeamConfirmations {
  confirmCancel(cancel: () => void): void;
  confirmRemove(remove: () => void): void;
}

/** Each function runs its action at once, unless the action affects teammates. Then it asks first. */
export function useTeamConfirmations(row: Transfer | Group): TeamConfirmations {
  const team = useRights().teamOf(row)?.name;
  const isSender = useIsSender(row);
  return {
    confirmCancel(cancel) {
      if (!team || isSender) return cancel();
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
