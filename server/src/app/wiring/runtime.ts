import pino from 'pino';
import { type Clock, systemClock } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import { systemTcp, type Tcp } from '../../net/tcp.ts';
import { type DiskUsage, diskUsage } from '../../storage/disk/folders.ts';
import type { Config } from '../config.ts';

/** The server's dependencies on its environment. */
export interface Runtime {
  clock: Clock;
  log: Log;
  tcp: Tcp;
  diskUsage(path: string): Promise<DiskUsage>;
  /** The build output folder, which contains the web page and the hashing thread. */
  built: URL;
}

/**
 * Logs one JSON line per event to standard output. Only an error's stack is logged, because its other fields may
 * contain a link.
 */
function createLog({ TOWLINE_LOG_LEVEL: level }: Config): Log {
  return pino({
    level,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: (error: unknown) => String(error instanceof Error ? error.stack : error) },
  });
}

export function systemRuntime(config: Config, built: URL): Runtime {
  return { clock: systemClock, log: createLog(config), tcp: systemTcp, diskUsage, built };
}
