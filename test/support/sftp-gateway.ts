// An in-memory SFTP server that imitates gateways and mailboxes, whose behaviour no available server has.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import ssh2 from 'ssh2';
import { toWire, WireReader } from '../../server/src/storage/sftp/ssh-wire.ts';
import { onEnd } from './scope.ts';
import { makeSshKey } from './sshd.ts';

const VERBS = {
  1: 'init',
  3: 'open',
  4: 'close',
  5: 'read',
  6: 'write',
  11: 'opendir',
  12: 'readdir',
  13: 'remove',
  17: 'stat',
  18: 'rename',
  200: 'hash',
};
const status = (code) => [101, toWire(code, '', '')];
const [OK, END, ABSENT, FAILURE, UNSUPPORTED] = [0, 1, 2, 4, 8].map(status);

/**
 * Starts a gateway with a single folder. The options are:
 * - `lists` allows listing the folder.
 * - `seeks` respects write offsets. Without it, every write appends.
 * - `logins` are the authentication methods, all of which are required in this order.
 * - `before(verb, gateway)` runs before each request, and may return a status to answer with.
 * - `swaps` handles a session's first two writes in reverse order if they arrive together.
 * - `collects` removes each written file when it is closed.
 */
export async function startGateway({
  logins = ['password'],
  readOnce,
  collects,
  hashes,
  swaps,
  seeks,
  lists,
  before,
} = {}) {
  const [hostKey, clientKey] = await Promise.all([makeSshKey(), makeSshKey()]);
  const gateway = { held: new Map(), collected: [], handles: new Map(), requests: [] };
  const { held, handles } = gateway;
  const nameIn = (fields) => fields.string().toString();
  const attributesOf = (bytes) => toWire(13, BigInt(bytes.length), 0o100644, 1e9, 1e9);
  const answers = {
    stat(fields, name = nameIn(fields)) {
      if (name === '.') return [105, toWire(4, 0o40755)];
      return held.has(name) ? [105, attributesOf(held.get(name))] : ABSENT;
    },
    open(fields, name = nameIn(fields), flags = fields.uint32()) {
      if (flags & 0x20 && held.has(name)) return FAILURE;
      if (flags & 2) held.set(name, Buffer.alloc(0));
      if (!held.has(name)) return ABSENT;
      const handle = String(gateway.requests.length);
      handles.set(handle, { name, writes: flags & 2, bytes: held.get(name) });
      if (readOnce && !(flags & 2)) held.delete(name);
      return [102, toWire(handle)];
    },
    read(fields, { bytes } = handles.get(nameIn(fields)), at = fields.uint64()) {
      return at < bytes.length ? [103, toWire(bytes.subarray(at, at + fields.uint32()))] : END;
    },
    write(fields, { name } = handles.get(nameIn(fields)), offset = fields.uint64(), block = fields.string()) {
      if (!held.has(name)) return OK;
      const at = seeks ? offset : held.get(name).length;
      held.set(name, Buffer.concat([held.get(name)], Math.max(held.get(name).length, at + block.length)));
      block.copy(held.get(name), at);
      return OK;
    },
    close(fields, handle = nameIn(fields), { name, writes } = handles.get(handle)) {
      handles.delete(handle);
      if (collects && writes && held.has(name)) gateway.collected.push([name, held.get(name)]) && held.delete(name);
      return OK;
    },
    opendir(_fields, handle = String(gateway.requests.length)) {
      return lists ? handles.set(handle, { unlisted: [...held] }) && [102, toWire(handle)] : UNSUPPORTED;
    },
    readdir(fields, [name, bytes] = handles.get(nameIn(fields)).unlisted.pop() ?? []) {
      return name ? [104, Buffer.concat([toWire(1, name, ''), attributesOf(bytes)])] : END;
    },
    remove: (fields) => (held.delete(nameIn(fields)) ? OK : ABSENT),
    rename(fields, from = nameIn(fields)) {
      return held.has(from) && held.set(nameIn(fields), held.get(from)).delete(from) ? OK : ABSENT;
    },
    hash(fields, _extension = nameIn(fields), bytes = held.get(nameIn(fields))) {
      return [201, Buffer.concat([toWire('check-file', 'md5'), createHash('md5').update(bytes).digest()])];
    },
  };

  function serve(stream) {
    const send = (type, ...parts) => stream.write(toWire(Buffer.concat([Buffer.of(type), ...parts])));
    function answer(packet) {
      const [verb, fields] = [VERBS[packet[0]], new WireReader(packet.subarray(1))];
      if (verb === 'init') return send(2, hashes ? toWire(3, 'check-file', '1') : toWire(3));
      gateway.requests.push(verb);
      const [id, code] = [fields.uint32(), before?.(verb, gateway)];
      const [type, body] = code ? status(code) : (answers[verb]?.(fields) ?? UNSUPPORTED);
      return send(type, toWire(id), body);
    }
    let [bytes, writes, late] = [Buffer.alloc(0), 0, []];
    stream.on('error', () => {});
    stream.on('data', (chunk) => {
      for (bytes = Buffer.concat([bytes, chunk]); bytes.length > 4 && bytes.length >= 4 + bytes.readUInt32BE(); ) {
        const packet = new WireReader(bytes).string();
        bytes = bytes.subarray(4 + packet.length);
        if (swaps && VERBS[packet[0]] === 'write' && writes++ === 0) {
          late.push(packet);
          setTimeout(() => late.splice(0).map(answer), 200);
        } else for (const next of [packet, ...late.splice(0)]) answer(next);
      }
    });
  }

  const server = new ssh2.Server({ hostKeys: [hostKey.text] }, (client) => {
    const needed = [...logins];
    client.setNoDelay(true);
    client.on('error', () => {});
    client.on('session', (accept) => accept().on('subsystem', (start) => serve(start())));
    client.on('authentication', (login) => {
      const pass = () => (needed.shift() && needed.length > 0 ? login.reject([needed[0]], true) : login.accept());
      if (login.method !== needed[0]) login.reject([needed[0]]);
      else if (login.method === 'keyboard-interactive') login.prompt('Password:', pass);
      else if (login.method === 'publickey' && !login.signature) login.accept();
      else pass();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onEnd(() => server.close());
  const login = { username: 'ann', password: 'sésame', privateKey: clientKey.text, hostKey: hostKey.fingerprint };
  return Object.assign(gateway, {
    port: server.address().port,
    settings: (port) => ({ type: 'sftp', host: '127.0.0.1', port, ...login }),
    files: () => [...held.keys()],
  });
}
