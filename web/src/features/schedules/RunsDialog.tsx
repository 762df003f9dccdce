import { formatLocation, type ListedRun, type Schedule } from '@towline/shared';
import { Fragment, type ReactNode } from 'react';
import { useApiQuery } from '../../api/hooks.ts';
import { useRights } from '../../api/rights.ts';
import { Dialog } from '../../ui/Dialog.tsx';
import { formatDateTime, formatList, joinDetails } from '../../ui/format.ts';
import { ErrorNotice } from '../../ui/Notice.tsx';
import { detailHref } from '../../ui/route.ts';
import { describeRunFiles, describeRunNote, RunBadge, ScheduleSummary } from '../../ui/schedule/ScheduleSummary.tsx';
import { zoneOf } from '../../ui/timing.ts';

/** The sources and destinations are those of the run's transfers, because the schedule may have been edited since. */
function RunRow({ schedule, run }: { schedule: Schedule; run: ListedRun }): ReactNode {
  const { dueAt, transfers, files, backfill } = run;
  const note = describeRunNote(schedule, run);
  const { destinationOf } = useRights();
  const sources = new Set(transfers.map(({ url }) => decodeURIComponent(new URL(url).host)));
  const destinations = new Set(transfers.map((transfer) => formatLocation(destinationOf(transfer), transfer.folder)));
  return (
    <li>
      <div className="grow">
        {formatDateTime(dueAt, zoneOf(schedule))} <RunBadge run={run} />
        {transfers.length > 0 && (
          <p className="row-note">
            {transfers.map(({ id, name }, index) => (
              <Fragment key={id}>
                {index > 0 && ', '}
                <a href={detailHref(id)}>{name}</a>
              </Fragment>
            ))}
            {files > transfers.length && ` and ${(files - transfers.length).toLocaleString()} more`}
          </p>
        )}
        <p className="quiet">
          {joinDetails([
            describeRunFiles(schedule, run),
            transfers.length > 0 && `from ${formatList([...sources])}`,
            transfers.length > 0 && `to ${formatList([...destinations])}`,
            backfill && 'started by a backfill',
          ])}
        </p>
        {note && <p className="quiet">{note}</p>}
      </div>
    </li>
  );
}

export function RunsDialog({ schedule, onClose }: { schedule: Schedule; onClose(): void }): ReactNode {
  const { data, error } = useApiQuery('listRuns', { id: schedule.id }, { refetchInterval: 2000 });
  return (
    <Dialog title={`Runs of ${schedule.name}`} wide isControlledByUrl onClose={onClose}>
      <div className="grow">
        <ScheduleSummary schedule={schedule} />
      </div>
      <ErrorNotice error={error} />
      <ul className="rows">
        {data?.items.map((run) => (
          <RunRow key={run.dueAt} schedule={schedule} run={run} />
        ))}
        {data?.items.length === 0 && <li className="quiet">This schedule has not run yet.</li>}
      </ul>
    </Dialog>
  );
}
