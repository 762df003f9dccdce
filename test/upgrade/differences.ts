import { withItems } from './answers.ts';
import { rawApi } from './raw-api.ts';

const isObject = (value) => typeof value === 'object' && value !== null;

/**
 * Returns every field of `before` that is missing or different in `after`. An object may gain fields, but an array may
 * not gain items.
 */
function differences(before, after, path = []) {
  const isComparable = isObject(before) && isObject(after) && before.length === after.length;
  if (!isComparable) return before === after ? [] : [{ path: path.join(' '), before, after }];
  return Object.entries(before).flatMap(([key, value]) =>
    differences(value, after[key], [...path, (Array.isArray(before) && value?.name) || key]),
  );
}

const explains = ({ path, ...values }, found) =>
  path.test(found.path) && Object.entries(values).every(([key, value]) => found[key] === value);

/** Repeats the recorded requests of these accounts. Each rule in `intended` describes differences that must occur. */
export async function compareAnswers(fixture, server, accounts, intended) {
  const found = [];
  for (const account of accounts) {
    const api = rawApi(server, fixture.tokens[account]);
    for (const [path, before] of Object.entries(withItems(fixture[account])))
      for (const difference of differences(before, await api.get(path), before.name ? [path, before.name] : [path]))
        found.push({ account, ...difference });
  }
  return {
    unintended: found.filter((difference) => !intended.some((rule) => explains(rule, difference))),
    unusedRules: intended.filter((rule) => !found.some((difference) => explains(rule, difference))),
  };
}
