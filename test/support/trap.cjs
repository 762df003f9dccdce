// Loaded into the built program with --require. It sends the process TRAP_SIGNAL at the crash point TRAP_AT, when that
// point is reached for the TRAP_TIME-th time. There are two kinds of points:
// - those that the source names with `crashPoint()`, such as "before commit of done";
// - before and after each file system call that changes what is durable, such as "after fsync".
const { subscribe } = require('node:diagnostics_channel');
const fs = require('node:fs');

/**
 * Matches the files that probe a server folder for hard link support. They belong to no transfer, so operations on them
 * do not count as steps.
 */
const LINK_PROBE = /\.towline-staging-\w+\/[\da-f-]{36}$/;

let armed = false;
let times = 0;

function pass(point) {
  if (!armed || point !== process.env.TRAP_AT) return;
  times += 1;
  if (times !== Number(process.env.TRAP_TIME)) return;
  fs.writeSync(2, 'trapped\n');
  process.kill(process.pid, process.env.TRAP_SIGNAL);
}

for (const name of ['fdatasync', 'fsync', 'link', 'unlink', 'writev']) {
  const original = fs[name];
  fs[name] = Object.defineProperties((...args) => {
    const callback = args.pop();
    const isStep = !LINK_PROBE.test(args[0]);
    if (isStep) pass(`before ${name}`);
    const finish = (...results) => {
      if (isStep) pass(`after ${name}`);
      callback(...results);
    };
    if (name === 'link' && process.env.NO_LINKS)
      process.nextTick(finish, Object.assign(new Error('no links here'), { code: 'EPERM' }));
    else original(...args, finish);
  }, Object.getOwnPropertyDescriptors(original));
}

subscribe('towline:crash-point', pass);

// Start-up has durable steps of its own that must not count, so the test arms the trap afterwards with SIGUSR2.
process.on('SIGUSR2', () => {
  armed = true;
  fs.writeSync(2, 'armed\n');
});
