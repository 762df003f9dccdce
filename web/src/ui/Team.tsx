// The badge that shows a resource's team, and the field that selects it. Users who are in no team see neither.
import { referenceTo } from '@towline/shared';
import type { ReactNode } from 'react';
import { useRights } from '../api/rights.ts';
import { SelectField } from './Field.tsx';
import { including } from './FormFields.tsx';
import type { FormValues } from './form-values.ts';

export function TeamBadge({ team }: { team: string | null | undefined }): ReactNode {
  return (
    team && (
      <>
        <span className="badge idle">
          <span className="for-readers">Team </span>
          {team}
        </span>{' '}
      </>
    )
  );
}

export function TeamField({ team }: { team: string | null | undefined }): ReactNode {
  const managedTeamOptions = useRights().teams.flatMap(({ name, role }): [string, string][] =>
    role === 'manager' ? [[name, `The team ${name}`]] : [],
  );
  if (managedTeamOptions.length === 0 && !team) return null;
  return (
    <SelectField
      name="team"
      label="Belongs to"
      options={including([['', 'Only me'], ...managedTeamOptions], team ?? '')}
      defaultValue={team ?? ''}
      hint="A team sees it and its history, and keeps it when you leave."
    />
  );
}

export function readTeam(values: FormValues): string | null {
  return values('team') || null;
}

/**
 * Converts a connection or channel name in a feed or schedule to the value that a form uses. A team's feed or schedule
 * stores the plain name, but a form lists it as `TEAM/NAME`.
 */
export function toOptionValue({ team }: { team: string | null }, name: unknown): string | undefined {
  return name ? referenceTo({ name: String(name), team }) : undefined;
}
