import type { Feed } from '@towline/shared';
import type { ReactNode } from 'react';
import type { Tone } from './Notice.tsx';

const FEED_STATES: Record<Feed['status'], { label: string; tone: Tone }> = {
  waiting: { label: 'Waiting', tone: 'idle' },
  ok: { label: 'Arrived', tone: 'good' },
  missing: { label: 'Missing', tone: 'bad' },
  paused: { label: 'Paused', tone: 'idle' },
};

export function FeedBadge({ feed }: { feed: Feed }): ReactNode {
  const { label, tone } = FEED_STATES[feed.status];
  return <span className={`badge ${tone}`}>{label}</span>;
}
