// Loaded into the built program with --require. It sends the process TRAP_SIGNAL at the crash point TRAP_AT, when that
// point is reached for the TRAP_TIME-th time. There are two kinds of points:
// - those that the source names with `crashPoint()`, such as "before commit of done";
// - before and after each file system call that changes what is durable, such as "after fsync".
const { subscribe } = require('node:diagnostics_channel');
const fs = require('node:fs');
const { getEnvironmentData, isMainThread, setEnvironmentData } = require('node:worker_threads');

/**
 * Matches the files that probe a server folder for hard link support. They belong to no transfer, so operations on them
 * do not count as steps.
 */
const LINK_PROBE = /\.towline-staging-\w+\/[\da-f-]{36}$/;

/** Whether the trap is armed, and how often its point was reached. The thread that makes a set's calls shares both. */
const [ARMED, TIMES] = [0, 1];
const state = getEnvironmentData('trap') ?? new Int32Array(new SharedArrayBuffer(8));
setEnvironmentData('trap', state);

function pass(point) {
  if (!state[ARMED] || point !== process.env.TRAP_AT) return;
  if (Atomics.add(state, TIMES, 1) + 1 !== Number(process.env.TRAP_TIME)) return;
  fs.writeSync(2, 'trapped\n');
  process.kill(process.pid, process.env.TRAP_SIGNAL);
}

const refusesLinks = (name) => name === 'link' && process.env.NO_LINKS;
const noLinksError = () => Object.assign(new Error('no links here'), { code: 'EPERM' });

for (const name of ['fdatasync', 'fsync', 'link', 'unlink', 'writev']) {
  const [original, originalSync] = [fs[name], fs[`${name}Sync`]];
  fs[name] = Object.defineProperties((...args) => {
    const callback = args.pop();
    const isStep = !LINK_PROBE.test(args[0]);
    if (isStep) pass(`before ${name}`);
    const finish = (...results) => {
      if (isStep) pass(`after ${name}`);
      callback(...results);
    };
    if (refusesLinks(name)) process.nextTick(finish, noLinksError());
    else original(...args, finish);
  }, Object.getOwnPropertyDescriptors(original));
  if (isMainThread) continue;
  fs[`${name}Sync`] = (...args) => {
    pass(`before ${name}`);
    try {
      if (refusesLinks(name)) throw noLinksError();
      return originalSync(...args);
    } finally {
      pass(`after ${name}`);
    }
  };
}

subscribe('towline:crash-point', pass);

// Start-up has durable steps of its own that must not count, so the test arms the trap afterwards with SIGUSR2.
process.on('SIGUSR2', () => {
  state[ARMED] = 1;
  fs.writeSync(2, 'armed\n');
});
