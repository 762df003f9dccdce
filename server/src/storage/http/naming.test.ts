import { expect, test } from 'vitest';
import { readDisposition } from './naming.ts';

test.for([
  ['attachment; filename=a.txt', 'a.txt'],
  ['ATTACHMENT;FileName = "a.txt" ;', 'a.txt'],
  ['filename=a.txt', 'a.txt'],
  ['attachment filename=a.txt', 'a.txt'],
  ['attachment, filename=a.txt', 'a.txt'],
  ['form-data; name="filename=no"; filename="a.txt"; size=3', 'a.txt'],
  ['attachment; filename=a, b and c.txt', 'a, b and c.txt'],
  ['attachment; filename="a; b=c.txt"', 'a; b=c.txt'],
  ['attachment; filename="say \\"hi\\".txt"', 'say "hi".txt'],
  ['attachment; filename="say "hi".txt"', 'say "hi".txt'],
  ['attachment; filename="unclosed.txt', 'unclosed.txt'],
  ["attachment; filename='a.txt'", 'a.txt'],
  ['attachment; filename="caf%C3%A9 50%.txt"', 'café 50%.txt'],
  ['attachment; filename="caf\xe9.txt"', 'café.txt'],
  ['attachment; filename="caf\xc3\xa9.txt"', 'café.txt'],
  ['attachment; filename=voil\xc3\xa0', 'voilà'],
  ["attachment; filename*=utf-8'fr'caf%c3%a9.txt; filename=cafe.txt", 'café.txt'],
  ['attachment; filename*="UTF-8\'\'caf%C3%A9.txt"', 'café.txt'],
  ["attachment; filename*=ISO-8859-1''caf%E9.txt", 'café.txt'],
  ["attachment; filename*=Shift_JIS''%93%FA%96%7B.txt", '日本.txt'],
  ["attachment; filename*=UTF-8''%E9.txt; filename=fallback.txt", 'fallback.txt'],
  ["attachment; filename*=UTF-8''100%2541.txt", '100%41.txt'],
  ['attachment; filename*0*=UTF-8\'\'caf%C3; filename*1*=%A9; filename*2=" 1%.txt"', 'café 1%.txt'],
  ['attachment; filename="=?UTF-8?B?Y2Fmw6k=?= =?iso-8859-1?Q?_cr=E8me.txt?="', 'café crème.txt'],
  ['attachment; filename=""', ''],
  ['inline', ''],
])('the file name is extracted from: %s', ([header, name]) => {
  expect(readDisposition(header).name).toBe(name);
});
