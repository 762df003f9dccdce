import { Problem, type User, type UserDependents } from '@towline/shared';
import { type ReactNode, useState } from 'react';
import { api, errorMessage, refreshAll } from '../../api/client.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { SelectField } from '../../ui/Field.tsx';
import { formatCount } from '../../ui/format.ts';

const MAX_NAMES_SHOWN = 30;

function Dependents({ dependents, areHandedOver }: { dependents: UserDependents; areHandedOver: boolean }): ReactNode {
  const kinds = [
    ['expected file', dependents.feeds, 'will no longer be checked'],
    ['schedule', dependents.schedules, 'will no longer run'],
    ['connection', dependents.connections, 'will be deleted'],
    ['channel', dependents.channels, 'will receive no more alerts'],
  ] as const;
  return kinds.map(
    ([noun, names, consequence]) =>
      names.length > 0 && (
        <span key={noun} className="dependents">
          <strong>
            {formatCount(names.length, noun)} {areHandedOver ? 'will be handed over' : consequence}:
          </strong>{' '}
          {names.slice(0, MAX_NAMES_SHOWN).join(', ')}
          {names.length > MAX_NAMES_SHOWN && `, and ${(names.length - MAX_NAMES_SHOWN).toLocaleString()} more`}
        </span>
      ),
  );
}

export function RemoveUserDialog({
  user,
  otherUsers,
  onClose,
}: {
  user: User;
  otherUsers: User[];
  onClose(): void;
}): ReactNode {
  const { data: dependents, error } = useApiQuery('userDependents', { id: user.id }, { gcTime: 0 });
  const teams = useApiQuery('listTeams', {}).data?.items ?? [];
  const [successor, setSuccessor] = useState('');
  const successorOptions: [string, string][] = [
    ['', 'Nobody'],
    ...teams.map(({ name }): [string, string] => [`team ${name}`, `The team ${name}`]),
    ...otherUsers.map(({ name }): [string, string] => [name, name]),
  ];
  async function remove(): Promise<void> {
    if (!dependents)
      throw new Problem(
        'wrong_state',
        'The list of this user’s schedules and connections has not loaded yet. Try again.',
      );
    const query = successor.startsWith('team ')
      ? { handToTeam: successor.slice('team '.length) }
      : { handToUser: successor || undefined };
    await api.call('removeUser', { id: user.id, query });
    refreshAll({ except: ['userDependents'] });
  }
  return (
    <FormDialog title={`Remove ${user.name}?`} submitLabel="Remove" danger onClose={onClose} onSubmit={remove}>
      <p>
        Their downloads stop and their history is deleted. Their files stay on the server, in a folder whose name begins
        with <code>.removed-{user.name}</code>.
        {user.teams.length > 0 && ' Everything that belongs to their teams is kept.'}
        {dependents ? (
          <Dependents dependents={dependents} areHandedOver={successor !== ''} />
        ) : (
          <span className="dependents">{error ? errorMessage(error) : 'Loading their schedules and connections…'}</span>
        )}
      </p>
      {dependents && Object.values(dependents).flat().length > 0 && (
        <SelectField
          label="Hand these over to"
          options={successorOptions}
          value={successor}
          onChange={({ target }) => setSuccessor(target.value)}
          hint={
            successor &&
            !successor.startsWith('team ') &&
            `Schedules and expected files that used ${user.name}’s files will use ${successor}’s files instead.`
          }
        />
      )}
    </FormDialog>
  );
}
