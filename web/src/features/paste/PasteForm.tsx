import { type IfExists, isDownloadCommand, readLinkRange, type TransferRequestInput } from '@towline/shared';
import { useDefaultLocation } from '../../api/session.ts';
import { getRecentFolders } from './recent-folders.ts';
import { revealDownloads } from './reveal-downloads.ts';
import './paste.css';
import { ArrowDownToLine, ChevronDown, ChevronUp, ListPlus } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { useCapabilities } from '../../api/reachability.ts';
import type { SubmitMode } from '../../api/submit.ts';
import { Button } from '../../ui/Button.tsx';
import { ChoiceDialog } from '../../ui/choice/ChoiceDialog.tsx';
import { FieldErrorsContext } from '../../ui/Field.tsx';
import { including } from '../../ui/FormFields.tsx';
import {
  type FormErrors,
  focusFirstInvalidControl,
  NO_FORM_ERRORS,
  readValidFormValues,
  toFormErrors,
} from '../../ui/form-values.ts';
import { Notice } from '../../ui/Notice.tsx';
import { useLocationOptions } from '../../ui/transfer-fields.tsx';
import {
  buildRequests,
  type Draft,
  effectiveOptionValue,
  withOption,
  withOptionsForAll,
  withoutEntries,
  withPastedText,
  withText,
} from './draft.ts';
import { LinkField, selectLine } from './LinkField.tsx';
import { ListReport } from './ListReport.tsx';
import { Options, UnappliedOptionsNotice } from './Options.tsx';
import { PastedListingDialog, usePastedListing } from './PastedListing.tsx';
import { useDraft } from './use-draft.ts';
import { useIncomingLinks } from './use-incoming-links.ts';

/** Returns why the link's files are shown before the link is submitted, or null if the link is submitted at once. */
function reasonToChooseFirst({ url, startAt }: TransferRequestInput): string | null {
  if (readLinkRange(url)) return 'The brackets in this link look like a range of files.';
  // At the start time, nobody would be there to choose the files.
  return startAt && url.endsWith('/') ? 'This link looks like a folder.' : null;
}

export function PasteForm({ userId, isVisible }: { userId: string; isVisible: boolean }): ReactNode {
  const { draft, list, isSending, outcome, change, send } = useDraft(userId);
  const [optionsOpen, setOptionsOpen] = useState(false);
  /** Null until the user tries to submit. Before that, invalid input is treated as unfinished typing. */
  const [formErrors, setFormErrors] = useState<FormErrors | null>(null);
  /**
   * The link whose files the dialog shows. `submitMode` is set if the user tried to submit a link that looks like
   * several files, and holds the mode of that submission.
   */
  const [choice, setChoice] = useState<{ request: TransferRequestInput; submitMode: SubmitMode | null } | null>(null);
  const locationOptions = useLocationOptions();
  const defaultLocation = useDefaultLocation();
  const field = useRef<HTMLTextAreaElement>(null);
  const pasted = usePastedListing(isVisible && draft.text === '');
  const immediate = useCapabilities().data?.immediate;

  function edit(update: (draft: Draft) => Draft): void {
    change(update);
    setFormErrors(null);
  }

  function receiveText(text: string, { replaces = false } = {}): void {
    edit((current) =>
      replaces || current.text.trim() === ''
        ? withPastedText(current, text)
        : withText(current, `${current.text.trimEnd()}\n${text.trimEnd()}`),
    );
    if (isDownloadCommand(text)) setOptionsOpen(true);
    if (!isVisible) location.hash = '#/';
    field.current?.focus();
  }

  /** If `submitMode` is null, opens the dialog for choosing among the link's files instead of submitting. */
  function submit(submitMode: SubmitMode | null): void {
    const form = field.current?.form as HTMLFormElement;
    try {
      readValidFormValues(form);
      const requests = buildRequests(draft, list, defaultLocation);
      setFormErrors(requests.length > 0 ? null : NO_FORM_ERRORS);
      const [request] = requests;
      const needsFileChoice = !submitMode || (requests.length === 1 && request && reasonToChooseFirst(request));
      if (request && needsFileChoice) setChoice({ request, submitMode });
      else if (request && submitMode)
        void send(requests, submitMode).then(([transfer]) => {
          if (transfer) pasted.watch(transfer.id, { draft, submitMode });
          revealDownloads();
        });
      field.current?.focus();
    } catch (error) {
      const submitErrors = toFormErrors(form, error);
      flushSync(() => {
        setFormErrors(submitErrors);
        setOptionsOpen(true);
      });
      focusFirstInvalidControl(form, submitErrors);
    }
  }

  function submitAsSingleFile(): void {
    if (choice?.submitMode) void send([choice.request], choice.submitMode);
    setChoice(null);
  }

  useIncomingLinks(receiveText);
  // `immediate` is undefined for a moment after loading. Enter then requests an immediate download, which the server
  // queues if necessary.
  const canDownloadNow = immediate !== false && !draft.startAt;
  useEffect(() => {
    if (isVisible) field.current?.focus({ preventScroll: true });
  }, [isVisible]);
  if (!isVisible) return null;

  const isList = list.requests.length + list.problems.length + list.repeats > 1;
  const optionSummary = [
    draft.folder && `in ${draft.folder}`,
    ...(['name', 'checksum', 'headers'] as const).map((option) => effectiveOptionValue(draft, option, list) && option),
    draft.startAt && 'start time',
    draft.ifExists === 'replace' && 'replacing',
  ];
  const failure = formErrors?.general || outcome?.error;
  const hint =
    canDownloadNow && immediate
      ? '“Download now” stops if you close this tab. “Queue” continues in the background.'
      : 'The download continues in the background if you close this tab.';

  return (
    <form
      className="card padded stack"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        submit(canDownloadNow ? 'now' : 'queue');
      }}
    >
      <h1>
        <label htmlFor="links">Paste a link</label>
      </h1>
      <div className={`paste-line ${isList ? 'is-list' : ''}`}>
        <LinkField
          ref={field}
          value={draft.text}
          isInvalid={formErrors !== null && list.problems.length > 0}
          onEdit={edit}
          onCommand={(command) => receiveText(command, { replaces: true })}
        />
        {(locationOptions.length > 1 || draft.destination) && (
          <select
            aria-label="Save to"
            value={draft.destination}
            onChange={({ target: { value } }) =>
              edit((current) => ({
                ...current,
                destination: value,
                folder: value === (defaultLocation.destination ?? '') ? defaultLocation.folder : '',
              }))
            }
          >
            {including(locationOptions, draft.destination).map(([name, label]) => (
              <option key={name} value={name}>
                To {label}
              </option>
            ))}
          </select>
        )}
        <div className="paste-buttons">
          {canDownloadNow && immediate && (
            <Button type="submit" className="primary large" icon={ArrowDownToLine}>
              Download now
            </Button>
          )}
          <Button
            type={canDownloadNow ? 'button' : 'submit'}
            className={canDownloadNow ? 'large' : 'primary large'}
            icon={ListPlus}
            onClick={() => canDownloadNow && submit('queue')}
          >
            Queue
          </Button>
        </div>
      </div>

      {(isList || list.notes.length > 0 || formErrors || outcome?.successMessage) && (
        <ListReport
          list={list}
          isList={isList}
          successMessage={outcome?.successMessage}
          onShowLine={(line) => field.current && selectLine(field.current, line)}
        />
      )}
      {formErrors && list.requests.length + list.problems.length === 0 && (
        <Notice tone="bad">Paste a link first.</Notice>
      )}
      <UnappliedOptionsNotice
        draft={draft}
        list={list}
        onUse={() => edit((current) => withOptionsForAll(current, list))}
      />
      {failure && <Notice tone="bad">{failure}</Notice>}

      <div className="cluster spread">
        <p id="links-hint" className="quiet">
          {isSending ? 'Sending…' : hint}
        </p>
        <Button
          className="plain"
          icon={optionsOpen ? ChevronUp : ChevronDown}
          aria-expanded={optionsOpen}
          aria-controls="paste-options"
          onClick={() => setOptionsOpen(!optionsOpen)}
        >
          {['Options', ...(optionsOpen ? [] : optionSummary.filter(Boolean))].join(' · ')}
        </Button>
      </div>
      <FieldErrorsContext value={(formErrors ?? NO_FORM_ERRORS).byControl}>
        <Options
          id="paste-options"
          hidden={!optionsOpen}
          {...{ draft, list, isList }}
          recentFolders={getRecentFolders(userId, draft)}
          onChooseFiles={() => submit(null)}
          onChange={(option, value) => edit((current) => withOption(current, option, value, list))}
        />
      </FieldErrorsContext>
      {pasted.listing && (
        <PastedListingDialog
          {...pasted.listing}
          onCancelled={(previous) => edit(() => previous)}
          onClose={pasted.close}
        />
      )}
      {choice && (
        <ChoiceDialog
          submitMode={choice.submitMode}
          source={{ url: choice.request.url, headers: choice.request.headers, checksum: choice.request.checksum }}
          target={{ ...choice.request, ifExists: (draft.ifExists as IfExists) || undefined }}
          onSubmitted={() => edit((current) => withoutEntries(current, new Set(list.entries)))}
          onClose={() => setChoice(null)}
        >
          {choice.submitMode && (
            <Notice tone="idle">
              <div className="cluster spread">
                {reasonToChooseFirst(choice.request)}
                <Button onClick={submitAsSingleFile}>Download as one file</Button>
              </div>
            </Notice>
          )}
        </ChoiceDialog>
      )}
    </form>
  );
}
