import { useQuery } from '@tanstack/react-query';
import { joinPath, nameOf, readLinkRange } from '@towline/shared';
import { type ChangeEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import type { SubmitMode } from '../api/submit.ts';
import { effectiveOptionValue, parseLinkListCached, withOption, withText } from '../features/paste/draft.ts';
import { LinkField, selectLine } from '../features/paste/LinkField.tsx';
import { ListReport } from '../features/paste/ListReport.tsx';
import { Button } from '../ui/Button.tsx';
import { FieldErrorsContext, submitOnEnter, TextArea, TextField } from '../ui/Field.tsx';
import { type Control, NO_FORM_ERRORS, toFormErrors } from '../ui/form-values.ts';
import { formatBytes, joinDetails } from '../ui/format.ts';
import { Notice } from '../ui/Notice.tsx';
import { describeError } from './access.ts';
import { checkFolder } from './nextcloud-files.ts';
import type { Submission } from './use-submission.ts';

interface LinkFormProps {
  folderPath: string;
  submission: Submission;
  /**
   * Undefined for a moment after loading. Enter then requests an immediate download, which Towline queues if necessary.
   */
  canDownloadNow: boolean | undefined;
  /** Why Towline cannot be used at the moment. */
  error: Error | null;
}

export function LinkForm({ folderPath, submission, canDownloadNow, error }: LinkFormProps): ReactNode {
  const { draft, isSending, successMessage, edit } = submission;
  const [form, setForm] = useState<HTMLFormElement | null>(null);
  const field = useRef<HTMLTextAreaElement>(null);
  const list = parseLinkListCached(draft.text);
  const isList = list.requests.length + list.problems.length + list.repeats > 1;
  const folderCheck = useQuery({
    queryKey: ['folder', folderPath],
    queryFn: () => checkFolder(folderPath),
    networkMode: 'always',
    gcTime: 0,
  });
  useEffect(() => field.current?.focus(), []);

  function send(submitMode: SubmitMode): void {
    if (!isSending) submission.send(folderPath, submitMode);
    field.current?.focus();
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

  const errors = submission.error && form ? toFormErrors(form, submission.error) : NO_FORM_ERRORS;
  const failure = errors.general ? submission.error : (error ?? folderCheck.error);
  const freeBytes = folderCheck.data?.freeBytes;
  return (
    <form
      ref={setForm}
      className="stack"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        send(canDownloadNow === false ? 'queue' : 'now');
      }}
    >
      <div className="field">
        <label htmlFor="links">Link, or a list of links</label>
        <LinkField
          ref={field}
          value={draft.text}
          isInvalid={submission.error !== null && list.problems.length > 0}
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
      {(isList || list.notes.length > 0 || successMessage) && (
        <ListReport
          {...{ list, isList }}
          successMessage={successMessage}
          onShowLine={(line) => field.current && selectLine(field.current, line)}
        />
      )}
      {!isList && readLinkRange(list.requests[0]?.url ?? '') && (
        <Notice tone="warn">
          The brackets in this link look like a range of files. This dialog downloads the link as one file. To download
          the range, paste the link in Towline.
        </Notice>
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
          busy={isSending}
          onClick={() => canDownloadNow !== false && send('queue')}
        >
          Queue
        </Button>
        {canDownloadNow && (
          <Button type="submit" className="primary" busy={isSending}>
            Download now
          </Button>
        )}
      </div>
    </form>
  );
}
