// The fields that say where a transfer saves its file, and what happens to an existing file and to the source.
import type { AfterFetchFields as AfterFetch, IfExists } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { useConnections } from '../api/connections.ts';
import { useRights } from '../api/rights.ts';
import { SelectField, TextField } from './Field.tsx';
import { including } from './FormFields.tsx';
import type { FormValues } from './form-values.ts';

const IF_EXISTS_OPTIONS: [IfExists, string][] = [
  ['fail', 'Stop and ask'],
  ['keep_both', 'Keep both'],
  ['replace', 'Replace the file'],
];

/**
 * Replacing deletes the existing file, which only managers may do on a team's connection. An empty `destination` means
 * the user's home.
 */
export function useMayReplace(destination: string): boolean {
  const { may } = useRights();
  const connection = useConnections().find(({ name }) => name === destination);
  return !connection || may('manager', connection);
}

export function useIfExistsOptions(destination: string): [IfExists, string][] {
  const mayReplace = useMayReplace(destination);
  return IF_EXISTS_OPTIONS.filter(([choice]) => mayReplace || choice !== 'replace');
}

/**
 * Returns the options for a location field: the user's home, whose value is an empty string, and then each connection.
 */
export function useLocationOptions(): [string, string][] {
  return [['', 'My files'], ...useConnections().map(({ name }): [string, string] => [name, name])];
}

/** Chooses the user's home or a connection. It is not shown to a user who has no connection. */
export function DestinationField({
  value,
  onChange,
}: {
  value: string;
  onChange(destination: string): void;
}): ReactNode {
  const options = including(useLocationOptions(), value);
  if (options.length === 1) return null;
  return (
    <SelectField
      name="destination"
      label="Save to"
      options={options}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

const AFTER_FETCH_OPTIONS: [string, string][] = [
  ['leave', 'Keep the original'],
  ['delete', 'Delete the original'],
  ['move', 'Move the original to a folder'],
];

/** The fields for what happens to a file on a connection after it has been fetched. */
export function AfterFetchFields({ stored = {} }: { stored?: Record<string, unknown> }): ReactNode {
  const [choice, setChoice] = useState(String(stored.afterFetch ?? 'leave'));
  return (
    <div className="columns">
      <SelectField
        name="afterFetch"
        label="After the transfer"
        options={AFTER_FETCH_OPTIONS}
        value={choice}
        onChange={({ target }) => setChoice(target.value)}
      />
      {choice === 'move' && (
        <TextField
          name="moveTo"
          label="Folder for the original"
          placeholder="archive"
          defaultValue={String(stored.moveTo ?? '')}
          required
        />
      )}
    </div>
  );
}

export function readAfterFetch(values: FormValues): AfterFetch {
  const afterFetch = (values('afterFetch') || 'leave') as AfterFetch['afterFetch'];
  return { afterFetch: afterFetch === 'leave' ? undefined : afterFetch, moveTo: values('moveTo') || undefined };
}
