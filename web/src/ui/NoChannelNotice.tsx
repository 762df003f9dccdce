import type { ReactNode } from 'react';
import { useApiQuery } from '../api/hooks.ts';
import { Notice } from './Notice.tsx';
import { ALERTS_HREF } from './route.ts';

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
        ? `The team ${team} has no alert channel, so problems will be shown only in Towline.`
        : 'You have no alert channel, so problems will be shown only in Towline.'}{' '}
      To be notified by e-mail or on your phone, add a channel under Status &gt; Alerts.
    </Notice>
  );
}

/** Shown in the row of a schedule or an expected file whose alerts reach no channel. */
export function NobodyNotifiedNote({ when }: { when: string }): ReactNode {
  return (
    <p className="quiet">
      <span className="badge warn">Nobody is notified</span> <a href={ALERTS_HREF}>Add an alert channel</a> to be
      notified when {when}.
    </p>
  );
}
