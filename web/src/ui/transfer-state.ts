import type { Transfer } from '@towline/shared';
import {
  ArrowDown,
  ArrowUp,
  Ban,
  Check,
  Clock,
  FileX,
  ListTree,
  type LucideIcon,
  Pause,
  RotateCw,
  TriangleAlert,
} from 'lucide-react';
import type { Tone } from './Notice.tsx';

export interface DisplayState {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

/** Returns the label, colour and icon for a transfer's state. */
export function transferDisplayState({
  status,
  fileGone,
  paused,
  restored,
  error,
  nextAttemptAt,
  mode,
  phase,
  group,
}: Transfer): DisplayState {
  if (fileGone) return { label: 'File not found', tone: 'idle', icon: FileX };
  if (status === 'done') return { label: 'Done', tone: 'good', icon: Check };
  if (error?.code === 'many_files') return { label: 'Waiting for your choice', tone: 'warn', icon: ListTree };
  if (status === 'failed') return { label: 'Failed', tone: 'bad', icon: TriangleAlert };
  if (status === 'cancelled') return { label: 'Cancelled', tone: 'idle', icon: Ban };
  if (status === 'committing') return { label: 'Saving', tone: 'busy', icon: ArrowDown };
  if (restored) return { label: 'Waiting after a restore', tone: 'warn', icon: Pause };
  if (paused) return { label: 'Paused', tone: 'idle', icon: Pause };
  if (status === 'running' && phase === 'delivering') return { label: 'Delivering', tone: 'busy', icon: ArrowUp };
  if (status === 'running') return { label: 'Downloading', tone: 'busy', icon: ArrowDown };
  if (error) return { label: 'Waiting to retry', tone: 'warn', icon: RotateCw };
  if (phase === 'delivering' && !nextAttemptAt) return { label: 'Ready to deliver', tone: 'idle', icon: Clock };
  if (mode === 'immediate' && !(group && status === 'prepared'))
    return { label: 'Starting', tone: 'busy', icon: ArrowDown };
  return { label: nextAttemptAt ? 'Scheduled' : 'Queued', tone: 'idle', icon: Clock };
}
