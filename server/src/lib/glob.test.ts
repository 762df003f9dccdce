import fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { matcherOf } from './glob.ts';

test.for([
  ['S_*.csv', 'S_.csv', 'S_1.csv.gz'],
  ['a?c', 'abc', 'ac'],
  ['[0-9][0-9]', '07', '7'],
  ['a[!x]', 'ay', 'ax'],
  ['a[[:digit:]]', 'a1', 'a:'],
  ['report[1].csv', 'report[1].csv', 'report[2].csv'],
  ['*.{csv,x{ls,ml}}', 'a.xml', 'a.x'],
  ['a{,.gz}', 'a', 'a.'],
  ['p{1..3}', 'p2', 'p4'],
  ['(a|b)+{c}$', '(a|b)+{c}$', 'ac'],
  ['a\\*', 'a*', 'ab'],
  ['a[', 'a[', 'a'],
])('%s matches %s and not %s', ([glob, yes, no]) => {
  expect([yes, no].map(matcherOf(glob))).toEqual([true, false]);
});

test('the matcher agrees with picomatch on random patterns', () => {
  const simple = fc.string({ unit: fc.constantFrom('a', 'b', '?', '*', '[a-b]', '[b-c]'), minLength: 1, maxLength: 3 });
  const choice = fc.array(simple, { minLength: 2, maxLength: 3 }).map((options) => `{${options}}`);
  const globs = fc.array(fc.oneof(simple, choice), { minLength: 1, maxLength: 3 }).map((parts) => parts.join(''));
  const names = fc.string({ unit: fc.constantFrom('a', 'b', 'c'), minLength: 1, maxLength: 7 });
  fc.assert(
    fc.property(globs, names, (glob, name) => matcherOf(glob)(name) === picomatch(glob)(name)),
    { seed: 11, numRuns: 3000 },
  );
});

test('patterns that cause catastrophic backtracking in a regular expression still finish', () => {
  const any = `{${Array(38).fill('?')}}`;
  expect(matcherOf(`*${any}*${any}*${any}x`)(`${'a'.repeat(200)}.csv`)).toBe(false);
  expect(matcherOf(`${'{a,?}*'.repeat(40)}x`)('a'.repeat(255))).toBe(false);
  expect(matcherOf(`[${'[:a:]'.repeat(50)}`)('a')).toBe(false);
});
