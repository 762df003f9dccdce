// Gets the system programs that one of package.json's scripts lacks from Debian's packages.
// It belongs to the checkout: the installed `towline` program never installs anything.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { fileURLToPath } from 'node:url';
import { findProgram } from './find-program.ts';

interface Program {
  /** Any one of these will do. */
  commands: string[];
  /** For a package that has no command. */
  file?: string;
  debianPackage: string;
  /** The service that the package would enable. */
  service?: string;
}

const redis: Program = {
  commands: ['redis-server', 'valkey-server'],
  debianPackage: 'redis-server',
  service: 'redis-server',
};
const nginx: Program = { commands: ['nginx'], debianPackage: 'nginx', service: 'nginx' };
const postgres: Program = { commands: ['initdb'], debianPackage: 'postgresql', service: 'postgresql' };
const chromium: Program = { commands: ['chromium', 'chromium-browser', 'google-chrome'], debianPackage: 'chromium' };
const headlessChromium: Program = {
  commands: ['chromium-headless-shell', ...chromium.commands],
  debianPackage: 'chromium-headless-shell',
};
const firefox: Program = { commands: ['firefox-esr', 'firefox'], debianPackage: 'firefox-esr' };
const squid: Program = { commands: ['squid'], debianPackage: 'squid', service: 'squid' };
const sshd: Program = { commands: ['sshd'], debianPackage: 'openssh-server', service: 'ssh' };
const plain = (command: string, debianPackage: string = command): Program => ({ commands: [command], debianPackage });

const needs: Record<string, Program[]> = {
  start: process.env.TOWLINE_REDIS_URL ? [] : [redis],
  test: [
    redis,
    postgres,
    nginx,
    { commands: ['apache2'], debianPackage: 'apache2', service: 'apache2' },
    plain('python3'),
    squid,
    headlessChromium,
    firefox,
    sshd,
    { commands: ['vsftpd'], debianPackage: 'vsftpd', service: 'vsftpd' },
    { ...plain('pyftpdlib', 'python3-pyftpdlib'), file: '/usr/lib/python3/dist-packages/pyftpdlib' },
    plain('rclone'),
    plain('openssl'),
    plain('fakeroot'),
    plain('ps', 'procps'),
    plain('puttygen', 'putty-tools'),
    plain('aria2c', 'aria2'),
  ],
  'test:slow': [redis, chromium, firefox, plain('Xvfb', 'xvfb')],
  soak: [redis, postgres, nginx, sshd],
  bench: [
    redis,
    postgres,
    nginx,
    sshd,
    plain('rclone'),
    plain('openssl'),
    plain('curl'),
    plain('wget'),
    plain('aria2c', 'aria2'),
  ],
};

async function userAgrees(): Promise<boolean> {
  if (!process.stdin.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question('Install now? [Y/n] ').finally(() => terminal.close());
  return /^(y|yes|)$/i.test(answer.trim());
}

/** Resolves to the reason why nothing could be installed, or to null. */
async function install(programs: Program[]): Promise<string | null> {
  const isRoot = process.getuid?.() === 0;
  if (!findProgram('apt-get')) return 'this system has no apt-get';
  if (!isRoot && !findProgram('sudo')) return 'installing needs root or sudo';

  const packages = programs.map((program) => program.debianPackage).join(' ');
  const services = programs.flatMap((program) => program.service ?? []).join(' ');
  console.log(`Towline will install these Debian packages${isRoot ? '' : ' with sudo'}: ${packages}`);
  console.log('No system service will be started or left enabled.');
  if (!(await userAgrees())) return 'you declined';

  const script = [fileURLToPath(new URL('install-packages.sh', import.meta.url)), packages, services];
  const sudoOptions = process.stdin.isTTY ? [] : ['--non-interactive'];
  const { status } = isRoot
    ? spawnSync('sh', script, { stdio: 'inherit' })
    : spawnSync('sudo', [...sudoOptions, 'sh', ...script], { stdio: 'inherit' });
  return status === 0 ? null : 'the installation failed';
}

const purpose = process.argv[2] ?? '';
const wanted = needs[purpose];
if (!wanted) throw new Error(`Name one of: ${Object.keys(needs).join(', ')}`);

const missing = wanted.filter(({ file, commands }) => !(file ? existsSync(file) : findProgram(...commands)));
const obstacle = missing.length > 0 ? await install(missing) : null;
if (obstacle && purpose === 'start') {
  console.log(`Going on without Redis: ${obstacle}.`);
} else if (obstacle) {
  const names = missing.map((program) => `${program.commands[0]} (Debian package ${program.debianPackage})`);
  console.error(`Missing, and not installed because ${obstacle}: ${names.join(', ')}.`);
  process.exitCode = 1;
}
