import { type Feed, invalidField, Problem, timeOfCron } from '@towline/shared';
import { Pause, Pencil, Play, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { AcknowledgeButton, describeAcknowledgement } from '../../ui/Acknowledgement.tsx';
import { Button, IconButton } from '../../ui/Button.tsx';
import { DateTimeField, parseFutureDateTime } from '../../ui/DateTimeField.tsx';
import { Dialog, FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import { FEED_STATES } from '../../ui/feed-state.ts';
import type { FormValues } from '../../ui/form-values.ts';
import { formatBytes, formatDateTime, LOCAL_TIME_ZONE } from '../../ui/format.ts';
import { NoChannelNotice } from '../../ui/NoChannelNotice.tsx';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { RemoveButton } from '../../ui/RemoveButton.tsx';
import { Section } from '../../ui/Section.tsx';
import { readTeam, TeamBadge, TeamField } from '../../ui/Team.tsx';
import { TimeZoneField } from '../../ui/TimeZoneField.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';
import { FeedDialog } from './FeedDialog.tsx';

function ArrivalsDialog({ feed, onClose }: { feed: Feed; onClose(): void }): ReactNode {
  const arrivals = useApiQuery('listArrivals', { id: feed.id }).data?.items;
  return (
    <Dialog title={`Arrivals of ${feed.name}`} wide onClose={onClose}>
      <ul className="rows">
        {arrivals?.map(({ name, size, at, day, late }) => (
          <li key={name + at}>
            <div className="grow">
              {name}
              <p className="quiet">
                {[formatBytes(size), `came ${formatDateTime(at)}`, day ? `for ${day}` : 'not credited to a day'].join(
                  ' · ',
                )}
              </p>
            </div>
            {late && <span className="badge warn">Late</span>}
          </li>
        ))}
        {arrivals?.length === 0 && <li className="quiet">Nothing has arrived yet.</li>}
      </ul>
    </Dialog>
  );
}

function FeedRow({ feed }: { feed: Feed }): ReactNode {
  const { id, name, status, every, cron, timezone, pattern, owner, lastArrivalAt, pausedUntil, problem } = feed;
  const [dialog, setDialog] = useState<'arrivals' | 'change' | 'pause' | null>(null);
  const [pausing, resuming, removing] = [
    useApiMutation('pauseFeed', 'listFeeds'),
    useApiMutation('resumeFeed', 'listFeeds'),
    useApiMutation('removeFeed', 'listFeeds'),
  ];
  const close = (): void => setDialog(null);
  const { may } = useRights();
  const details = [
    pattern,
    every ? `every ${every}` : `due ${timeOfCron(cron)} ${timezone}`,
    owner,
    lastArrivalAt ? `last seen ${formatDateTime(lastArrivalAt)}` : 'never seen',
    pausedUntil && `paused until ${formatDateTime(pausedUntil)}`,
  ];

  return (
    <li className="wraps">
      <div className="grow">
        <button type="button" className="text-link" title="Show arrivals" onClick={() => setDialog('arrivals')}>
          {name}
        </button>{' '}
        <TeamBadge team={feed.team} />
        <span className={`badge ${FEED_STATES[status].tone}`}>{FEED_STATES[status].label}</span>{' '}
        {feed.unheard && <span className="badge warn">Nobody is notified</span>}
        <p className="quiet">{details.filter(Boolean).join(' · ')}</p>
        {feed.acknowledged && <p>{describeAcknowledgement(feed)}</p>}
        {feed.unheard && <p className="quiet">Add a channel under Alerts.</p>}
        {problem && <p className="quiet">Its folder cannot be listed. {problem}</p>}
      </div>
      <div className="row-actions">
        <AcknowledgeButton feed={feed} />
        {may('operator', feed) && (
          <IconButton
            icon={pausedUntil ? Play : Pause}
            label={pausedUntil ? 'Resume' : 'Pause'}
            subject={name}
            onClick={() => (pausedUntil ? resuming.mutate({ id }, { onError: toastError }) : setDialog('pause'))}
          />
        )}
        {may('manager', feed) && (
          <>
            <IconButton icon={Pencil} label="Change" subject={name} onClick={() => setDialog('change')} />
            <RemoveButton name={name} onRemove={() => removing.mutateAsync({ id })}>
              Nobody will be told if it does not come, and its record is deleted.
              {Boolean(feed.forwardTo) && ' Files that are still waiting to be forwarded will not be.'}
            </RemoveButton>
          </>
        )}
      </div>
      {dialog === 'arrivals' && <ArrivalsDialog feed={feed} onClose={close} />}
      {dialog === 'change' && <FeedDialog feed={feed} onClose={close} />}
      {dialog === 'pause' && (
        <FormDialog
          title={`Pause ${name}`}
          submitLabel="Pause"
          onClose={close}
          onSubmit={(values) => pausing.mutateAsync({ id, body: { until: values.read('until', parseFutureDateTime) } })}
        >
          <DateTimeField
            name="until"
            label="Until"
            hint="A pause always ends, so that it cannot be forgotten."
            required
          />
        </FormDialog>
      )}
    </li>
  );
}

function getRowErrors(error: unknown): string[] {
  const problems = error instanceof Problem ? (error.errors ?? []) : [];
  return problems.flatMap(({ field, detail }) => (field.startsWith('row ') ? detail : []));
}

function ImportDialog({ onClose }: { onClose(): void }): ReactNode {
  const importing = useApiMutation('importFeeds', 'listFeeds');
  const [team, setTeam] = useState<string | null>(null);
  const rowErrors = getRowErrors(importing.error);
  async function send(values: FormValues, { form }: Submission): Promise<void> {
    const field = form.elements.namedItem('file') as HTMLInputElement;
    const file = field.files?.[0] as File;
    // Browsers cannot read a file that changed after it was selected, so the user must select it again for each
    // attempt.
    field.value = '';
    const bytes = await file.arrayBuffer().catch(() => {
      throw invalidField('file', `${file.name} has changed since you chose it. Choose it again.`);
    });
    const query = { timezone: values('timezone'), owner: values('owner'), team: readTeam(values) ?? undefined };
    const { added, updated, ignoredColumns } = await importing
      .mutateAsync({ content: new Blob([bytes]), query })
      .catch((error: unknown) => {
        // The form would show only the first few row errors, so all of them are listed below the fields instead.
        throw getRowErrors(error).length > 0
          ? invalidField('file', 'Nothing was imported. Correct the rows below, and choose the file again.')
          : error;
      });
    const ignored = ignoredColumns.length > 0 ? ` Columns that were not read: ${ignoredColumns.join(', ')}.` : '';
    toast(`Feeds added: ${added}. Updated: ${updated}.${ignored}`);
  }
  return (
    <FormDialog
      title="Import feeds"
      submitLabel="Import"
      onClose={onClose}
      onSubmit={send}
      onEdit={(values) => setTeam(readTeam(values))}
    >
      <TextField
        name="file"
        label="CSV file"
        type="file"
        hint="Columns: feed, folder, pattern, due_by, business_days_only, contact. Also, if you like: owner, grace, timezone, channels."
        required
      />
      <TimeZoneField name="timezone" defaultValue={LOCAL_TIME_ZONE} />
      <TextField name="owner" label="Owner of new feeds" placeholder="You" />
      <TeamField team={null} />
      {rowErrors.length > 0 ? (
        <Notice tone="bad">
          <div className="stack">
            {rowErrors.map((detail) => (
              <p key={detail}>{detail}</p>
            ))}
          </div>
        </Notice>
      ) : (
        <NoChannelNotice team={team} />
      )}
    </FormDialog>
  );
}

export function FeedsTab(): ReactNode {
  const { data, error } = useApiQuery('listFeeds', {}, { refetchInterval: 5000 });
  const [dialog, setDialog] = useState<'add' | 'import' | null>(null);
  const actions = (
    <div className="cluster">
      <Button className="plain" onClick={() => setDialog('import')}>
        Import
      </Button>
      <a className="button plain" href={api.url('exportFeeds')} download>
        Export
      </a>
      {[...new Set(data?.items.flatMap(({ team }) => team ?? []))].map((team) => (
        <a key={team} className="button plain" href={api.url('exportFeeds', { query: { team } })} download>
          Export {team}
        </a>
      ))}
      <Button icon={Plus} onClick={() => setDialog('add')}>
        New feed
      </Button>
    </div>
  );
  return (
    <Section
      title="Expected feeds"
      description="Files that should arrive. Towline raises the alarm when one does not."
      action={actions}
    >
      <ErrorNotice error={error} />
      <ul className="rows">
        {data?.items.map((feed) => (
          <FeedRow key={feed.id} feed={feed} />
        ))}
      </ul>
      {dialog === 'add' && <FeedDialog feed={null} onClose={() => setDialog(null)} />}
      {dialog === 'import' && <ImportDialog onClose={() => setDialog(null)} />}
    </Section>
  );
}
