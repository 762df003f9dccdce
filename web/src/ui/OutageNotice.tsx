import type { ReactNode } from 'react';
import { useCapabilities, useIsReachable } from '../api/reachability.ts';
import { formatDateTime } from './format.ts';
import { Notice } from './Notice.tsx';

export function OutageNotice(): ReactNode {
  const { error, dataUpdatedAt } = useCapabilities();
  if (useIsReachable()) return null;
  return (
    <div className="outage">
      <Notice tone="bad">
        <strong>{error?.message}</strong>{' '}
        {dataUpdatedAt > 0 && `This page was last updated at ${formatDateTime(new Date(dataUpdatedAt).toISOString())}.`}{' '}
        Trying to reconnect…
      </Notice>
    </div>
  );
}
