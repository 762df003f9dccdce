import { useRights } from '../../api/rights.ts';
import { RowMenu } from '../../ui/Menu.tsx';
import { pageHref } from '../../ui/route.ts';
import { TeamBadge, teamWarning } from '../../ui/Team.tsx';
import './alerts.css';
import { type AlertType, CHANNEL_TYPES, type Channel, PROBLEM_ALERT_TYPES, subjectLinkOf } from '@towline/shared';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatCount, formatDateTime } from '../../ui/format.ts';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Section.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';
import { ChannelDialog } from './ChannelDialog.tsx';
import { useConfirmation } from './use-confirmation.ts';

function RemoveChannelDialog({
  channel: { id, name, team },
  onClose,
}: {
  channel: Channel;
  onClose(): void;
}): ReactNode {
  const removing = useApiMutation('removeChannel', 'listChannels', 'listFeeds', 'listSchedules');
  const { needsConfirmation, send } = useConfirmation();
  return (
    <FormDialog
      title={`Remove ${name}?`}
      submitLabel={needsConfirmation ? 'Remove anyway' : 'Remove'}
      danger
      onClose={onClose}
      onSubmit={() => send((query) => removing.mutateAsync({ id, query }))}
    >
      <p>The channel will receive no more alerts.{teamWarning(team)}</p>
    </FormDialog>
  );
}

function ChannelRow({ channel, onChange }: { channel: Channel; onChange(): void }): ReactNode {
  const { id, name, type, target, failing, waiting, lastSentAt } = channel;
  const { may } = useRights();
  const testing = useApiMutation('testChannel', 'listChannels');
  const [isRemoving, setIsRemoving] = useState(false);
  return (
    <li className="wraps">
      <div className="grow">
        <strong>{name}</strong> <TeamBadge team={channel.team} />
        {failing && <span className="badge bad">Failing</span>}
        <p className="quiet">
          {[
            CHANNEL_TYPES[type].title,
            target,
            channel.inherited && 'Receives alerts only for items that were handed over',
            lastSentAt && `last sent ${formatDateTime(lastSentAt)}`,
            failing && waiting > 0 && `${formatCount(waiting, 'alert')} waiting`,
            failing,
          ]
            .filter(Boolean)
            .join(' · ')}
        </p>
      </div>
      <div className="row-actions">
        {may('operator', channel) && (
          <Button
            aria-label={`Send a test: ${name}`}
            busy={testing.isPending}
            onClick={() => testing.mutate({ id }, { onSuccess: ({ message }) => toast(message), onError: toastError })}
          >
            Send a test
          </Button>
        )}
        <RowMenu
          name={name}
          actions={[
            may('manager', channel) && { label: 'Edit', icon: Pencil, run: onChange },
            may('manager', channel) && {
              label: 'Remove',
              icon: Trash2,
              isDanger: true,
              run: () => setIsRemoving(true),
            },
          ]}
        />
        {isRemoving && <RemoveChannelDialog channel={channel} onClose={() => setIsRemoving(false)} />}
      </div>
    </li>
  );
}

function SubjectLink({ type, id }: { type: AlertType; id: string | null }): ReactNode {
  const link = subjectLinkOf(type, id);
  if (!link) return null;
  return (
    <a className="button row-note" href={pageHref(link.route)}>
      {link.label}
    </a>
  );
}

export function AlertsTab(): ReactNode {
  const channels = useApiQuery('listChannels', {}, { refetchInterval: 5000 }).data?.items;
  const { data, error } = useApiQuery('listAlerts', {}, { refetchInterval: 5000 });
  const [editing, setEditing] = useState<{ channel: Channel | null } | null>(null);
  const markingSeen = useApiMutation('markAlertsSeen', 'listAlerts');
  const channelSection = (
    <Section
      key="channels"
      title="Channels"
      description="A channel sends your alerts by e-mail, to your phone with ntfy, to Slack or to a webhook."
      action={
        <Button icon={Plus} onClick={() => setEditing({ channel: null })}>
          New channel
        </Button>
      }
    >
      <ul className="rows">
        {channels?.map((channel) => (
          <ChannelRow key={channel.id} channel={channel} onChange={() => setEditing({ channel })} />
        ))}
      </ul>
      {editing && (
        <ChannelDialog channel={editing.channel} channels={channels ?? []} onClose={() => setEditing(null)} />
      )}
    </Section>
  );
  const alertSection = (
    <Section
      key="alerts"
      title="Alerts"
      action={
        Boolean(data?.unseen) && (
          <Button onClick={() => markingSeen.mutate({}, { onError: toastError })}>Mark all as seen</Button>
        )
      }
    >
      <ErrorNotice error={error} />
      <ul className="rows">
        {data?.items.map(({ id, type, team, title, body, at, seen, subjectId }) => (
          <li key={id}>
            <details className="grow" open={!seen && PROBLEM_ALERT_TYPES.includes(type)}>
              <summary>
                <strong className="alert-title">{title}</strong> · {formatDateTime(at)} <TeamBadge team={team} />
                {!seen && <span className="badge bad">New</span>}
              </summary>
              <p className="quiet alert-body">{body}</p>
              <SubjectLink type={type} id={subjectId} />
            </details>
          </li>
        ))}
        {data?.items.length === 0 && <li className="quiet">There are no alerts.</li>}
      </ul>
    </Section>
  );
  // Unread alerts come first. Otherwise the list, which can be long, comes last.
  const [hadUnseenAlerts] = useState(Boolean(data?.unseen));
  return hadUnseenAlerts ? [alertSection, channelSection] : [channelSection, alertSection];
}
