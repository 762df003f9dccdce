import { useMutation, useQuery } from '@tanstack/react-query';
import { joinPath, nameOf, Problem } from '@towline/shared';
import { type ChangeEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { newIdempotencyKey } from '../api/client.ts';
import { type SubmitMode, startImmediateTransfers, submitLinks } from '../api/submit.ts';
import {
  buildRequests,
  type Draft,
  EMPTY_DRAFT,
  effectiveOptionValue,
  parseLinkListCached,
  withOption,
  withoutEntries,
  withText,
} from '../features/paste/draft.ts';
import { LinkField, selectLine } from '../features/paste/LinkField.tsx';
import { ListReport } from '../features/paste/ListReport.tsx';
import { Button } from '../ui/Button.tsx';
import { FieldErrorsContext, submitOnEnter, TextArea, TextField } from '../ui/Field.tsx';
import { type Control, NO_FORM_ERRORS, toFormErrors } from '../ui/form-values.ts';
import { formatBytes, formatCount, joinDetails } from '../ui/format.ts';
import { Notice } from '../ui/Notice.tsx';
import { describeError, renewAccess } from './access.ts';
import { checkFolder } from './nextcloud-files.ts';

interface LinkFormProps {
  folderPath: string;
  /** Undefined for a moment after loading. Enter then requests an immediate download, which Towline queues if necessary. */
  canDownloadNow: boolean | undefined;
  accessError: Error | null;
}

export function LinkForm({ folderPath, canDownloadNow, accessError }: LinkFormProps): ReactNode {
  const [draft, setDraft] = useState(EMPTY_DRAFT);
  /** The key changes only after a success, so that submitting again after a lost reply creates no duplicates. */
  const key = useRef(newIdempotencyKey());
  const field = useRef<HTMLTextAreaElement>(null);
  const list = parseLinkListCached(draft.text);
  const isList = list.requests.length + list.problems.length + list.repeats > 1;
  const folderCheck = useQuery({
    queryKey: ['folder', folderPath],
    queryFn: () => checkFolder(folderPath),
    networkMode: 'always',
    gcTime: 0,
  });

  /** Resolves to the message for the user. */
  async function send(submitMode: SubmitMode): Promise<string> {
    if (list.requests.length === 0)
      throw new Problem('invalid_input', list.problems[0]?.message ?? 'Paste a link first.');
    const [access, { folder }] = await Promise.all([renewAccess(), checkFolder(folderPath)]);
    if (!access)
      throw new Problem('forbidden', 'Nothing was started, because Towline needed a new app password. Try again.');
    const location = { destination: access.destination, folder };
    const transfers = await submitLinks(
      buildRequests({ ...draft, ...location }, list, location),
      submitMode,
      key.current,
    );
    key.current = newIdempotencyKey();
    setDraft((current) => withoutEntries(current, new Set(list.entries)));
    if (submitMode === 'now') await startImmediateTransfers(transfers);
    return `${formatCount(list.requests.length, 'link')} ${submitMode === 'now' ? 'started' : 'queued'}.`;
  }

  const sending = useMutation({ mutationFn: send, onSettled: () => field.current?.focus() });
  useEffect(() => field.current?.focus(), []);

  function edit(update: (draft: Draft) => Draft): void {
    setDraft(update);
    if (!sending.isPending) sending.reset();
  }

  function bind(option: 'name' | 'checksum'): {
    name: string;
    value: string;
    onChange(event: ChangeEvent<Control>): void;
  } {
    return {
      name: option,
      value: effectiveOptionValue(draft, option, list),
      onChange: ({ target: { value } }) => edit((current) => withOption(current, option, value, list)),
    };
  }

  const form = field.current?.form;
  const errors = sending.error && form ? toFormErrors(form, sending.error) : NO_FORM_ERRORS;
  const failure = errors.general ? sending.error : (accessError ?? folderCheck.error);
  const freeBytes = folderCheck.data?.freeBytes;
  return (
    <form
      className="stack"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        if (!sending.isPending) sending.mutate(canDownloadNow === false ? 'queue' : 'now');
      }}
    >
      <div className="field">
        <label htmlFor="links">Link, or a list of links</label>
        <LinkField
          ref={field}
          value={draft.text}
          isInvalid={sending.isError && list.problems.length > 0}
          onEdit={edit}
          onCommand={(command) => edit((current) => withText(current, command))}
        />
        <p id="links-hint">
          {joinDetails([
            `To ${nameOf(joinPath(folderPath)) || 'All files'}`,
            freeBytes && `${formatBytes(freeBytes)} free`,
          ])}
        </p>
      </div>
      {(isList || list.notes.length > 0 || sending.data) && (
        <ListReport
          {...{ list, isList }}
          successMessage={sending.data}
          onShowLine={(line) => field.current && selectLine(field.current, line)}
        />
      )}
      <FieldErrorsContext value={errors.byControl}>
        {!isList && <TextField label="File name (optional)" {...bind('name')} />}
        <TextArea
          label={isList ? 'Checksums (optional)' : 'Checksum (optional)'}
          rows={isList ? 2 : 1}
          wrap="off"
          onKeyDown={submitOnEnter}
          {...bind('checksum')}
        />
      </FieldErrorsContext>
      {failure && <Notice tone="bad">{describeError(failure)}</Notice>}
      <p className="quiet">
        {canDownloadNow
          ? '“Download now” stops if you close this tab or leave Files. “Queue” continues in the background.'
          : 'The download continues in the background if you close this tab.'}
      </p>
      <div className="form-actions">
        <Button
          type={canDownloadNow === false ? 'submit' : 'button'}
          className={canDownloadNow === false ? 'primary' : ''}
          busy={sending.isPending}
          onClick={() => canDownloadNow !== false && sending.mutate('queue')}
        >
          Queue
        </Button>
        {canDownloadNow && (
          <Button type="submit" className="primary" busy={sending.isPending}>
            Download now
          </Button>
        )}
      </div>
    </form>
  );
}
