import { type Run, type Schedule, timeOfCron } from '@towline/shared';
import { Pause, Pencil, Play, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { Dialog, FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { formatCount, formatDateTime, localToday } from '../../ui/format.ts';
import { ErrorNotice, Notice, type Tone } from '../../ui/Notice.tsx';
import { RemoveButton } from '../../ui/RemoveButton.tsx';
import { Section } from '../../ui/Section.tsx';
import { TeamBadge } from '../../ui/Team.tsx';
import { toast, toastError } from '../../ui/Toasts.tsx';
import { PlannedRuns } from './PlannedRuns.tsx';
import { ScheduleDialog } from './ScheduleDialog.tsx';

const RUN_STATES: Record<Run['state'], [string, Tone]> = {
  waiting: ['Looking', 'busy'],
  fetching: ['Fetching', 'busy'],
  done: ['Done', 'good'],
  unchanged: ['Unchanged', 'good'],
  nothing: ['Found nothing', 'warn'],
  failed: ['Failed', 'bad'],
  merged: ['Left to the next run', 'idle'],
  cancelled: ['Cancelled', 'idle'],
};

const TOP_MARGIN = { marginTop: '0.5rem' };

function RunBadge({ run }: { run: Pick<Run, 'state'> }): ReactNode {
  const [label, tone] = RUN_STATES[run.state];
  return <span className={`badge ${tone}`}>{label}</span>;
}

function RunsDialog({ schedule, onClose }: { schedule: Schedule; onClose(): void }): ReactNode {
  const runs = useApiQuery('listRuns', { id: schedule.id }, { refetchInterval: 2000 }).data?.items;
  return (
    <Dialog title={`Runs of ${schedule.name}`} wide onClose={onClose}>
      <ul className="rows">
        {runs?.map((run) => (
          <li key={run.dueAt}>
            <div className="grow">
              {formatDateTime(run.dueAt)}
              <p className="quiet">
                {[run.state === 'done' && formatCount(run.files, 'file'), run.backfill && 'by backfill', run.note]
                  .filter(Boolean)
                  .join(' · ')}
              </p>
            </div>
            <RunBadge run={run} />
          </li>
        ))}
        {runs?.length === 0 && <li className="quiet">It has not run yet.</li>}
      </ul>
    </Dialog>
  );
}

function BackfillDialog({
  schedule: { id, name, timezone },
  onClose,
}: {
  schedule: Schedule;
  onClose(): void;
}): ReactNode {
  const requestBackfill = (values: FormValues, dryRun: boolean): ReturnType<typeof api.call<'backfill'>> =>
    api.call('backfill', { id, body: { from: values('from'), to: values('to'), dryRun } });
  const dryRun = async (values: FormValues): Promise<ReactNode> => (
    <PlannedRuns
      title="What would run"
      runs={(await requestBackfill(values, true)).items}
      timezone={String(timezone)}
    />
  );
  async function start(values: FormValues): Promise<void> {
    const { items } = await requestBackfill(values, false);
    refresh('listSchedules');
    toast(`${formatCount(items.filter(({ skipped }) => !skipped).length, 'run')} started.`);
  }
  return (
    <FormDialog
      title={`Backfill ${name}`}
      wide
      submitLabel="Backfill"
      onClose={onClose}
      onSubmit={start}
      dryRun={{ label: 'Dry run', run: dryRun }}
    >
      <div className="columns">
        <TextField name="from" label="First day" type="date" required />
        <TextField name="to" label="Last day" type="date" defaultValue={localToday()} required />
      </div>
    </FormDialog>
  );
}

function ScheduleRow({ schedule }: { schedule: Schedule }): ReactNode {
  const { id, name, cron, timezone, url, from, nextRunAt, lastRun, problem, failing, changedTo, unheard, warning } =
    schedule;
  const needsAcceptance = schedule.isIncomplete || changedTo !== null;
  const note = (needsAcceptance && lastRun?.note) || failing?.note;
  const acceptLabel = schedule.isIncomplete ? 'Accept as it is' : 'Accept the change';
  const shownRun = failing ?? lastRun;
  const [dialog, setDialog] = useState<'runs' | 'change' | 'backfill' | 'pause' | 'accept' | null>(null);
  const removing = useApiMutation('removeSchedule', 'listSchedules');
  const resuming = useApiMutation('resumeSchedule', 'listSchedules');
  const { may } = useRights();
  const close = (): void => setDialog(null);
  return (
    <li className="wraps">
      <div className="grow">
        <button type="button" className="text-link" title="Show runs" onClick={() => setDialog('runs')}>
          {name}
        </button>{' '}
        <TeamBadge team={schedule.team} />
        {shownRun && <RunBadge run={shownRun} />} {unheard && <span className="badge warn">Nobody is notified</span>}
        <p className="quiet">
          {[
            `${timeOfCron(cron)} ${timezone}`,
            url ? `${schedule.follow ? 'following ' : ''}${url}` : `new files on ${from}`,
            nextRunAt ? `next ${formatDateTime(nextRunAt)}` : 'disabled',
          ].join(' · ')}
        </p>
        {problem && <p className="quiet">{problem}</p>}
        {note && <p className="quiet">{note}</p>}
        {needsAcceptance && may('manager', schedule) && (
          <p style={TOP_MARGIN}>
            <Button aria-label={`${acceptLabel}: ${name}`} onClick={() => setDialog('accept')}>
              {acceptLabel}
            </Button>
          </p>
        )}
        {unheard && (
          <p className="quiet" style={needsAcceptance ? TOP_MARGIN : undefined}>
            To be notified, add a channel under Alerts.
          </p>
        )}
        {warning && (
          <div style={TOP_MARGIN}>
            <Notice tone="warn">{warning}</Notice>
          </div>
        )}
      </div>
      <div className="row-actions">
        {may('operator', schedule) && (
          <>
            <Button aria-label={`Backfill: ${name}`} onClick={() => setDialog('backfill')}>
              Backfill
            </Button>
            <IconButton
              icon={schedule.enabled ? Pause : Play}
              label={schedule.enabled ? 'Disable' : 'Enable'}
              subject={name}
              onClick={() => (schedule.enabled ? setDialog('pause') : resuming.mutate({ id }, { onError: toastError }))}
            />
          </>
        )}
        {may('manager', schedule) && (
          <>
            <IconButton icon={Pencil} label="Change" subject={name} onClick={() => setDialog('change')} />
            <RemoveButton name={name} onRemove={() => removing.mutateAsync({ id })}>
              It will not run again, and its unfinished transfers are cancelled. What it has saved or delivered stays.
            </RemoveButton>
          </>
        )}
      </div>
      {dialog === 'pause' && (
        <FormDialog
          title={`Disable ${name}?`}
          submitLabel="Disable"
          onClose={close}
          onSubmit={() => api.call('pauseSchedule', { id }).then(() => refresh('listSchedules'))}
        >
          <p>Its unfinished transfers are cancelled, and it does not run until it is enabled.</p>
        </FormDialog>
      )}
      {dialog === 'accept' && (
        <FormDialog
          title={schedule.isIncomplete ? `Accept ${name} as it is?` : `Accept the change to ${name}?`}
          submitLabel="Accept"
          onClose={close}
          onSubmit={() => api.call('acceptScheduleChange', { id }).then(() => refresh('listSchedules'))}
        >
          {schedule.isIncomplete ? (
            <p>
              The schedule then fetches the files that it can list, and no longer fails for this cause. Files in the
              missing part are not fetched, and each run's note says what is missing. The acceptance ends when a listing
              is complete again.
            </p>
          ) : (
            <p>
              Open the link first, and check that it does not show a maintenance or login page. The schedule then
              fetches the files that the link lists now.
              {Boolean(schedule.keepLast) &&
                ' The files that it has saved so far stay, and no longer count as kept files.'}
            </p>
          )}
        </FormDialog>
      )}
      {dialog === 'runs' && <RunsDialog schedule={schedule} onClose={close} />}
      {dialog === 'change' && <ScheduleDialog schedule={schedule} onClose={close} />}
      {dialog === 'backfill' && <BackfillDialog schedule={schedule} onClose={close} />}
    </li>
  );
}

export function SchedulesTab(): ReactNode {
  const { data, error } = useApiQuery('listSchedules', {}, { refetchInterval: 3000 });
  const [adding, setAdding] = useState(false);
  return (
    <Section
      title="Schedules"
      description="Fetch a link, or what is new in a folder or a feed, at set times."
      action={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          New schedule
        </Button>
      }
    >
      <ErrorNotice error={error} />
      <ul className="rows">
        {data?.items.map((schedule) => (
          <ScheduleRow key={schedule.id} schedule={schedule} />
        ))}
      </ul>
      {adding && <ScheduleDialog schedule={null} onClose={() => setAdding(false)} />}
    </Section>
  );
}
