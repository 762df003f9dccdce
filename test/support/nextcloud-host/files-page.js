// Stands in for Nextcloud's Files page. It builds the New menu from the registry of the real @nextcloud/files, and
// lists the files that apps announce on the event bus.
import { subscribe } from '@nextcloud/event-bus';
import { Folder, getNewFileMenuEntries, Permission } from '@nextcloud/files';

const query = new URLSearchParams(location.search);
const owner = document.head.dataset.user;
const root = `/files/${query.get('share') ?? owner}`;
const source = `${location.origin}/remote.php/dav${root}${query.get('dir') ?? '/'}`;
const folder = new Folder({ id: 1, owner, root, source, permissions: Permission.ALL });

function append(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const main = document.querySelector('main');
const newButton = append(main, 'button', { textContent: 'New' });
const menu = append(main, 'div', { id: 'menu' });
const list = append(main, 'ul', { ariaLabel: 'Files' });

newButton.onclick = () => {
  menu.replaceChildren();
  append(menu, 'button', { textContent: 'New folder' });
  for (const entry of getNewFileMenuEntries(folder))
    append(menu, 'button', { textContent: entry.displayName, onclick: () => entry.handler(folder, []) });
};

const rows = new Map();
subscribe('files:node:created', (node) => {
  if (node.fileid && node.dirname === folder.path && !rows.has(node.source))
    rows.set(node.source, append(list, 'li', { textContent: `${node.type} ${node.basename}` }));
});

// Nextcloud 31 and later have shortcuts that are single keys.
window.addEventListener('keydown', ({ key }) => document.body.setAttribute('data-shortcut', key));
