import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, MiB, noise } from '../../support/bytes.ts';
import { sample } from '../../support/matrix.ts';
import { ANOTHER, INVOICE, withPartner } from '../../support/partner-setup.ts';
import { startGateway } from '../../support/sftp-gateway.ts';

const BODY = noise(MiB);
const withGateway = (quirks, options) => withPartner(() => startGateway(quirks), options);
const fetchFile = async (ann) => ann.ended((await ann.call('send', { body: { from: 'partner', path: 'a.csv' } })).id);
const hashesOf = (files) => [...files].map(([name, bytes]) => [name, hashOf(bytes)]);

const refusing = (refused, status) => (verb) => verb === refused && status;
const direct = { direct: true };

function damage(verb, { held }) {
  if (verb === 'close') for (const bytes of held.values()) bytes[0] ^= 1;
}

test.for(
  sample(
    [
      ['appends', {}, 'done'],
      ['reports a hash', { hashes: true }, 'done'],
      ['advertises hashing but refuses it', { hashes: true, before: (verb) => verb === 'hash' && 8 }, 'done'],
      ['corrupts the file and reports a hash', { hashes: true, before: damage }, 'failed remote_error'],
      ['appends out of order', { swaps: true }, 'done'],
      ['answers out of order, and refuses reads', { swaps: true, seeks: true, before: refusing('read', 3) }, 'done'],
      ['answers out of order and serves each file once', { swaps: true, seeks: true, readOnce: true }, 'done'],
      ['runs out of space', { before: (verb) => verb === 'write' && 4 }, 'failed remote_error'],
    ],
    4,
  ),
)('a gateway that %s ends up with the correct file or none, and with no open handle', async ([, quirks, end]) => {
  const { partner, deliver } = await withGateway(quirks, { body: BODY });
  expect(endOf(await deliver('a.csv'))).toBe(end);
  await expect
    .poll(() => [hashesOf(partner.held), partner.handles.size])
    .toEqual([end === 'done' ? [['a.csv', hashOf(BODY)]] : [], 0]);
});

test.for(
  sample(
    [
      ['refuses reads', { before: refusing('read', 3) }, 'done'],
      ['collects', { collects: true }, 'done'],
      ['serves each file once', { seeks: true, readOnce: true }, 'done'],
      ['refuses deletes but supports offsets', { seeks: true, before: refusing('remove', 3) }, 'done'],
      ['refuses deletes', { before: refusing('remove', 3) }, 'failed outcome_unknown'],
      [
        'collects closed files and hides open files',
        { collects: true, before: refusing('remove', 2) },
        'failed outcome_unknown',
      ],
    ],
    2,
  ),
)(
  'a direct delivery to a gateway that answers out of order and %s is done only if the file is correct',
  async ([, quirks, end]) => {
    const { partner, deliver } = await withGateway({ swaps: true, ...quirks }, { body: BODY, connection: direct });
    const received = () =>
      hashesOf([...partner.held, ...partner.collected]).filter(([, hash]) => end === 'done' || hash === hashOf(BODY));
    expect(endOf(await deliver('a.csv'))).toBe(end);
    if (end !== 'done') expect(endOf(await deliver('b.csv'))).toBe('done');
    expect(received()).toEqual([[end === 'done' ? 'a.csv' : 'b.csv', hashOf(BODY)]]);
  },
);

test.for(
  sample(
    [
      ['always fails to rename', { before: refusing('rename', 4) }, {}, false, 'need permission to rename', 0],
      ['always fails to close', { before: refusing('close', 4) }, {}, null, 'status 4', 0],
      ['collects', { collects: true }, {}, true, 'write, rename, delete', 0],
      [
        'collects and refuses deletes',
        { collects: true, before: refusing('remove', 3) },
        direct,
        null,
        'not be fully tested',
        0,
      ],
      [
        'collects closed files and cannot delete open files',
        { collects: true, before: (verb, { handles }) => verb === 'remove' && handles.size > 0 && 4 },
        direct,
        true,
        'the partner has collected it',
        1,
      ],
    ],
    2,
  ),
)(
  'testing a gateway that %s reports the result and any file left behind',
  async ([, quirks, connection, ok, words, left]) => {
    const { partner, ann, id } = await withGateway(quirks, { connection });
    expect(await ann.call('testConnection', { id, body: {} })).toMatchObject({
      ok,
      message: expect.stringContaining(words),
    });
    expect([...partner.held, ...partner.collected]).toHaveLength(left);
  },
);

test.for(['fail', 'keep_both'])(
  'a failure to open an unused name is not reported as name_taken (ifExists: %s)',
  async (ifExists) => {
    const { deliver } = await withGateway({ before: refusing('open', 4) }, { connection: direct });
    expect((await deliver('a.csv', { ifExists })).error).toMatchObject({ code: 'remote_error', permanent: false });
  },
);

test('a replacement whose writes are refused reports that the old file is gone', async () => {
  const { partner, deliver } = await withGateway({ before: refusing('write', 3) }, { connection: direct });
  partner.held.set('a.csv', ANOTHER);
  expect((await deliver('a.csv', { ifExists: 'replace' })).error.message).toContain('it has been lost');
});

test.for(
  sample(
    [
      [['publickey', 'password'], {}, 'The login works'],
      [['password', 'publickey'], {}, 'The login works'],
      [['publickey', 'keyboard-interactive'], {}, 'The login works'],
      [['publickey', 'password'], { password: undefined }, 'also requires a password'],
      [['password', 'publickey'], { privateKey: undefined }, 'also requires a key'],
      [['publickey'], { privateKey: undefined }, 'The server requires a key.'],
    ],
    3,
  ),
)(
  'the connection test reports the login result for a server that requires %j, with the changes %j',
  async ([logins, connection, message]) => {
    const { ann, id } = await withGateway({ logins }, { connection });
    expect((await ann.call('testConnection', { id, body: {} })).message).toContain(message);
  },
);

test('a mailbox that deletes files when they are opened still serves them completely', async () => {
  const { partner, ann } = await withGateway({ readOnce: true });
  partner.held.set('a.csv', BODY);
  expect([(await fetchFile(ann)).sha256, partner.files()]).toEqual([hashOf(BODY), []]);
});

test('a file fetched from a mailbox is saved even if a new file takes its name during the read', async () => {
  const before = (verb, { held }) => void (verb === 'read' && held.set('a.csv', INVOICE));
  const { partner, ann } = await withGateway({ readOnce: true, before });
  partner.held.set('a.csv', BODY);
  expect([(await fetchFile(ann)).sha256, partner.files()]).toEqual([hashOf(BODY), ['a.csv']]);
});

test('a file that is deleted once read is saved even if the network is down for the final check', async () => {
  let isRead = false;
  const before = (verb, { requests, held }) => {
    if (isRead || verb !== 'stat' || !requests.includes('read')) return;
    isRead = held.delete('a.csv');
    world.line.isDown = true;
    world.line.dropAll();
    setTimeout(() => Object.assign(world.line, { isDown: false }), 100);
  };
  const world = await withGateway({ before });
  world.partner.held.set('a.csv', BODY);
  expect((await fetchFile(world.ann)).sha256).toBe(hashOf(BODY));
});

test.for([2000, BODY.length])(
  "a mailbox's file of %i bytes is not opened if it would exceed the quota",
  async (size) => {
    const { partner, server, proper } = await withGateway({ readOnce: true });
    const bob = await server.addUser('bob', { quotaBytes: 100 });
    await bob.call('addConnection', { body: proper });
    partner.held.set('a.csv', BODY.subarray(0, size));
    expect([endOf(await fetchFile(bob)), partner.files()]).toEqual(['failed quota_exceeded', ['a.csv']]);
  },
);

test.for([
  ['is interrupted', (_partner, line) => line.fault({ way: 'down', after: MiB / 2 }), undefined],
  ['has grown', () => {}, (verb, { held }) => void (verb === 'open' && held.set('a.csv', Buffer.concat([BODY, BODY])))],
])(
  "a mailbox's file that %s is never saved partially, and the error explains what to do",
  async ([, arrange, before]) => {
    const { partner, ann, line } = await withGateway({ readOnce: true, before });
    partner.held.set('a.csv', BODY);
    arrange(partner, line);
    expect([(await fetchFile(ann)).error.message, ann.files()]).toEqual([
      expect.stringContaining('provide the file again'),
      [],
    ]);
  },
);

test('a file is sent if the mailbox deleted its identical copy when it was opened for comparison', async () => {
  const { partner, deliver } = await withGateway({ readOnce: true });
  partner.held.set('a.csv', INVOICE);
  expect([(await deliver('a.csv')).delivery, partner.files()]).toEqual(['sent', ['a.csv']]);
});

const takenWhileRead = { before: (verb, { held }) => void (verb === 'read' && held.delete('a.csv')) };

test.for([
  ['a different file, which is deleted when it is opened', ANOTHER, { readOnce: true }, 'name_taken'],
  ['a different file, which is deleted while it is read', ANOTHER, takenWhileRead, 'name_taken'],
  ['the same file, which is deleted while it is read', INVOICE, takenWhileRead, 'outcome_unknown'],
])('a delivery that finds %s, sends nothing and reports why', async ([, bytes, quirks, code]) => {
  const { partner, deliver } = await withGateway(quirks);
  partner.held.set('a.csv', bytes);
  expect([(await deliver('a.csv')).error, partner.files()]).toMatchObject([
    { code, message: expect.stringContaining('disappeared while') },
    [],
  ]);
});

test('a partner that collects every closed file receives nothing from the connection test, and each direct delivery once', async () => {
  const { partner, ann, id, deliver } = await withGateway({ collects: true }, { connection: { direct: true } });
  expect((await ann.call('testConnection', { id, body: {} })).rights.write).toBe(true);
  for (const delivery of ['sent', 'sent_before'])
    expect((await deliver('a.csv', { businessKey: '7' })).delivery).toBe(delivery);
  expect(hashesOf(partner.collected)).toEqual([['a.csv', hashOf(INVOICE)]]);
});

test.for([
  ['the reply to its close is lost', (verb, line) => void (verb === 'close' && line.dropAll()), 'outcome_unknown', 1],
  ['its writes are refused', (verb) => verb === 'write' && 3, 'remote_error', 0],
])(
  'a direct delivery to a partner that collects every closed file is not repeated when %s',
  async ([, fault, code, count]) => {
    const quirks = { collects: true, before: (verb) => fault(verb, world.line) };
    const world = await withGateway(quirks, { connection: { direct: true } });
    expect([(await world.deliver('a.csv')).error.code, world.partner.collected.length]).toEqual([code, count]);
  },
);
