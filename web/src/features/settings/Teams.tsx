import { type Team, teamRoleSchema, type User } from '@towline/shared';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useSession } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { askToRemove } from '../../ui/Confirmation.tsx';
import { FormDialog } from '../../ui/Dialog.tsx';
import { Checkbox, TextField } from '../../ui/Field.tsx';
import type { Submission } from '../../ui/Form.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { formatList } from '../../ui/format.ts';
import { RowMenu } from '../../ui/Menu.tsx';
import { Section } from '../../ui/Section.tsx';
import { useEdit } from '../../ui/use-edit.ts';
import { MembersDialog, TEAM_QUERIES } from './MembersDialog.tsx';

const MAX_NAMES_SHOWN = 8;

function readSettings(values: FormValues): Pick<Team, 'name' | 'groups'> {
  return {
    name: values('name'),
    groups: Object.fromEntries(teamRoleSchema.options.map((role) => [role, values(role)])),
  };
}

function TeamDialog({ team, onClose }: { team: Team | null; onClose(): void }): ReactNode {
  const [adding, changing] = [
    useApiMutation('addTeam', ...TEAM_QUERIES),
    useApiMutation('changeTeam', ...TEAM_QUERIES),
  ];
  const { merge } = useEdit(team, () => api.call('getTeam', { id: team?.id ?? '' }));
  const hasSso = useSession()?.signInBy.sso;
  async function save(values: FormValues, { initial }: Submission): Promise<unknown> {
    if (team) {
      const { name, groups } = await merge(readSettings(initial), readSettings(values));
      return changing.mutateAsync({ id: team.id, body: { name, ...(hasSso && { groups }) } });
    }
    return adding.mutateAsync({ body: { ...readSettings(values), joins: values('joins') === 'on' } });
  }
  return (
    <FormDialog
      title={team ? `Edit ${team.name}` : 'New team'}
      submitLabel="Save"
      controlNames={Object.fromEntries(teamRoleSchema.options.map((role) => [`groups.${role}`, role]))}
      onClose={onClose}
      onSubmit={save}
    >
      <TextField
        name="name"
        label="Name"
        defaultValue={team?.name}
        hint={team && 'If you rename the team, update the scripts that use its name.'}
        required
      />
      {hasSso &&
        teamRoleSchema.options.map((role) => (
          <TextField
            key={role}
            name={role}
            label={`Single sign-on group for ${role}s`}
            placeholder="None"
            defaultValue={team?.groups[role]}
          />
        ))}
      {!team && <Checkbox name="joins" label="Add me to the team as a manager" defaultChecked />}
    </FormDialog>
  );
}

function TeamRow({ team, self }: { team: Team; self: User }): ReactNode {
  const { id, name, members } = team;
  const [dialog, setDialog] = useState<'members' | 'change' | null>(null);
  const removing = useApiMutation('removeTeam', ...TEAM_QUERIES);
  const remove = (): void =>
    askToRemove(name, 'The team’s history and alerts are deleted. Its members keep their accounts.', () =>
      removing.mutateAsync({ id }),
    );
  const role = self.teams.find((membership) => membership.id === id)?.role;
  const names = members.slice(0, MAX_NAMES_SHOWN).map((member) => member.name);
  return (
    <li className="wraps">
      <div className="grow">
        <strong>{name}</strong> {role && <span className="badge busy">You: {role}</span>}
        <p className="quiet">{formatList(names, members.length) || 'No members'}</p>
      </div>
      <div className="row-actions">
        <Button aria-label={`Members: ${name}`} onClick={() => setDialog('members')}>
          Members
        </Button>
        <RowMenu
          name={name}
          actions={[
            self.admin && { label: 'Edit', icon: Pencil, run: () => setDialog('change') },
            self.admin && { label: 'Remove', icon: Trash2, isDanger: true, run: remove },
          ]}
        />
      </div>
      {dialog === 'members' && (
        <MembersDialog team={team} mayManage={self.admin || role === 'manager'} onClose={() => setDialog(null)} />
      )}
      {dialog === 'change' && <TeamDialog team={team} onClose={() => setDialog(null)} />}
    </li>
  );
}

export function Teams({ user: self }: { user: User }): ReactNode {
  const teams = useApiQuery('listTeams', {}, { refetchInterval: 30_000 }).data?.items ?? [];
  const [adding, setAdding] = useState(false);
  return (
    <Section
      title="Teams"
      description="A team shares connections, server folders, alert channels, schedules and expected files."
      action={
        self.admin && (
          <Button icon={Plus} onClick={() => setAdding(true)}>
            New team
          </Button>
        )
      }
    >
      <ul className="rows">
        {teams.map((team) => (
          <TeamRow key={team.id} team={team} self={self} />
        ))}
      </ul>
      {adding && <TeamDialog team={null} onClose={() => setAdding(false)} />}
    </Section>
  );
}
