import { expect, test } from 'vitest';
import { withoutSignature } from './link-signature.ts';

const queryOf = (query) =>
  withoutSignature(new URL(`https://a.test/f.pdf${query}`)).slice('https://a.test/f.pdf'.length);

test.each(['sku', 'sid', 'st', 'se', 'sv', 'ts', 'policy', 'md5', 'session', 'token', 'sig', 'exp', 'x-amz-meta-id'])(
  'the parameter %s is kept when it appears alone, because it may select a file',
  (name) => expect(queryOf(`?${name}=100`)).toBe(`?${name}=100`),
);

test.each([
  ['', ''],
  ['?X-Amz-Date=1&sku=2&X-Amz-Credential=c&X-Amz-Signature=s', '?sku=2'],
  ['?Policy=p&Signature=s&Key-Pair-Id=k', ''],
  ['?AWSAccessKeyId=k&Expires=1&Signature=s&versionId=7', '?versionId=7'],
  ['?sv=1&sp=r&st=1&se=2&skoid=o&sig=s&sku=2&sid=3', '?sku=2&sid=3'],
  ['?md5=m&expires=1', ''],
  ['?md5=0123456789abcdef&token=0123456789abcdef', '?md5=0123456789abcdef'],
  ['?st=TX&ts=4&token=t&exp=1', '?st=TX&ts=4'],
  ['?utm_source=mail&id=1&PHPSESSID=s', '?id=1'],
])('"%s" without its signature is "%s"', (query, expected) => expect(queryOf(query)).toBe(expected));
