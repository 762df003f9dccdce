import type { LineNote, LinkList } from '@towline/shared';
import type { ReactNode } from 'react';
import { formatCount } from '../../ui/format.ts';
import { Notice } from '../../ui/Notice.tsx';

const MAX_LINES_SHOWN = 50;

interface ListReportProps {
  list: LinkList;
  isList: boolean;
  /** A message about the valid lines that were just submitted, such as "3 links queued." */
  successMessage: string | undefined;
  onShowLine(line: number): void;
}

function LineMessages({ lines, onShowLine }: { lines: LineNote[] } & Pick<ListReportProps, 'onShowLine'>): ReactNode {
  if (lines.length === 0) return null;
  // Remove duplicates, because several links on one line can have the same message.
  const shown = new Map(lines.slice(0, MAX_LINES_SHOWN).map((note) => [`${note.line} ${note.message}`, note]));
  return (
    <ul className="paste-problems">
      {[...shown].map(([key, { line, message }]) => (
        <li key={key}>
          <button type="button" className="text-link" onClick={() => onShowLine(line)}>
            Line {line}:
          </button>{' '}
          {message}
        </li>
      ))}
      {lines.length > MAX_LINES_SHOWN && <li>And {formatCount(lines.length - MAX_LINES_SHOWN, 'other')}.</li>}
    </ul>
  );
}

/** Shows, before anything is submitted, how many links were parsed and why any lines are invalid or skipped. */
export function ListReport({
  list: { requests, problems, notes, repeats },
  isList,
  successMessage,
  onShowLine,
}: ListReportProps): ReactNode {
  if (!isList && !successMessage && problems[0]) return <Notice tone="bad">{problems[0].message}</Notice>;
  const readyMessage = `${formatCount(requests.length, 'link')} ready${repeats > 0 ? `, ${formatCount(repeats, 'duplicate')} skipped` : ''}.`;
  const noteList = <LineMessages lines={notes} onShowLine={onShowLine} />;
  if (problems.length === 0)
    return (
      (isList || notes.length > 0) && (
        <Notice tone={requests.length > 0 ? 'good' : 'warn'}>
          <span>{readyMessage}</span>
          {noteList}
        </Notice>
      )
    );
  const fixHint = successMessage
    ? '. You can correct the remaining text here'
    : ', and will stay in the field for you to correct';
  return (
    <Notice tone="warn">
      <strong>
        {successMessage ?? (requests.length > 0 && readyMessage)} {formatCount(problems.length, 'line')} cannot be used
        {(successMessage || requests.length > 0) && fixHint}:
      </strong>
      <LineMessages lines={problems} onShowLine={onShowLine} />
      {notes.length > 0 && <strong>Notes:</strong>}
      {noteList}
    </Notice>
  );
}
