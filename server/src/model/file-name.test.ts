import fc from 'fast-check';
import { expect, test } from 'vitest';
import { numberedName, sanitizeFileName } from './file-name.ts';

test.for([
  ['report.pdf', 'report (2).pdf'],
  ['src.tar.zst', 'src (2).tar.zst'],
  ['README', 'README (2)'],
  ['.profile', '.profile (2)'],
  ['v1.2 final', 'v1.2 final (2)'],
])('%s is numbered as %s', ([name, expected]) => {
  expect(numberedName(name, 2)).toBe(expected);
});

test('any text is sanitized to a name that is valid on every file system, with or without a number', () => {
  const text = fc
    .array(
      fc.oneof(
        fc.string({ unit: 'binary', maxLength: 40, size: 'max' }),
        fc.constantFrom('.', ' ', '..', '/', 'nul', '.tar.gz'),
      ),
    )
    .map((parts) => parts.join(''));
  const property = fc.property(text, fc.nat(5000), (given, number) => {
    const fitted = sanitizeFileName(given);
    for (const name of fitted ? [fitted, numberedName(fitted, number)] : []) {
      expect(Buffer.byteLength(name)).toBeLessThanOrEqual(255);
      expect(name).not.toMatch(/[<>:"/\\|?*\p{Cc}\p{Cs}]|[. ]$|^nul(\.|$)/iu);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('a run of a million combining marks is truncated before it is normalized', () => {
  expect(sanitizeFileName(`x${'\u0301\u0316'.repeat(500_000)}.txt`)).toBe(
    `x${'\u0316'.repeat(15)}${'\u0301'.repeat(15)}.txt`,
  );
});
