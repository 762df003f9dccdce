import {
  type FormField,
  formFieldsOf,
  type Preview,
  plainDuration,
  readCron,
  type ScheduleSettingsInput,
  scheduleSettingsSchema,
  splitZone,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useConnections, useIsOnServer } from '../../api/connections.ts';
import { useReply } from '../../api/hooks.ts';
import { dismissTransfer } from '../../api/overview.ts';
import { useRights } from '../../api/rights.ts';
import { FormDialog } from '../Dialog.tsx';
import type { Submission } from '../Form.tsx';
import { FormFields, readFields } from '../FormFields.tsx';
import type { Values } from '../form-values.ts';
import { formatCount, formatMoment, LOCAL_TIME_ZONE } from '../format.ts';
import { Notice } from '../Notice.tsx';
import { TeamField, teamIn } from '../Team.tsx';
import { toast } from '../Toasts.tsx';
import { UnheardNotice } from '../UnheardNotice.tsx';

const FIELDS = formFieldsOf(scheduleSettingsSchema);

export function firstRunOf(values: Values): ScheduleSettingsInput['firstRun'] {
  return Number(values('firstRun')) || (values('firstRun') === 'none' ? 'none' : 'all');
}

/** The label says "every", so the user need not type that word. */
function readInterval(typed: string): string {
  const { text } = splitZone(typed);
  return readCron(plainDuration(text) ? `every ${text}` : text);
}

interface FollowDialogProps {
  /** Without `firstRun`, the dialog asks for it. */
  settings: Omit<ScheduleSettingsInput, 'cron' | 'timezone'>;
  /** The failed transfer whose login and headers it takes over, and which then leaves the list. */
  transfer: string | undefined;
  preview: Pick<Preview, 'problem' | 'leftOut' | 'hasChecksum'>;
  tickedCount: number;
  onFollowed(): void;
  onClose(): void;
}

export function FollowDialog({
  settings,
  transfer,
  preview,
  tickedCount,
  onFollowed,
  onClose,
}: FollowDialogProps): ReactNode {
  const connections = useConnections();
  const fields: FormField[] = [
    FIELDS.name,
    {
      name: 'cron',
      label: 'Check every',
      required: true,
      hint: 'An interval such as “4 hours”, a time of day, or cron.',
    },
    ...(settings.firstRun ? [] : [FIELDS.firstRun]),
    FIELDS.include,
    FIELDS.exclude,
    ...(useIsOnServer(settings.destination) ? [FIELDS.keepLast] : []),
  ];
  const place = [settings.destination ?? 'My files', settings.folder].filter(Boolean).join('/');
  const { may } = useRights();
  const [into, from] = [settings.destination, settings.from].map((name) =>
    connections.find((one) => one.name === name),
  );
  const mayBeTheTeams = into?.team && may('manager', into) && (!from || from.team === into.team);
  const [chosenTeam, setChosenTeam] = useState<string | null>();
  const defaultTeam = mayBeTheTeams ? into.team : null;
  const warning = useReply(
    'previewSchedule',
    { body: { ...settings, firstRun: 'all', follow: true, cron: '0 * * * *', timezone: LOCAL_TIME_ZONE }, query: {} },
    { enabled: Boolean(settings.afterFetch), retry: false },
  ).data?.warning;
  async function follow(values: Values, { key }: Submission): Promise<void> {
    const body = {
      ...settings,
      ...readFields(fields, values),
      team: teamIn(values),
      follow: true,
      firstRun: settings.firstRun ?? firstRunOf(values),
      cron: values.read('cron', readInterval),
      timezone: splitZone(values('cron')).timezone ?? LOCAL_TIME_ZONE,
    };
    const { name, nextRunAt } = await api.call('addSchedule', {
      body,
      query: { transfer, runNow: 'true' },
      headers: { 'idempotency-key': key },
    });
    if (transfer) await dismissTransfer(transfer);
    refresh('overview', 'listGroupFiles', 'listSchedules');
    toast(`Following ${name}, now and again at ${formatMoment(nextRunAt ?? '')}. Its schedule is under Status.`);
    onFollowed();
  }
  return (
    <FormDialog
      title={`Follow ${settings.name}`}
      submitLabel="Follow"
      onClose={onClose}
      onSubmit={follow}
      onEdit={(values) => setChosenTeam(teamIn(values))}
    >
      <p className="quiet">
        {settings.firstRun
          ? `Towline fetches ${tickedCount > 0 ? formatCount(tickedCount, 'ticked file') : 'nothing'} now, and later each new file, to ${place}.`
          : `New files are fetched to ${place}.`}{' '}
        The patterns below apply to every run, also the first.
        {Boolean(settings.include?.length) && ' Your filter has become a pattern, in which [aA] stands for a or A.'}
      </p>
      {preview.problem && (
        <Notice tone="warn">
          {preview.problem} Runs fail while a part cannot be listed.{' '}
          {preview.leftOut[0]?.path
            ? 'To follow the rest, add that part under Exclude.'
            : 'To follow the rest, accept the failed run in the row of the schedule.'}
        </Notice>
      )}
      {preview.hasChecksum && (
        <Notice tone="warn">
          A schedule cannot use the checksum that you gave. It verifies files only by a SHA256SUMS file among them, or
          by the checksums in their listing.
        </Notice>
      )}
      <FormFields fields={fields} stored={{ ...settings, cron: '6 hours' }} />
      {mayBeTheTeams && <TeamField team={into.team} />}
      <UnheardNotice team={chosenTeam === undefined ? defaultTeam : chosenTeam} />
      {warning && <Notice tone="warn">{warning}</Notice>}
    </FormDialog>
  );
}
