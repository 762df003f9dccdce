import { type IfExists, isDownloadCommand, readLinkRange, type TransferRequestInput } from '@towline/shared';
import { useDefaultLocation } from '../../api/session.ts';
import { recentFolders } from './recent-folders.ts';
import './paste.css';
import { ArrowDownToLine, ChevronDown, ChevronUp, ListPlus } from 'lucide-react';
import { type ClipboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { useCapabilities } from '../../api/reachability.ts';
import type { Way } from '../../api/submit.ts';
import { Button } from '../../ui/Button.tsx';
import { ChoiceDialog } from '../../ui/choice/ChoiceDialog.tsx';
import { FieldErrors, submitOnEnter } from '../../ui/Field.tsx';
import { including } from '../../ui/FormFields.tsx';
import { checkedValuesOf, type Faults, faultsOf, focusFault, NO_FAULTS } from '../../ui/form-values.ts';
import { Notice } from '../../ui/Notice.tsx';
import { usePlaces } from '../../ui/SendDialog.tsx';
import {
  type Draft,
  holdsLink,
  onOwnLines,
  requestsOf,
  shownValue,
  withOption,
  withOptionsForAll,
  withoutEntries,
  withPasted,
  withText,
} from './draft.ts';
import { ListReport } from './ListReport.tsx';
import { Options, OptionsLeftOut } from './Options.tsx';
import { useDraft } from './use-draft.ts';
import { useIncomingLinks } from './use-incoming-links.ts';

const MOST_ROWS = 8;

function selectLine(field: HTMLTextAreaElement, line: number): void {
  const lines = field.value.split('\n');
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  field.focus();
  field.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  field.scrollTop = (field.scrollHeight * (line - 2)) / lines.length;
}

function isCorrection({ data, inputType }: InputEvent): boolean {
  return data ? !holdsLink(data) : /^(delete|history|insertLineBreak)/.test(inputType);
}

export function PasteForm({ userId, shown }: { userId: string; shown: boolean }): ReactNode {
  const { draft, list, isSending, outcome, change, send } = useDraft(userId);
  const [optionsOpen, setOptionsOpen] = useState(false);
  /** Null until the user tries to send: mistakes before that are just unfinished typing. */
  const [faults, setFaults] = useState<Faults | null>(null);
  /** The link whose files are shown. With `way`, it has brackets, and was about to be sent so. */
  const [choice, setChoice] = useState<{ request: TransferRequestInput; way: Way | null } | null>(null);
  const places = usePlaces();
  const own = useDefaultLocation();
  const field = useRef<HTMLTextAreaElement>(null);
  const immediate = useCapabilities().data?.immediate;

  function edit(update: (draft: Draft) => Draft): void {
    change(update);
    setFaults(null);
  }

  function receive(text: string, { replaces = false } = {}): void {
    edit((current) =>
      replaces || current.text.trim() === ''
        ? withPasted(current, text)
        : withText(current, `${current.text.trimEnd()}\n${text.trimEnd()}`),
    );
    if (isDownloadCommand(text)) setOptionsOpen(true);
    if (!shown) location.hash = '#/';
    field.current?.focus();
  }

  function paste(event: ClipboardEvent<HTMLTextAreaElement>): void {
    const [area, pasted] = [event.currentTarget, event.clipboardData.getData('text/plain')];
    const [before, after] = [area.value.slice(0, area.selectionStart), area.value.slice(area.selectionEnd)];
    // What is left to the browser can be undone.
    if ((before + after).trim() === '') {
      if (!isDownloadCommand(pasted)) return;
      receive(pasted, { replaces: true });
    } else {
      const fitted = onOwnLines(before, pasted, after);
      if (!fitted) return;
      area.setRangeText('');
      area.setRangeText(fitted.text, before.length + fitted.skip, before.length + fitted.skip, 'end');
      const text = area.value;
      edit((current) => withText(current, text));
    }
    event.preventDefault();
  }

  /** With no way, it shows what the link stands for. */
  function submit(way: Way | null): void {
    const form = field.current?.form as HTMLFormElement;
    try {
      checkedValuesOf(form);
      const requests = requestsOf(draft, list, own);
      setFaults(requests.length > 0 ? null : NO_FAULTS);
      const [request] = requests;
      const asks = !way || (requests.length === 1 && readLinkRange(request?.url ?? ''));
      if (request && asks) setChoice({ request, way });
      else if (request && way) void send(requests, way);
      field.current?.focus();
    } catch (error) {
      const found = faultsOf(form, error);
      flushSync(() => {
        setFaults(found);
        setOptionsOpen(true);
      });
      focusFault(form, found);
    }
  }

  function sendAsItIs(): void {
    if (choice?.way) void send([choice.request], choice.way);
    setChoice(null);
  }

  useIncomingLinks(receive);
  // Not known for a moment after loading. Enter then starts it now, which the server turns into queueing if it must.
  const offersNow = immediate !== false && !draft.startAt;
  useEffect(() => {
    if (shown) field.current?.focus({ preventScroll: true });
  }, [shown]);
  if (!shown) return null;

  const isList = list.requests.length + list.problems.length + list.repeats > 1;
  const chosen = [
    draft.folder && `in ${draft.folder}`,
    ...(['name', 'checksum', 'headers'] as const).map((option) => shownValue(draft, option, list) && option),
    draft.startAt && 'start time',
    draft.ifExists === 'replace' && 'replacing',
  ];
  const failure = faults?.rest || outcome?.error;
  const hint =
    offersNow && immediate
      ? 'Download now needs this tab to stay open. Queue goes on without it.'
      : 'The server goes on downloading when you close this tab.';

  return (
    <form
      className="card padded stack"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        submit(offersNow ? 'now' : 'queue');
      }}
    >
      <h1>
        <label htmlFor="links">Paste a link</label>
      </h1>
      <div className={`paste-line ${isList ? 'is-list' : ''}`}>
        <textarea
          id="links"
          ref={field}
          rows={Math.min(MOST_ROWS, draft.text.split('\n', MOST_ROWS).length)}
          wrap="off"
          placeholder="https://example.com/file.iso"
          inputMode="url"
          enterKeyHint="go"
          autoCapitalize="off"
          autoComplete="off"
          spellCheck={false}
          aria-describedby="links-hint"
          aria-invalid={faults !== null && list.problems.length > 0}
          value={draft.text}
          onChange={({ target: { value }, nativeEvent }) =>
            edit((current) => withText(current, value, { isCorrection: isCorrection(nativeEvent as InputEvent) }))
          }
          onPaste={paste}
          onKeyDown={submitOnEnter}
        />
        {(places.length > 1 || draft.destination) && (
          <select
            aria-label="Save to"
            value={draft.destination}
            onChange={({ target: { value } }) =>
              edit((current) => ({
                ...current,
                destination: value,
                folder: value === (own.destination ?? '') ? own.folder : '',
              }))
            }
          >
            {including(places, draft.destination).map(([name, label]) => (
              <option key={name} value={name}>
                To {label}
              </option>
            ))}
          </select>
        )}
        <div className="paste-buttons">
          {offersNow && immediate && (
            <Button type="submit" className="primary large" icon={ArrowDownToLine}>
              Download now
            </Button>
          )}
          <Button
            type={offersNow ? 'button' : 'submit'}
            className={offersNow ? 'large' : 'primary large'}
            icon={ListPlus}
            onClick={() => offersNow && submit('queue')}
          >
            Queue
          </Button>
        </div>
      </div>

      {(isList || list.notes.length > 0 || faults || outcome?.sent) && (
        <ListReport
          list={list}
          isList={isList}
          sent={outcome?.sent}
          onShowLine={(line) => field.current && selectLine(field.current, line)}
        />
      )}
      {faults && list.requests.length + list.problems.length === 0 && <Notice tone="bad">Paste a link first.</Notice>}
      <OptionsLeftOut draft={draft} list={list} onUse={() => edit((current) => withOptionsForAll(current, list))} />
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
          {['Options', ...(optionsOpen ? [] : chosen.filter(Boolean))].join(' · ')}
        </Button>
      </div>
      <FieldErrors value={(faults ?? NO_FAULTS).byControl}>
        <Options
          id="paste-options"
          hidden={!optionsOpen}
          {...{ draft, list, isList }}
          recent={recentFolders(userId, draft)}
          onChoose={() => submit(null)}
          onChange={(option, value) => edit((current) => withOption(current, option, value, list))}
        />
      </FieldErrors>
      {choice && (
        <ChoiceDialog
          source={{ url: choice.request.url, headers: choice.request.headers, checksum: choice.request.checksum }}
          target={{ ...choice.request, ifExists: (draft.ifExists as IfExists) || undefined }}
          onTaken={() => edit((current) => withoutEntries(current, new Set(list.entries)))}
          onClose={() => setChoice(null)}
        >
          {choice.way && (
            <Notice tone="idle">
              <div className="cluster spread">
                The brackets in this link look like a range.
                <Button onClick={sendAsItIs}>No, it is one file</Button>
              </div>
            </Notice>
          )}
        </ChoiceDialog>
      )}
    </form>
  );
}
