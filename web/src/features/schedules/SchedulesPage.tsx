import type { Schedule } from '@towline/shared';
import { CalendarClock, History, List, Pause, Pencil, Play, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { Button } from '../../ui/Button.tsx';
import { askToConfirm, askToRemove, type Confirmation } from '../../ui/Confirmation.tsx';
import { RowMenu } from '../../ui/Menu.tsx';
import { NobodyNotifiedNote } from '../../ui/NoChannelNotice.tsx';
import { EmptyState, ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { pageHref, replaceRoute, scheduleHref, useSubpage } from '../../ui/route.ts';
import { BackfillDialog } from '../../ui/schedule/BackfillDialog.tsx';
import { ScheduleBadge, ScheduleSummary } from '../../ui/schedule/ScheduleSummary.tsx';
import { TeamBadge, teamWarning } from '../../ui/Team.tsx';
import { toastError } from '../../ui/Toasts.tsx';
import { RunsDialog } from './RunsDialog.tsx';
import { ScheduleDialog } from './ScheduleDialog.tsx';

function acceptanceQuestion({ name, isIncomplete, keepLast }: Schedule): Confirmation {
  if (isIncomplete)
    return {
      title: `Accept the incomplete listing of ${name}?`,
      text: 'The schedule will fetch the files that it can list, and its runs will no longer fail for this reason. Files in the missing part are not fetched, and each run notes what is missing. This applies until a listing is complete again.',
      submitLabel: 'Accept',
    };
  return {
    title: `Accept the change to ${name}?`,
    text: `Open the link first, and check that it does not show a maintenance or login page. The schedule will then fetch the files that the link lists now.${keepLast ? ' The files that were saved so far are kept, and no longer count towards the number of files to keep.' : ''}`,
    submitLabel: 'Accept',
  };
}

function ScheduleRow({ schedule }: { schedule: Schedule }): ReactNode {
  const { id, name, team, enabled, isIncomplete, changedTo, unheard, warning } = schedule;
  const [dialog, setDialog] = useState<'edit' | 'backfill' | null>(null);
  const removing = useApiMutation('removeSchedule', 'listSchedules', 'session');
  const disabling = useApiMutation('pauseSchedule', 'listSchedules');
  const enabling = useApiMutation('resumeSchedule', 'listSchedules');
  const accepting = useApiMutation('acceptScheduleChange', 'listSchedules');
  const { may } = useRights();
  const [mayOperate, mayManage] = [may('operator', schedule), may('manager', schedule)];
  const acceptLabel = isIncomplete ? 'Accept as incomplete' : 'Accept the change';

  const disable = (): unknown =>
    askToConfirm({
      title: `Disable ${name}?`,
      text: `The schedule will not run until you enable it again, and its unfinished transfers are cancelled.${teamWarning(team)}`,
      submitLabel: 'Disable',
      run: () => disabling.mutateAsync({ id }),
    });
  const remove = (): void =>
    askToRemove(
      name,
      `The schedule will not run again, and its unfinished transfers are cancelled. Saved and delivered files are kept.${teamWarning(team)}`,
      () => removing.mutateAsync({ id }),
    );

  return (
    <li>
      <div className="grow">
        <a className="text-link" href={scheduleHref(id)} title="Show runs">
          {name}
        </a>{' '}
        <TeamBadge team={team} />
        <ScheduleBadge schedule={schedule} />
        <ScheduleSummary schedule={schedule} />
        {(isIncomplete || changedTo) && mayManage && (
          <p className="row-note">
            <Button
              aria-label={`${acceptLabel}: ${name}`}
              onClick={() =>
                askToConfirm({ ...acceptanceQuestion(schedule), run: () => accepting.mutateAsync({ id }) })
              }
            >
              {acceptLabel}
            </Button>
          </p>
        )}
        {unheard && <NobodyNotifiedNote when="a run fails" />}
        {warning && (
          <div className="row-note">
            <Notice tone="warn">{warning}</Notice>
          </div>
        )}
      </div>
      <RowMenu
        name={name}
        actions={[
          { label: 'Show runs', icon: List, href: scheduleHref(id) },
          mayManage && { label: 'Edit', icon: Pencil, run: () => setDialog('edit') },
          mayOperate && { label: 'Backfill', icon: History, run: () => setDialog('backfill') },
          mayOperate &&
            (enabled
              ? { label: 'Disable', icon: Pause, run: disable }
              : { label: 'Enable', icon: Play, run: () => enabling.mutate({ id }, { onError: toastError }) }),
          mayManage && { label: 'Remove', icon: Trash2, isDanger: true, run: remove },
        ]}
      />
      {dialog === 'edit' && <ScheduleDialog schedule={schedule} onClose={() => setDialog(null)} />}
      {dialog === 'backfill' && <BackfillDialog schedule={schedule} onClose={() => setDialog(null)} />}
    </li>
  );
}

export function SchedulesPage(): ReactNode {
  const { data, error } = useApiQuery('listSchedules', {}, { refetchInterval: 3000 });
  const [isAdding, setIsAdding] = useState(false);
  const openId = useSubpage();
  const openSchedule = data?.items.find(({ id }) => id === openId);
  return (
    <section className="stack">
      <div className="cluster spread">
        <h1>Schedules</h1>
        <Button icon={Plus} onClick={() => setIsAdding(true)}>
          New schedule
        </Button>
      </div>
      <ErrorNotice error={error} />
      {data && openId && !openSchedule && (
        <Notice tone="warn">That schedule has been removed, or you no longer have access to it.</Notice>
      )}
      <div className="card">
        {data?.items.length === 0 && (
          <EmptyState icon={CalendarClock} title="No schedules">
            A schedule downloads a link, or the new files in a folder, at set times. To follow a podcast, paste its link
            under Downloads and choose “Follow”.
          </EmptyState>
        )}
        <ul className="rows">
          {data?.items.map((schedule) => (
            <ScheduleRow key={schedule.id} schedule={schedule} />
          ))}
        </ul>
      </div>
      {openSchedule && <RunsDialog schedule={openSchedule} onClose={() => replaceRoute(pageHref('schedules'))} />}
      {isAdding && <ScheduleDialog schedule={null} onClose={() => setIsAdding(false)} />}
    </section>
  );
}
