import { expect, test } from 'vitest';
import { isTotalLine, parseListLine, parseMlsdLine, possibleNames } from './ftp-listing.ts';

function summary(read, line) {
  const listed = read(Buffer.from(line).toString('latin1'));
  if (!listed?.kind) return listed;
  return `${listed.kind} ${listed.size} ${Buffer.from(possibleNames(listed).join('|'), 'latin1')}`;
}

test.for([
  ['-rw-r--r--    1 0        0              12 Feb 03  2020 voilà.csv', 'file 12 voilà.csv'],
  ['drwxr-xr-x   2 Domain Users staff 4096 Dec 31 16:45 in box', 'folder 4096 in box'],
  ['-rw-r--r-- 1 Ann Lee Domain Users 7 Dec 31 16:45 a', 'file 7 a'],
  ['-rw-r--r-- 1 ftp 12 2048 Mar 03 10:00 a', 'file 2048 a'],
  ['-rw-r--r-- 1 ftp 2048 Mar 03 10:00 no group', 'file 2048 no group'],
  ['drwxr-xr-x folder 0 Mar 03 10:00 no owner', 'folder 0 no owner'],
  ['-rw-r--r--@ 1 ann staff 5 Mar  3 10:00 a', 'file 5 a'],
  ['-rw-r--r--+12 ann staff 5 Mar  3 10:00 a', 'file 5 a'],
  ['-rwsr-Sr-t. 1 ann staff 5 Mar  3 10:00 a ', 'file 5 a '],
  ['-rw-r--r-- 1 ann staff 5 Mar 03 2019  a', 'file 5  a|a'],
  ['-rw-r--r-- 1 ann staff12345678 Mar 03 2019 a', 'file null a'],
  ['-rw-r--r-- 1 ann staff 4.1K Mar 03 2019 a', 'file null a'],
  ['-rw-r--r-- 1 ann ann 3 déc.  1 16:45 Mär 1 2020 a', 'file 3 Mär 1 2020 a'],
  ['-rw-r--r-- 1 ann ann 3  1. Mär 2020 a', 'file 3 a'],
  ['-rw-r--r-- 1 ann ann 3 12月 31日 16:45 a', 'file 3 a'],
  ['-rw-r--r-- 1 ann ann 3 Mar  3 10:00:59 2020 a', 'file 3 a'],
  ['-rw-r--r-- 1 ann ann 3 2026-03-03 10:00 2026 a', 'file 3 2026 a'],
  ['-rw-r--r-- 1 ann ann 3 2026-03-03 10:00:00.000000000 +0100 a', 'file 3 a'],
  ['lrwxrwxrwx 1 0 0 5 Dec 31 16:45 latest -> ../a.csv', 'link 5 latest'],
  ['lrwxrwxrwx 1 0 0 5 Dec 31 16:45 a -> b -> c', 'link 5 a -> b|a'],
  ['crw-rw-rw- 1 0 0 1,   3 Dec 31 16:45 null', 'other 3 null'],
  ['d [RWCEAFMS] admin   512 Jan 16 18:53 login', 'folder 512 login'],
  ['- [R----F--] ann  214059 Oct 20 15:27 a.exe', 'file 214059 a.exe'],
  ['+i1.2,m1772532000,r,s280,\t a.html', 'file 280  a.html'],
  ['+i1.3,m1772532000,/,\tdocs', 'folder null docs'],
  ['12-31-26  04:45PM                 1024 Report 1.csv', 'file 1024 Report 1.csv'],
  ['12-31-2026  16:45       <DIR>          out', 'folder null out'],
  ['2026/12/31  04:45 PM    1,024 a', 'file 1024 a'],
  ['drwxr-xr-x 2 0 0 4096 Dec 31 2020  ..', null],
  ['-rw-r--r-- 1 0 0 12 Feb 03  2020 a\r', 'unreadable'],
  ['-rw-r--r-- 1', 'unreadable'],
  ['-????????? ? ? ? ?            ? a', 'unreadable'],
  ['REPORT.CSV;1  3/4  31-DEC-2026 16:45', 'unreadable'],
])('the LIST parser handles: %s', ([line, expected]) => {
  expect(summary(parseListLine, line)).toBe(expected);
});

test.for([
  ['Type=File;Size=12;Modify=20200203040506.123; a; b=c.csv', 'file 12 a; b=c.csv'],
  ['UNIX.groupname=domain users;type=file;size=3;  a b', 'file 3  a b'],
  ['type=file;size=3 a b', 'file 3 a b'],
  ['type=cdir;modify=20200203040506; /in', null],
  ['type=OS.unix=slink:/a b;size=2; latest', 'link 2 latest'],
  ['type=OS.unix=chr-1/3; null', 'other null null'],
  ['type=file; no size', 'file null no size'],
  [' no facts', 'unknown null no facts'],
  ['type=file;size=3;', 'unreadable'],
  ['Permission denied', 'unreadable'],
])('the MLSD parser handles: %s', ([line, expected]) => {
  expect(summary(parseMlsdLine, line)).toBe(expected);
});

test('only a word followed by a number is recognized as a total line', () => {
  expect(['total 8', 'insgesamt 4,0K', '-rw-r--r-- 1', 'a.csv 12'].filter(isTotalLine)).toEqual([
    'total 8',
    'insgesamt 4,0K',
  ]);
});
