import { api } from '../api/client.ts';
import { askToConfirm } from './Confirmation.tsx';

/** Adds a private host to the allowed hosts, after the admin has confirmed. */
export function askToAllowHost(host: string, retry: () => void): void {
  const target = /:\d+$/.test(host) ? host : `every port of ${host}`;
  void askToConfirm({
    title: `Allow ${host}?`,
    text: `Every user will be able to reach ${target} through Towline. Allow only a host that you know, because a public site can redirect a download to a private address. You can remove the host under Settings > Server.`,
    submitLabel: 'Allow and retry',
    async run() {
      const { allowHosts } = await api.call('settings');
      await api.call('changeSettings', { body: { allowHosts: [...new Set([...allowHosts, host])] } });
      retry();
    },
  });
}
