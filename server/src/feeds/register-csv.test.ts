import { expect, test } from 'vitest';
import { readRegister } from './register-csv.ts';

const connections = [
  { name: 'bank', type: 'sftp', root: '/srv' },
  { name: 'share', type: 'folder', root: '/mnt/share/' },
];
const readAll = (text) =>
  readRegister(text, { existing: [], connections, timezone: 'UTC', owner: 'me', now: 0, check() {} });
const read = async (text) => (await readAll(text)).list;
const readFeedWithDueBy = async (due, days = '') =>
  (await read(`feed,pattern,due_by,business_days_only\na,*,${due},${days}`))[0];

test.for([
  ['6:05', { cron: '5 6 * * *', timezone: 'UTC' }],
  ['06:05:00', { cron: '5 6 * * *' }],
  ['12:05:00\u202fAM', { cron: '5 0 * * *' }],
  ['6pm America/New_York', { cron: '0 18 * * *', timezone: 'America/New_York' }],
  ['6.30 Uhr', { cron: '30 6 * * *' }],
  ['Every 4 hours', { every: '4h' }],
  ['cron 0 6 * * MON UTC', { cron: '0 6 * * MON' }],
])('%s is accepted as a due time', async ([cell, timing]) => {
  expect(await readFeedWithDueBy(cell)).toMatchObject(timing);
});

test.for(['0.25', '600', '25:00', '6:00 EST', ''])('"%s" is rejected as a due time', async (cell) => {
  await expect(readFeedWithDueBy(cell)).rejects.toThrow(/Row 2: .* is not a valid due time/);
});

test('a sheet with a title row, semicolons, extra columns and a localized word for yes is imported', async () => {
  const sheet =
    'sep=;\r\nOur feeds;;\r\n\r\nNotes;Due by; FEED ;Pattern;Folder;Business days only\r\n"two\nlines";06:00;Umsätze;U*.csv;bank:/out;WAHR\r\n;;;;;\r\n';
  expect(await read(sheet)).toMatchObject([
    { name: 'Umsätze', connection: 'bank', folder: 'out', businessDaysOnly: true },
  ]);
});

test.for([
  ['feed,pattern\na,*', 'No header row'],
  ['feed,pattern,due_by\na,*,06:00\na,*,07:00', 'Row 3: "a" also appears in an earlier row'],
  ['feed,pattern,due_by,contact\na,*,06:00,Doe, Jane', 'Row 2: The row has more cells'],
  ['feed,pattern,due_by,folder\na,*,06:00,bnak:out', 'no connection named "bnak"'],
  ['feed,pattern,due_by,business_days_only\na,*,06:00,maybe', 'Write yes or no'],
  ['feed,pattern,due_by,folder\na,*,06:00,/srv/in', '"/srv/in" is an absolute path'],
  ['feed,pattern,due_by,folder\na,*,06:00,/mnt/shared', 'is an absolute path'],
  ['feed,pattern,due_by,grace\na,*,06:00,30', 'Add a unit'],
  ['feed,pattern,due_by,Owner,owner\na,*,06:00,x,y', 'the column owner twice'],
  ['feed,pattern,due_by,timezone\na,*,06:00 UTC,Asia/Tokyo', 'due_by is in UTC, but timezone is Asia/Tokyo'],
  ['feed,pattern,due_by\na,S_{date:}.csv,06:00', 'has an unknown date format'],
  ['feed,pattern,due_by\nUms\ufffdtze,*,06:00', 'CSV UTF-8'],
])('the sheet %j is rejected', async ([sheet, reason]) => {
  await expect(read(sheet)).rejects.toThrow(reason);
});

test('the import reads owner, grace and time zone, maps a server path to its connection, and reports ignored columns', async () => {
  const header = 'Feed,Folder,Pattern,Due by,Owner,Grace,Time zone,Notes,Empty';
  const rows = ['a,/mnt/share/in,*,06:00,Finance,0:30,Asia/Tokyo,call first,', 'b,{date:YYYY},*,every 4h,,2 hours,,,'];
  expect(await readAll([header, ...rows].join('\n'))).toMatchObject({
    list: [
      { connection: 'share', folder: 'in', owner: 'Finance', grace: '30m', timezone: 'Asia/Tokyo' },
      { connection: null, folder: '{date:YYYY}', owner: 'me', grace: '2h', timezone: 'UTC' },
    ],
    ignoredColumns: ['Notes'],
  });
});

test.for(['\n', '\r\n', '\r'])('with the line end %j, a stray quote does not swallow the rows below', async (end) => {
  const rows = ['feed,pattern,due_by,contact', 'a,*,06:00,"Doe', 'b,*,06:00,"Roe, ""Jo"" R"', ''];
  expect(await read(rows.join(end))).toMatchObject([{ contact: '"Doe' }, { contact: 'Roe, "Jo" R' }]);
});

test('a sheet with 400,000 empty columns and 400,000 empty rows is read without timing out', async () => {
  const sheet = `feed,pattern,due_by${','.repeat(400_000)}\na,*,06:00${'\n'.repeat(400_000)}`;
  expect(await read(sheet)).toMatchObject([{ name: 'a' }]);
});
