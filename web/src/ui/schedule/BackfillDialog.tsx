import type { PlannedRun, Schedule } from '@towline/shared';
import type { ReactNode } from 'react';
import { api, refresh } from '../../api/client.ts';
import { FormDialog } from '../Dialog.tsx';
import { TextField } from '../Field.tsx';
import type { FormValues } from '../form-values.ts';
import { dayOf, formatCount } from '../format.ts';
import { toast } from '../Toasts.tsx';
import { zoneOf } from '../timing.ts';
import { PlannedRuns } from './PlannedRuns.tsx';

interface Props {
  schedule: Schedule;
  /** A time on the day that is suggested as the first day. */
  since?: string | null | undefined;
  onClose(): void;
}

function describeResult(runs: PlannedRun[]): string {
  const started = runs.filter(({ skipped }) => !skipped);
  if (started.length > 0) return `${formatCount(started.length, 'run')} started.`;
  return runs.at(-1)?.skipped ?? 'No run was due on these days.';
}

export function BackfillDialog({ schedule, since, onClose }: Props): ReactNode {
  const [{ id, name }, timezone] = [schedule, zoneOf(schedule)];
  const requestBackfill = (values: FormValues, dryRun: boolean): ReturnType<typeof api.call<'backfill'>> =>
    api.call('backfill', { id, body: { from: values('from'), to: values('to'), dryRun } });
  const dryRun = async (values: FormValues): Promise<ReactNode> => (
    <PlannedRuns
      title="Runs that would start"
      runs={(await requestBackfill(values, true)).items}
      timezone={String(timezone)}
    />
  );
  async function start(values: FormValues): Promise<void> {
    const { items } = await requestBackfill(values, false);
    refresh('listSchedules', 'listFeedSchedules', 'listRuns');
    toast(describeResult(items));
  }
  return (
    <FormDialog
      title={`Backfill ${name}`}
      wide
      submitLabel="Backfill"
      onClose={onClose}
      onSubmit={start}
      dryRun={{ label: 'Preview', run: dryRun }}
    >
      <p>Backfill repeats the runs that were due on these days. Files that were already transferred are skipped.</p>
      <div className="columns">
        <TextField
          name="from"
          label="First day"
          type="date"
          defaultValue={since ? dayOf(new Date(since), timezone) : undefined}
          required
        />
        <TextField name="to" label="Last day" type="date" defaultValue={dayOf(new Date(), timezone)} required />
      </div>
    </FormDialog>
  );
}
