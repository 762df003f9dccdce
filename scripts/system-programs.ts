// Installs the Debian packages of the system programs that a package.json script needs and that are missing. This
// script is only for a source checkout: the installed `towline` program never installs anything.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { fileURLToPath } from 'node:url';
import { findProgram } from './find-program.ts';

interface Program {
  /** The program counts as installed if any of these commands exists. */
  commands: string[];
  /** A path to check instead of `commands`, for a package that installs no command. */
  file?: string;
  debianPackage: string;
  /** The system service that installing the package would enable. */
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
const simpleProgram = (command: string, debianPackage: string = command): Program => ({
  commands: [command],
  debianPackage,
});

const php = simpleProgram('php', 'php-cli');

const programsByScript: Record<string, Program[]> = {
  start: process.env.TOWLINE_REDIS_URL ? [] : [redis],
  lint: [php, simpleProgram('phpcs', 'php-codesniffer')],
  test: [
    php,
    redis,
    postgres,
    nginx,
    { commands: ['apache2'], debianPackage: 'apache2', service: 'apache2' },
    simpleProgram('python3'),
    squid,
    headlessChromium,
    firefox,
    sshd,
    { commands: ['vsftpd'], debianPackage: 'vsftpd', service: 'vsftpd' },
    { ...simpleProgram('pyftpdlib', 'python3-pyftpdlib'), file: '/usr/lib/python3/dist-packages/pyftpdlib' },
    simpleProgram('rclone'),
    simpleProgram('openssl'),
    simpleProgram('fakeroot'),
    simpleProgram('ps', 'procps'),
    simpleProgram('puttygen', 'putty-tools'),
    simpleProgram('aria2c', 'aria2'),
  ],
  'test:slow': [redis, chromium, firefox, simpleProgram('Xvfb', 'xvfb')],
  soak: [redis, postgres, nginx, sshd],
  bench: [
    redis,
    postgres,
    nginx,
    sshd,
    simpleProgram('rclone'),
    simpleProgram('openssl'),
    simpleProgram('curl'),
    simpleProgram('wget'),
    simpleProgram('aria2c', 'aria2'),
  ],
};

async function confirmInstall(): Promise<boolean> {
  if (!process.stdin.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question('Install now? [Y/n] ').finally(() => terminal.close());
  return /^(y|yes|)$/i.test(answer.trim());
}

/** Resolves to the reason why the programs could not be installed, or to null on success. */
async function install(programs: Program[]): Promise<string | null> {
  const isRoot = process.getuid?.() === 0;
  if (!findProgram('apt-get')) return 'this system has no apt-get';
  if (!isRoot && !findProgram('sudo')) return 'installing needs root or sudo';

  const packages = programs.map((program) => program.debianPackage).join(' ');
  const services = programs.flatMap((program) => program.service ?? []).join(' ');
  console.log(`Towline will install these Debian packages${isRoot ? '' : ' with sudo'}: ${packages}`);
  console.log('No system service will be started or left enabled.');
  if (!(await confirmInstall())) return 'you declined';

  const script = [fileURLToPath(new URL('install-packages.sh', import.meta.url)), packages, services];
  const sudoOptions = process.stdin.isTTY ? [] : ['--non-interactive'];
  const { status } = isRoot
    ? spawnSync('sh', script, { stdio: 'inherit' })
    : spawnSync('sudo', [...sudoOptions, 'sh', ...script], { stdio: 'inherit' });
  return status === 0 ? null : 'the installation failed';
}

const scriptName = process.argv[2] ?? '';
const requiredPrograms = programsByScript[scriptName];
if (!requiredPrograms) throw new Error(`Name one of: ${Object.keys(programsByScript).join(', ')}`);

const missing = requiredPrograms.filter(({ file, commands }) => !(file ? existsSync(file) : findProgram(...commands)));
const failureReason = missing.length > 0 ? await install(missing) : null;
if (failureReason && scriptName === 'start') {
  console.log(`Continuing without Redis: ${failureReason}.`);
} else if (failureReason) {
  const names = missing.map((program) => `${program.commands[0]} (Debian package ${program.debianPackage})`);
  console.error(`Missing, and not installed because ${failureReason}: ${names.join(', ')}.`);
  process.exitCode = 1;
}
