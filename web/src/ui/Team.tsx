// The badge that shows a resource's team, and the field that selects it. Users who are in no team see neither.
import { referenceTo } from '@towline/shared';
import type { ReactNode } from 'react';
import { useRights } from '../api/rights.ts';
import { askToConfirm } from './Confirmation.tsx';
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
      hint="Choose a team to share this item and its history. The team keeps the item if you leave."
    />
  );
}

/** Asks before an edit takes a connection, channel, schedule or expected file away from its team. */
export async function confirmTeamChange(values: FormValues, initial: FormValues): Promise<boolean> {
  const [name, oldTeam, newTeam] = [initial('name'), readTeam(initial), readTeam(values)];
  // The name is empty in the form for a new item.
  if (!name || !oldTeam || oldTeam === newTeam) return true;
  return askToConfirm({
    title: `Take ${name} away from the team ${oldTeam}?`,
    text: `${name} will belong to ${newTeam ? `the team ${newTeam}` : 'you alone'}. The other members of ${oldTeam} will no longer see or use it.`,
    submitLabel: newTeam ? `Move to ${newTeam}` : 'Move to Only me',
    danger: true,
  });
}

/** Returns a sentence to append to a confirmation, or an empty string if the item belongs to no team. */
export function teamWarning(team: string | null | undefined): string {
  return team ? ` This affects everyone in the team ${team}.` : '';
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
