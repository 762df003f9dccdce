import { formatLocation, type LinkList } from '@towline/shared';
import { FolderOpen, ListTree, X } from 'lucide-react';
import { type ChangeEvent, type ReactNode, useRef, useState } from 'react';
import { nextcloudFolderUrl, useConnections } from '../../api/connections.ts';
import { useDefaultLocation } from '../../api/session.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { DateTimeField } from '../../ui/DateTimeField.tsx';
import { SelectField, TextArea, TextField } from '../../ui/Field.tsx';
import { FolderPicker } from '../../ui/FolderPicker.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { useIfExistsOptions } from '../../ui/transfer-fields.tsx';
import {
  type Draft,
  effectiveIfExists,
  effectiveOptionValue,
  type Option,
  unappliedOptions,
  urlsForOption,
} from './draft.ts';

interface OptionsProps {
  id: string;
  /** Hidden options stay in the form. Otherwise a partly typed start time would be lost silently. */
  hidden: boolean;
  draft: Draft;
  list: LinkList;
  isList: boolean;
  /** Recently used folders at the draft's destination. */
  recentFolders: string[];
  onChange(option: Option, value: string): void;
  onChooseFiles(): void;
}

interface FieldBinding {
  name: string;
  value: string;
  hint?: string;
  onChange(event: ChangeEvent<{ value: string }>): void;
}

export function Options({
  id,
  hidden,
  draft,
  list,
  isList,
  recentFolders,
  onChange,
  onChooseFiles,
}: OptionsProps): ReactNode {
  const [picking, setPicking] = useState(false);
  const defaultLocation = useDefaultLocation();
  const ifExistsOptions = useIfExistsOptions(draft.destination);
  const startAt = useRef<HTMLInputElement>(null);
  const connection = useConnections().find(({ name }) => name === draft.destination);

  function bind(name: Option): FieldBinding {
    const [value, links] = [effectiveOptionValue(draft, name, list), urlsForOption(draft, name, list)];
    const appliesToSomeLinks = value !== '' && links.length < list.requests.length;
    return {
      name,
      value,
      ...(appliesToSomeLinks && {
        hint: `Only for ${links.length === 1 ? links[0] : `${links.length} of these links`}.`,
      }),
      onChange: ({ target }) => onChange(name, target.value),
    };
  }

  function clearStart(): void {
    // A partly typed time already has an empty value, so React would detect no change. Clear the element directly.
    if (startAt.current) startAt.current.value = '';
    onChange('startAt', '');
  }

  const isOffered = (option: Option): boolean => !isList || effectiveOptionValue(draft, option, list) !== '';
  // A business key prevents a second delivery to a partner, so it is of no use for the user's own storage.
  const isPartner = connection?.type !== 'folder' && !nextcloudFolderUrl(connection);
  const browseButton = (
    <Button icon={FolderOpen} onClick={() => setPicking(true)}>
      Browse
    </Button>
  );

  return (
    <div id={id} hidden={hidden} className="stack paste-options">
      <div className="columns">
        <TextField
          label="Folder"
          placeholder={formatLocation(connection?.name)}
          beside={browseButton}
          {...bind('folder')}
        />
        {isOffered('name') && (
          <TextField label="File name" placeholder="The name that the site gives" {...bind('name')} />
        )}
        <DateTimeField
          ref={startAt}
          label="Start at"
          hint={
            draft.startAt && list.requests.length === 1
              ? 'For a folder or a podcast, choose its files now with the button below.'
              : ''
          }
          beside={<IconButton icon={X} label="Clear the time" onClick={clearStart} />}
          {...bind('startAt')}
        />
      </div>
      {recentFolders.length > 0 && (
        <div className="cluster recent-folders">
          <span className="quiet">Recent folders</span>
          {recentFolders.map((folder) => (
            <Button key={folder} aria-pressed={folder === draft.folder} onClick={() => onChange('folder', folder)}>
              {folder}
            </Button>
          ))}
        </div>
      )}
      <div className="columns">
        <TextArea
          label="Checksum"
          rows={2}
          hint="An MD5, SHA-1, SHA-256 or SHA-512 hash, or the link to a SHA256SUMS file."
          {...bind('checksum')}
        />
        <TextArea
          label="Headers"
          rows={2}
          hint="One “Name: value” on each line. Headers are sent only to the link’s own site."
          {...bind('headers')}
        />
      </div>
      <div className="columns">
        <SelectField
          label="If the file already exists"
          options={ifExistsOptions}
          {...bind('ifExists')}
          value={effectiveIfExists(draft, defaultLocation)}
        />
        {connection && (isPartner ? isOffered('businessKey') : effectiveOptionValue(draft, 'businessKey', list)) && (
          <TextField
            label="Business key"
            hint="For example an invoice number. Towline delivers only one file for each key."
            {...bind('businessKey')}
          />
        )}
      </div>
      {list.requests.length === 1 && (
        <div>
          <Button icon={ListTree} onClick={onChooseFiles}>
            Choose from the files that this page links to
          </Button>
        </div>
      )}
      {picking && (
        <FolderPicker
          connection={connection}
          onPick={(folder) => onChange('folder', folder)}
          onClose={() => setPicking(false)}
        />
      )}
    </div>
  );
}

/**
 * Warns that an option will not be applied to the current links. A link that the user only corrected can be mistaken
 * for a new link.
 */
export function UnappliedOptionsNotice({
  draft,
  list,
  onUse,
}: Pick<OptionsProps, 'draft' | 'list'> & { onUse(): void }): ReactNode {
  const names = unappliedOptions(draft, list).map((option) => option.replace('businessKey', 'business key'));
  if (names.length === 0) return null;
  const isSingleLink = list.requests.length === 1;
  return (
    <Notice tone="idle">
      <div className="cluster spread">
        {isSingleLink
          ? 'You entered these options for another link, so they are not used'
          : 'These options apply to only some of the links'}
        : {names.join(', ')}.<Button onClick={onUse}>{isSingleLink ? 'Use for this link' : 'Use for all'}</Button>
      </div>
    </Notice>
  );
}
