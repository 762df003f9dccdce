import { invalidField, Problem } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { useApiMutation } from '../../api/hooks.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { LOCAL_TIME_ZONE } from '../../ui/format.ts';
import { NoChannelNotice } from '../../ui/NoChannelNotice.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { readTeam, TeamField } from '../../ui/Team.tsx';
import { TimeZoneField } from '../../ui/TimeZoneField.tsx';
import { toast } from '../../ui/Toasts.tsx';

function getRowErrors(error: unknown): string[] {
  const problems = error instanceof Problem ? (error.errors ?? []) : [];
  return problems.flatMap(({ field, detail }) => (field.startsWith('row ') ? detail : []));
}

export function ImportDialog({ onClose }: { onClose(): void }): ReactNode {
  const importing = useApiMutation('importFeeds', 'listFeeds', 'session');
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
    const ignored = ignoredColumns.length > 0 ? ` Ignored columns: ${ignoredColumns.join(', ')}.` : '';
    toast(`Expected files added: ${added}. Updated: ${updated}.${ignored}`);
  }
  return (
    <FormDialog
      title="Import expected files"
      submitLabel="Import"
      onClose={onClose}
      onSubmit={send}
      onEdit={(values) => setTeam(readTeam(values))}
    >
      <TextField
        name="file"
        label="CSV file"
        type="file"
        hint="Required columns: feed (the name of the expected file), pattern and due_by. Optional columns: folder, business_days_only, contact, owner, grace, timezone and channels."
        required
      />
      <TimeZoneField name="timezone" defaultValue={LOCAL_TIME_ZONE} />
      <TextField name="owner" label="Owner of new rows" placeholder="You" />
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
