import { onlineManager, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { api, isUnavailableError } from './client.ts';

const PROBE_INTERVAL_MS = 2000;

type Capabilities = { immediate: boolean };

async function probe(): Promise<Capabilities> {
  try {
    const capabilities = await api.call('capabilities');
    onlineManager.setOnline(true);
    return capabilities;
  } catch (error) {
    if (isUnavailableError(error)) api.abortSlowCalls();
    onlineManager.setOnline(!isUnavailableError(error));
    throw error;
  }
}

/**
 * Polls the capabilities continuously, which also detects whether the server is reachable. Other queries are paused
 * while the server is unreachable.
 */
export function useCapabilities({ enabled = true } = {}): UseQueryResult<Capabilities> {
  return useQuery({
    queryKey: ['capabilities'],
    queryFn: probe,
    enabled,
    networkMode: 'always',
    retry: false,
    refetchInterval: PROBE_INTERVAL_MS,
    refetchIntervalInBackground: true,
  });
}

export function onReachabilityChange(listener: (isReachable: boolean) => void): () => void {
  return onlineManager.subscribe(listener);
}

export function useIsReachable(): boolean {
  return useSyncExternalStore(onReachabilityChange, () => onlineManager.isOnline());
}
