import {
  type FormField,
  formFieldsOf,
  normalizeDuration,
  type Preview,
  readCron,
  type ScheduleSettingsInput,
  scheduleSettingsSchema,
  splitZone,
} from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, refresh } from '../../api/client.ts';
import { useConnections, useIsOnServer } from '../../api/connections.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { dismissTransfer } from '../../api/overview.ts';
import { useRights } from '../../api/rights.ts';
import { FormDialog } from '../Dialog.tsx';
import type { Submission } from '../Form.tsx';
import { FormFields, readFields } from '../FormFields.tsx';
import type { FormValues } from '../form-values.ts';
import { formatCount, formatDateTime, LOCAL_TIME_ZONE } from '../format.ts';
import { NoChannelNotice } from '../NoChannelNotice.tsx';
import { Notice } from '../Notice.tsx';
import { readTeam, TeamField } from '../Team.tsx';
import { toast } from '../Toasts.tsx';

const FIELDS = formFieldsOf(scheduleSettingsSchema);

export function readFirstRun(values: FormValues): ScheduleSettingsInput['firstRun'] {
  return Number(values('firstRun')) || (values('firstRun') === 'none' ? 'none' : 'all');
}

/**
 * Converts the typed text to cron. The field's label ends in "every", so a plain duration is accepted as an interval.
 */
function readInterval(typed: string): string {
  const { text } = splitZone(typed);
  return readCron(normalizeDuration(text) ? `every ${text}` : text);
}

interface FollowDialogProps {
  /** If `firstRun` is not set, the dialog shows a field for it. */
  settings: Omit<ScheduleSettingsInput, 'cron' | 'timezone'>;
  /** The id of the failed transfer whose login and headers the schedule inherits. That transfer is then dismissed. */
  transfer: string | undefined;
  preview: Pick<Preview, 'problem' | 'leftOut' | 'hasChecksum'>;
  selectedCount: number;
  onFollowed(): void;
  onClose(): void;
}

export function FollowDialog({
  settings,
  transfer,
  preview,
  selectedCount,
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
  const destinationPath = [settings.destination ?? 'My files', settings.folder].filter(Boolean).join('/');
  const { may } = useRights();
  const [destinationConnection, sourceConnection] = [settings.destination, settings.from].map((name) =>
    connections.find((connection) => connection.name === name),
  );
  const canBelongToTeam =
    destinationConnection?.team &&
    may('manager', destinationConnection) &&
    (!sourceConnection || sourceConnection.team === destinationConnection.team);
  const [chosenTeam, setChosenTeam] = useState<string | null>();
  const defaultTeam = canBelongToTeam ? destinationConnection.team : null;
  const warning = useApiQuery(
    'previewSchedule',
    { body: { ...settings, firstRun: 'all', follow: true, cron: '0 * * * *', timezone: LOCAL_TIME_ZONE }, query: {} },
    { enabled: Boolean(settings.afterFetch), retry: false },
  ).data?.warning;
  async function follow(values: FormValues, { key }: Submission): Promise<void> {
    const body = {
      ...settings,
      ...readFields(fields, values),
      team: readTeam(values),
      follow: true,
      firstRun: settings.firstRun ?? readFirstRun(values),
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
    toast(`Following ${name}, now and again at ${formatDateTime(nextRunAt ?? '')}. Its schedule is under Status.`);
    onFollowed();
  }
  return (
    <FormDialog
      title={`Follow ${settings.name}`}
      submitLabel="Follow"
      onClose={onClose}
      onSubmit={follow}
      onEdit={(values) => setChosenTeam(readTeam(values))}
    >
      <p className="quiet">
        {settings.firstRun
          ? `Towline fetches ${selectedCount > 0 ? formatCount(selectedCount, 'ticked file') : 'nothing'} now, and later each new file, to ${destinationPath}.`
          : `New files are fetched to ${destinationPath}.`}{' '}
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
      {canBelongToTeam && <TeamField team={destinationConnection.team} />}
      <NoChannelNotice team={chosenTeam === undefined ? defaultTeam : chosenTeam} />
      {warning && <Notice tone="warn">{warning}</Notice>}
    </FormDialog>
  );
}
