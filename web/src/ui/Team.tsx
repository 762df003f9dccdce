// How a thing shows and chooses its team. Someone who is in none sees neither.
import { referenceTo } from '@towline/shared';
import type { ReactNode } from 'react';
import { useRights } from '../api/rights.ts';
import { SelectField } from './Field.tsx';
import { including } from './FormFields.tsx';
import type { Values } from './form-values.ts';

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
  const managed = useRights().teams.flatMap(({ name, role }): [string, string][] =>
    role === 'manager' ? [[name, `The team ${name}`]] : [],
  );
  if (managed.length === 0 && !team) return null;
  return (
    <SelectField
      name="team"
      label="Belongs to"
      options={including([['', 'Only me'], ...managed], team ?? '')}
      defaultValue={team ?? ''}
      hint="A team sees it and its history, and keeps it when you leave."
    />
  );
}

export function teamIn(values: Values): string | null {
  return values('team') || null;
}

/** A team's feed or schedule names the team's things plainly. A form offers them as `TEAM/NAME`. */
export function asOffered({ team }: { team: string | null }, name: unknown): string | undefined {
  return name ? referenceTo({ name: String(name), team }) : undefined;
}
