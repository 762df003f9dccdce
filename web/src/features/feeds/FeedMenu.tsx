import type { Feed } from '@towline/shared';
import { Pause, Pencil, Play, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApiMutation } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { askToRemove } from '../../ui/Confirmation.tsx';
import { DateTimeField, parseFutureDateTime } from '../../ui/DateTimeField.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { RowMenu } from '../../ui/Menu.tsx';
import { pageHref, replaceRoute } from '../../ui/route.ts';
import { teamWarning } from '../../ui/Team.tsx';
import { toastError } from '../../ui/Toasts.tsx';
import { FeedDialog } from './FeedDialog.tsx';

export function FeedMenu({ feed }: { feed: Feed }): ReactNode {
  const { id, name, team, pausedUntil, forwardTo } = feed;
  const [dialog, setDialog] = useState<'edit' | 'pause' | null>(null);
  const pausing = useApiMutation('pauseFeed', 'listFeeds', 'getFeed');
  const resuming = useApiMutation('resumeFeed', 'listFeeds', 'getFeed');
  const removing = useApiMutation('removeFeed', 'listFeeds', 'session');
  const { may } = useRights();
  const close = (): void => setDialog(null);
  const remove = (): void =>
    askToRemove(
      name,
      `Nobody will be notified if this file is missing, and its list of arrivals is deleted.${forwardTo ? ' Files that are waiting to be forwarded will not be forwarded.' : ''}${teamWarning(team)}`,
      () => removing.mutateAsync({ id }).then(() => replaceRoute(pageHref('expected-files'))),
    );
  return (
    <>
      <RowMenu
        name={name}
        actions={[
          may('manager', feed) && { label: 'Edit', icon: Pencil, run: () => setDialog('edit') },
          may('operator', feed) &&
            (pausedUntil
              ? { label: 'Resume', icon: Play, run: () => resuming.mutate({ id }, { onError: toastError }) }
              : { label: 'Pause', icon: Pause, run: () => setDialog('pause') }),
          may('manager', feed) && { label: 'Remove', icon: Trash2, isDanger: true, run: remove },
        ]}
      />
      {dialog === 'edit' && <FeedDialog feed={feed} onClose={close} />}
      {dialog === 'pause' && (
        <FormDialog
          title={`Pause ${name}`}
          submitLabel="Pause"
          onClose={close}
          onSubmit={(values) => pausing.mutateAsync({ id, body: { until: values.read('until', parseFutureDateTime) } })}
        >
          <p>Towline raises no alarm for this file during the pause.{teamWarning(team)}</p>
          <DateTimeField
            name="until"
            label="Until"
            hint="A pause needs an end, so that it cannot be forgotten."
            required
          />
        </FormDialog>
      )}
    </>
  );
}
