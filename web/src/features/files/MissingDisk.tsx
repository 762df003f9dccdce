import { type ReactNode, useEffect, useState } from 'react';
import { refresh } from '../../api/client.ts';
import { useConnections } from '../../api/connections.ts';
import { useChange, useReply } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { useMayChange } from './use-may-change.ts';

const CHECK_EVERY_MS = 3000;

/** For a server folder that is on hold because its disk seems to be missing. */
export function MissingDisk({ location }: { location: string }): ReactNode {
  // The listing that has just failed may have caused the hold.
  useEffect(() => refresh('listConnections'), []);
  const isHeld = useConnections().some(({ name, held }) => name === location && held?.code === 'disk_missing');
  // The server pushes no message when the disk is back.
  useReply('listConnections', {}, { refetchInterval: isHeld && CHECK_EVERY_MS });
  // The cleanup runs when the hold ends, and lists the folder again.
  useEffect(() => {
    if (!isHeld) return;
    return () => refresh('listFolder');
  }, [isHeld]);
  const mayChange = useMayChange(location);
  const accepting = useChange('acceptFolder', 'listConnections', 'listFolder', 'space');
  const [isAsking, setAsking] = useState(false);
  if (!isHeld || !mayChange) return null;
  return (
    <div className="cluster">
      <span className="quiet">Did you replace the folder, or move it to another disk?</span>
      <Button onClick={() => setAsking(true)}>Use the folder as it is</Button>
      {isAsking && (
        <FormDialog
          title={`Use ${location} as it is?`}
          submitLabel="Use the folder"
          onClose={() => setAsking(false)}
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
