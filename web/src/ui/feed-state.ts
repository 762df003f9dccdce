import type { Feed } from '@towline/shared';
import type { Tone } from './Notice.tsx';

export const FEED_STATES: Record<Feed['status'], { label: string; tone: Tone }> = {
  waiting: { label: 'Waiting', tone: 'idle' },
  ok: { label: 'OK', tone: 'good' },
  missing: { label: 'Missing', tone: 'bad' },
  paused: { label: 'Paused', tone: 'idle' },
};
