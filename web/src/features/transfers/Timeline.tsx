import type { CancelReason, HistoryEvent } from '@towline/shared';
import type { ReactNode } from 'react';
import { formatBytes, formatDateTimeWithSeconds } from '../../ui/format.ts';
import { CANCEL_REASONS } from './describe.ts';

const MAX_EVENTS_SHOWN = 200;

const REASON_SUFFIXES: Record<string, string> = {
  tab_frozen: ', because the browser froze the tab',
  lease_lost: ', because Towline lost track of the tab',
  restart: ', because the server restarted',
  shutdown: ' by a shutdown',
  crash: ' because the server stopped unexpectedly',
};

function describeEvent({ type, attempt, bytes, error, reason }: HistoryEvent): string {
  const reasonSuffix = REASON_SUFFIXES[reason ?? ''] ?? '';
  const sentences: Record<HistoryEvent['type'], string> = {
    attempt: `Attempt ${attempt} started${bytes > 0 ? `, resuming after ${formatBytes(bytes)}` : ''}.`,
    staged: `Downloaded and verified ${formatBytes(bytes)}.`,
    delivering: `Delivery started in attempt ${attempt}.`,
    waiting: `${error?.message} Towline will try again.`,
    interrupted: `Interrupted${reasonSuffix}.`,
    backgrounded: `Moved to the background${reasonSuffix}.`,
    paused: 'Paused.',
    retried: 'A retry was requested.',
    done: `Done (${formatBytes(bytes)}).`,
    failed: `${error?.code === 'many_files' ? '' : 'Failed. '}${error?.message}`,
    cancelled: `Cancelled. ${CANCEL_REASONS[reason as CancelReason]}`,
  };
  return sentences[type];
}

export function Timeline({ events }: { events: HistoryEvent[] }): ReactNode {
  const numbered = events.map((event, number) => ({ ...event, number }));
  return (
    <ol className="facts">
      {numbered.slice(-MAX_EVENTS_SHOWN).map((event) => (
        <li key={event.number}>
          <time className="quiet" dateTime={event.at}>
            {formatDateTimeWithSeconds(event.at)}
          </time>
          <span className="grow">{describeEvent(event)}</span>
        </li>
      ))}
    </ol>
  );
}
