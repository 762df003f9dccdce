/** Registers a cleanup function. */
export type Defer = (step: () => unknown) => void;

/** Collects cleanup functions. `run` calls each of them once, in reverse order of registration. */
export function teardown(): { defer: Defer; run(): Promise<void> } {
  const steps: (() => unknown)[] = [];
  return {
    defer: (step) => steps.push(step),
    async run() {
      for (const step of steps.splice(0).reverse()) await step();
    },
  };
}

export function withTeardown<T>(work: (defer: Defer) => Promise<T>): Promise<T> {
  const { defer, run } = teardown();
  return work(defer).finally(run);
}
