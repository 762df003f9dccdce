import { channel } from 'node:diagnostics_channel';

const crashPoints = channel('towline:crash-point');

/** Names a moment at which the crash tests kill or freeze the process. Without a subscriber, nothing happens. */
export function crashPoint(name: string): void {
  crashPoints.publish(name);
}
