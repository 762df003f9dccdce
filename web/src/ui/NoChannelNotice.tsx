import type { ReactNode } from 'react';
import { useApiQuery } from '../api/hooks.ts';
import { Notice } from './Notice.tsx';

interface Props {
  /** The team that is selected as the owner in the form. Null if the user is the owner. */
  team: string | null;
  /** The feed or schedule that is being edited. It may have a fallback channel even if its owner has no channel. */
  stored?: { team: string | null; unheard: boolean } | null;
}

/** Warns in a form if the chosen owner has no channel to receive alarms. */
export function NoChannelNotice({ team, stored }: Props): ReactNode {
  const channels = useApiQuery('listChannels', {}).data?.items;
  if (!channels || channels.some((channel) => channel.team === team && !channel.inherited)) return null;
  if (stored?.team === team && !stored.unheard) return null;
  return (
    <Notice tone="warn">
      {team
        ? `The team ${team} has no channel, so the team will not be notified of problems.`
        : 'You have no channel, so nobody will be notified of problems.'}{' '}
      Alerts will appear only on this page. Add a channel under Alerts.
    </Notice>
  );
}
