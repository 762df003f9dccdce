import type { ReactNode } from 'react';
import { useConnections } from '../api/connections.ts';
import { Notice } from './Notice.tsx';
import { pageHref } from './route.ts';

export function ConnectionHoldNotices(): ReactNode {
  return useConnections()
    .filter(({ held }) => held)
    .map(({ id, name, held }) => (
      <Notice key={id} tone="warn">
        {held?.code !== 'disk_missing' ? (
          <>
            Towline cannot log in to “{name}”, so its transfers are waiting.{' '}
            <a href="#/connections">Fix the connection.</a>
          </>
        ) : (
          <>
            {held?.message} <a href={pageHref('files', { location: name })}>Open the folder in Files.</a>
          </>
        )}
      </Notice>
    ));
}
