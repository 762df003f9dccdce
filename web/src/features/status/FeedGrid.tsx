import type { DayState, Status } from '@towline/shared';
import { Check, Clock, type LucideIcon, Minus, Pause, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { FeedBadge } from '../../ui/FeedBadge.tsx';
import type { Tone } from '../../ui/Notice.tsx';
import { expectedFileHref } from '../../ui/route.ts';
import { TeamBadge } from '../../ui/Team.tsx';

/** The states differ in shape as well as in colour. */
const CELLS: Record<DayState, { label: string; tone: Tone | 'blank' | 'none'; icon?: LucideIcon }> = {
  on_time: { label: 'On time', tone: 'good', icon: Check },
  late: { label: 'Late', tone: 'warn', icon: TriangleAlert },
  missing: { label: 'Missing', tone: 'bad', icon: X },
  due: { label: 'Due later', tone: 'busy', icon: Clock },
  paused: { label: 'Paused', tone: 'idle', icon: Pause },
  not_due: { label: 'Not due', tone: 'blank' },
  unwatched: { label: 'Not expected yet', tone: 'none', icon: Minus },
};

const weekday = new Intl.DateTimeFormat(undefined, { weekday: 'short', timeZone: 'UTC' });

function Cell({ state }: { state: DayState }): ReactNode {
  const { label, tone, icon: Icon } = CELLS[state];
  return (
    <span className={`grid-cell ${tone}`} role="img" aria-label={label} title={label}>
      {Icon && <Icon aria-hidden />}
    </span>
  );
}

/**
 * Today is the first column, so that the most recent days are visible on a phone without scrolling. Missing feeds are
 * the first rows.
 */
export function FeedGrid({ status: { days, feeds } }: { status: Status }): ReactNode {
  const columns = days.map((day, index) => ({ day, index })).reverse();
  const rows = feeds.toSorted((a, b) => Number(b.status === 'missing') - Number(a.status === 'missing'));
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to scroll it. */}
      <section className="grid-scroll" tabIndex={0} aria-label="Expected files by day, newest first">
        <table className="grid">
          <thead>
            <tr>
              <th scope="col">Expected file</th>
              {columns.map(({ day }) => (
                <th key={day} scope="col" title={day}>
                  {weekday.format(new Date(day))}
                  <br />
                  {Number(day.slice(8))}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((feed) => (
              <tr key={feed.id}>
                <th scope="row">
                  <a href={expectedFileHref(feed.id)}>{feed.name}</a> <TeamBadge team={feed.team} />
                  <FeedBadge feed={feed} />{' '}
                  {feed.problem && (
                    <span className="badge warn" title={feed.problem}>
                      Folder cannot be listed
                    </span>
                  )}
                </th>
                {columns.map(({ day, index }) => (
                  <td key={day}>
                    <Cell state={feed.days[index] ?? 'not_due'} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      <ul className="cluster quiet grid-legend" aria-hidden>
        {Object.entries(CELLS).map(([state, { label }]) => (
          <li key={state} className="cluster">
            <Cell state={state as DayState} />
            {label}
          </li>
        ))}
      </ul>
    </>
  );
}
