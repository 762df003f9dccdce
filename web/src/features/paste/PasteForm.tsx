import './paste.css';
import { isCurlCommand } from '@towline/shared';
import { ArrowDownToLine, ChevronDown, ChevronUp, ListPlus } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useReply } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { usePlaces } from '../../ui/SendDialog.tsx';
import { including } from '../../ui/SpecFields.tsx';
import { withPasted } from './draft.ts';
import { ListReport } from './ListReport.tsx';
import { Options } from './Options.tsx';
import { MOST_LINKS_NOW, useDraft, type Way } from './use-draft.ts';
import { useIncomingLinks } from './use-incoming-links.ts';

const MOST_ROWS = 8;

function selectLine(field: HTMLTextAreaElement, line: number): void {
  const lines = field.value.split('\n');
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  field.focus();
  field.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  field.scrollTop = (field.scrollHeight * (line - 2)) / lines.length;
}

export function PasteForm({ shown }: { shown: boolean }): ReactNode {
  const { draft, list, errors, tried, sendError, change, submit } = useDraft();
  const [optionsOpen, setOptionsOpen] = useState(false);
  const places = usePlaces();
  const field = useRef<HTMLTextAreaElement>(null);
  const immediate = useReply('capabilities', {}, { refetchInterval: 4000 }).data?.immediate;

  function receive(text: string): void {
    change((current) => withPasted(current, text));
    if (isCurlCommand(text)) setOptionsOpen(true);
    if (!shown) location.hash = '#/';
    field.current?.focus();
  }

  useIncomingLinks(receive);
  // Not known for a moment after loading. Enter then starts it now, which the server turns into queueing if it must.
  const offersNow = immediate !== false && list.requests.length <= MOST_LINKS_NOW && !draft.startAt;
  useEffect(() => {
    if (shown) field.current?.focus({ preventScroll: true });
  }, [shown]);
  if (!shown) return null;

  const isList = list.requests.length + list.problems.length + list.repeats > 1;
  const showsOptions = optionsOpen || Object.keys(errors).length > 0;
  const chosen = [
    draft.folder && `in ${draft.folder}`,
    draft.name && 'name',
    draft.checksum && 'checksum',
    draft.headers && 'headers',
    draft.startAt && 'start time',
  ];
  const send = (way: Way): void => {
    if (submit(way) || list.requests.length === 0) field.current?.focus();
  };

  return (
    <form
      className="card padded stack"
      onSubmit={(event) => {
        event.preventDefault();
        send(offersNow ? 'now' : 'queue');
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
          aria-invalid={tried && list.problems.length > 0}
          value={draft.text}
          onChange={({ target }) => change((current) => ({ ...current, text: target.value }))}
          onPaste={(event) => {
            const text = event.clipboardData.getData('text/plain');
            if (!isCurlCommand(text) || draft.text.trim()) return;
            event.preventDefault();
            receive(text);
          }}
          onKeyDown={(event) => {
            // In a list, Enter makes a new line, and Ctrl+Enter sends.
            const sends = event.ctrlKey || event.metaKey || !(event.shiftKey || draft.text.trim().includes('\n'));
            if (event.key !== 'Enter' || !sends || event.nativeEvent.isComposing) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
        />
        {places.length > 1 && (
          <select
            aria-label="Save to"
            value={draft.destination}
            onChange={({ target }) => change((current) => ({ ...current, destination: target.value, folder: '' }))}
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
            onClick={() => offersNow && send('queue')}
          >
            Queue
          </Button>
        </div>
      </div>

      {(isList || tried) && (
        <ListReport
          list={list}
          isList={isList}
          onShowLine={(line) => field.current && selectLine(field.current, line)}
        />
      )}
      {tried && list.requests.length + list.problems.length === 0 && <Notice tone="bad">Paste a link first.</Notice>}
      <ErrorNotice error={sendError} />

      <div className="cluster spread">
        <p id="links-hint" className="quiet">
          {offersNow && immediate
            ? 'Download now needs this tab to stay open. Queue goes on without it.'
            : 'The server goes on downloading when you close this tab.'}
        </p>
        <Button
          className="plain"
          icon={showsOptions ? ChevronUp : ChevronDown}
          aria-expanded={showsOptions}
          aria-controls="paste-options"
          onClick={() => setOptionsOpen(!showsOptions)}
        >
          {['Options', ...(showsOptions ? [] : chosen.filter(Boolean))].join(' · ')}
        </Button>
      </div>
      {showsOptions && (
        <Options
          id="paste-options"
          {...{ draft, errors, isList }}
          onChange={(changes) => {
            setOptionsOpen(true);
            change((current) => ({ ...current, ...changes }));
          }}
        />
      )}
    </form>
  );
}
