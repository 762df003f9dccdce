// What an account's API says about everything that it has, by path.
import { deepStrictEqual } from 'node:assert';

/** The lists whose items can also be read one by one, each with what an item has below it. */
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

/** An item's own answer is the same as in its list, so it is not stored twice. This adds it again. */
export function withItems(answers) {
  const items = Object.keys(LISTS).flatMap((list) => answers[list].items.map((item) => [itemPath(list, item), item]));
  return { ...answers, ...Object.fromEntries(items) };
}

/** `extraPaths` are for what only some releases have. */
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
  // Its items are those of the list again.
  answers['/transfers/overview'] = { counts: (await api.get('/transfers/overview')).counts };
  const status = `/status?days=3&today=${new Date().toISOString().slice(0, 10)}`;
  for (const path of [...OTHERS, ...QUERIES, status, ...extraPaths]) await record(path);
  if (answers['/session'].user.admin) for (const path of FOR_ADMINS) await record(path);
  return answers;
}
