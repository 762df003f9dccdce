import {
  type FormField,
  formatLocation,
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
import { discardTransfer, refreshTransfers } from '../../api/overview.ts';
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

/** How many of a podcast's latest episodes the first run downloads by default. */
const LATEST_EPISODES = 3;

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
  /** The id of the failed transfer whose login and headers the schedule inherits. That transfer is then deleted. */
  transfer: string | undefined;
  preview: Pick<Preview, 'kind' | 'problem' | 'leftOut' | 'hasChecksum'>;
  selectedCount: number;
  hasStartTime: boolean;
  onFollowed(): void;
  onClose(): void;
}

export function FollowDialog({
  settings,
  transfer,
  preview,
  selectedCount,
  hasStartTime,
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
      hint: 'An interval such as “4 hours”, a time of day such as 06:00, or a cron expression.',
    },
    ...(settings.firstRun ? [] : [FIELDS.firstRun]),
    ...(useIsOnServer(settings.destination) ? [FIELDS.keepLast] : []),
  ];
  const patternFields = [FIELDS.include, FIELDS.exclude];
  const destinationPath = formatLocation(settings.destination, settings.folder);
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
      ...readFields([...fields, ...patternFields], values),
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
    if (transfer) await discardTransfer(transfer).catch(refreshTransfers);
    refresh('overview', 'listGroupFiles', 'listSchedules', 'session');
    toast(`You are now following ${name}. Next check: ${formatDateTime(nextRunAt ?? '')}.`);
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
      <p>
        Towline will check for new files regularly and save them in {destinationPath}.
        {settings.firstRun &&
          ` The first run downloads ${selectedCount > 0 ? formatCount(selectedCount, 'selected file') : 'nothing'}.`}
      </p>
      {preview.problem && (
        <Notice tone="warn">
          {preview.problem} Each run will fail for as long as a part cannot be listed.{' '}
          {preview.leftOut[0]?.path
            ? 'To follow the rest, add that part under Exclude.'
            : 'To follow the rest, accept the failed run on the Schedules page.'}
        </Notice>
      )}
      {hasStartTime && (
        <Notice tone="warn">
          The start time that you entered does not apply to a schedule. The first run starts now.
        </Notice>
      )}
      {preview.hasChecksum && (
        <Notice tone="warn">
          A schedule cannot use the checksum that you entered. A schedule verifies files only with a SHA256SUMS file in
          the same folder, or with checksums that the site lists.
        </Notice>
      )}
      <FormFields
        fields={fields}
        stored={{ ...settings, cron: '6 hours', firstRun: preview.kind === 'feed' ? String(LATEST_EPISODES) : 'all' }}
      />
      <details open={Boolean(settings.include?.length || settings.exclude?.length || preview.problem)}>
        <summary>Include or exclude files by name</summary>
        <p className="quiet">
          These patterns apply to every run, including the first.
          {Boolean(settings.include?.length) && ' Your filter was converted to a pattern, in which [aA] means a or A.'}
        </p>
        <FormFields fields={patternFields} stored={settings} />
      </details>
      {canBelongToTeam && <TeamField team={destinationConnection.team} />}
      <NoChannelNotice team={chosenTeam === undefined ? defaultTeam : chosenTeam} />
      {warning && <Notice tone="warn">{warning}</Notice>}
    </FormDialog>
  );
}
