import { useRights } from '../../api/rights.ts';
import { TeamBadge } from '../../ui/Team.tsx';
import './alerts.css';
import { CHANNEL_TYPES, type Channel, PROBLEM_ALERT_TYPES } from '@towline/shared';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatCount, formatDateTime } from '../../ui/format.ts';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { Section } from '../../ui/Section.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';
import { ChannelDialog } from './ChannelDialog.tsx';
import { useConfirmation } from './use-confirmation.ts';

function RemoveChannelDialog({ channel: { id, name }, onClose }: { channel: Channel; onClose(): void }): ReactNode {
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
      <p>It will receive no more alerts.</p>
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
        {may('manager', channel) && (
          <>
            <IconButton icon={Pencil} label="Change" subject={name} onClick={onChange} />
            <IconButton icon={Trash2} label="Remove" subject={name} onClick={() => setIsRemoving(true)} />
            {isRemoving && <RemoveChannelDialog channel={channel} onClose={() => setIsRemoving(false)} />}
          </>
        )}
      </div>
    </li>
  );
}

export function AlertsTab(): ReactNode {
  const channels = useApiQuery('listChannels', {}, { refetchInterval: 5000 }).data?.items;
  const { data, error } = useApiQuery('listAlerts', {}, { refetchInterval: 5000 });
  const [editing, setEditing] = useState<{ channel: Channel | null } | null>(null);
  const markingSeen = useApiMutation('markAlertsSeen', 'listAlerts');
  return (
    <>
      <Section
        title="Channels"
        description="Where alerts go, besides this page."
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
      <Section
        title="Alerts"
        action={
          Boolean(data?.unseen) && (
            <Button onClick={() => markingSeen.mutate({}, { onError: toastError })}>Mark all as seen</Button>
          )
        }
      >
        <ErrorNotice error={error} />
        <ul className="rows">
          {data?.items.map(({ id, type, team, title, body, at, seen }) => (
            <li key={id}>
              <details className="grow" open={!seen && PROBLEM_ALERT_TYPES.includes(type)}>
                <summary>
                  <strong className="alert-title">{title}</strong> · {formatDateTime(at)} <TeamBadge team={team} />
                  {!seen && <span className="badge bad">New</span>}
                </summary>
                <p className="quiet alert-body">{body}</p>
              </details>
            </li>
          ))}
          {data?.items.length === 0 && <li className="quiet">There have been none.</li>}
        </ul>
      </Section>
    </>
  );
}
