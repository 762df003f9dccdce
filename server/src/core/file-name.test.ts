import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitForDisk, numbered } from './file-name.ts';

test.for([
  ['report.pdf', 'report (2).pdf'],
  ['src.tar.zst', 'src (2).tar.zst'],
  ['README', 'README (2)'],
  ['.profile', '.profile (2)'],
  ['v1.2 final', 'v1.2 final (2)'],
])('%s is numbered as %s', ([name, expected]) => {
  expect(numbered(name, 2)).toBe(expected);
});

test('any text becomes a name that every disk takes, numbered or not', () => {
  const text = fc
    .array(
      fc.oneof(
        fc.string({ unit: 'binary', maxLength: 40, size: 'max' }),
        fc.constantFrom('.', ' ', '..', '/', 'nul', '.tar.gz'),
      ),
    )
    .map((parts) => parts.join(''));
  const property = fc.property(text, fc.nat(5000), (given, number) => {
    const fitted = fitForDisk(given);
    for (const name of fitted ? [fitted, numbered(fitted, number)] : []) {
      expect(Buffer.byteLength(name)).toBeLessThanOrEqual(255);
      expect(name).not.toMatch(/[<>:"/\\|?*\p{Cc}\p{Cs}]|[. ]$|^nul(\.|$)/iu);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('a million accents on one letter are cut before they are sorted', () => {
  expect(fitForDisk(`x${'\u0301\u0316'.repeat(500_000)}.txt`)).toBe(
    `x${'\u0316'.repeat(15)}${'\u0301'.repeat(15)}.txt`,
  );
});
