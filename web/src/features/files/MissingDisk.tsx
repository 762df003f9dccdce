import { type ReactNode, useEffect, useState } from 'react';
import { refresh } from '../../api/client.ts';
import { useConnections } from '../../api/connections.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { useMayChangeFiles } from './use-may-change-files.ts';

const POLL_INTERVAL_MS = 3000;

/**
 * Shown for a server folder that is on hold because its disk seems to be missing. Lets the user accept the folder that
 * is at that path now.
 */
export function MissingDisk({ location }: { location: string }): ReactNode {
  // The listing that has just failed may have caused the hold.
  useEffect(() => refresh('listConnections'), []);
  const isOnHold = useConnections().some(({ name, held }) => name === location && held?.code === 'disk_missing');
  // Poll, because the server pushes no message when the disk is available again.
  useApiQuery('listConnections', {}, { refetchInterval: isOnHold && POLL_INTERVAL_MS });
  // The cleanup runs when the hold ends, and lists the folder again.
  useEffect(() => {
    if (!isOnHold) return;
    return () => refresh('listFolder');
  }, [isOnHold]);
  const mayChange = useMayChangeFiles(location);
  const accepting = useApiMutation('acceptFolder', 'listConnections', 'listFolder', 'space');
  const [isConfirming, setIsConfirming] = useState(false);
  if (!isOnHold || !mayChange) return null;
  return (
    <div className="cluster">
      <span className="quiet">Did you replace the folder, or move it to another disk?</span>
      <Button onClick={() => setIsConfirming(true)}>Use the current folder</Button>
      {isConfirming && (
        <FormDialog
          title={`Use the current folder for ${location}?`}
          submitLabel="Use the folder"
          onClose={() => setIsConfirming(false)}
          onSubmit={() => accepting.mutateAsync({ query: { location } })}
        >
          <p>
            The waiting transfers will be saved in the folder that is at this path now. If the disk is only unmounted,
            mount the disk instead. Otherwise the files will fill another disk.
          </p>
        </FormDialog>
      )}
    </div>
  );
}
