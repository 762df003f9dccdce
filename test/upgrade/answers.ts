// Records the API's replies about everything that an account owns, keyed by request path.
import { deepStrictEqual } from 'node:assert';

/** The lists whose items can also be read individually. Each value names an item's subresource, if it has one. */
const LISTS = {
  '/transfers?limit=200': 'history',
  '/connections': null,
  '/channels': null,
  '/feeds': 'arrivals',
  '/schedules': 'runs',
};
const OTHERS = ['/session', '/account/tokens', '/account/sessions', '/alerts', '/files/space'];
const QUERIES = ['/transfers?status=cancelled&limit=1', '/transfers?search=bericht'];
const FOR_ADMINS = ['/users', '/settings'];

const itemPath = (list, { id }) => `${list.split('?')[0]}/${id}`;

/**
 * Adds the reply for each item. That reply equals the item's entry in its list, so the fixture does not store it
 * separately.
 */
export function withItems(answers) {
  const items = Object.keys(LISTS).flatMap((list) => answers[list].items.map((item) => [itemPath(list, item), item]));
  return { ...answers, ...Object.fromEntries(items) };
}

/** `extraPaths` are endpoints that only some releases have. */
export async function recordAnswers(api, extraPaths = []) {
  const answers = {};
  async function record(path) {
    answers[path] = await api.get(path);
    return answers[path];
  }
  async function recordFolder(path) {
    for (const { kind, name } of (await record(`/files?path=${encodeURIComponent(path)}`)).items)
      if (kind === 'folder') await recordFolder(path ? `${path}/${name}` : name);
  }

  for (const [list, below] of Object.entries(LISTS)) {
    for (const item of (await record(list)).items) {
      deepStrictEqual(await api.get(itemPath(list, item)), item);
      if (below) await record(`${itemPath(list, item)}/${below}`);
    }
  }
  await recordFolder('');
  // Record only the counts, because the overview's items repeat those of the list.
  answers['/transfers/overview'] = { counts: (await api.get('/transfers/overview')).counts };
  const status = `/status?days=3&today=${new Date().toISOString().slice(0, 10)}`;
  for (const path of [...OTHERS, ...QUERIES, status, ...extraPaths]) await record(path);
  if (answers['/session'].user.admin) for (const path of FOR_ADMINS) await record(path);
  return answers;
}
