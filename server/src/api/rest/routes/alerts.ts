import { addDays, type alertEndpoints } from '@towline/shared';
import { ownersFor } from '../../../accounts/can.ts';
import { isoTime } from '../../../lib/clock.ts';
import type { Services } from '../../services.ts';
import { disconnectSignal, type RoutesFor, SENT } from '../route.ts';

export function alertRoutes({
  channels,
  alerts,
  feeds,
  status,
  pulse,
  clock,
}: Services): RoutesFor<typeof alertEndpoints> {
  return {
    listChannels: async ({ user }) => ({ items: await channels.all(user) }),
    addChannel: ({ user, body }) => channels.add(user, body),
    getChannel: ({ user, id }) => channels.withId(user, id),
    changeChannel: ({ user, id, body, query }) => channels.change(user, id, body, query),
    removeChannel: ({ user, id, query }) => channels.remove(user, id, query),
    testChannel: ({ user, id, response }) => channels.test(user, id, disconnectSignal(response)),
    listAlerts: ({ user }) => alerts.listFor(user),
    markAlertsSeen: ({ user }) => alerts.markSeen(user),
    async status({ user, query }) {
      const today = query.today ?? isoTime(clock.now()).slice(0, 10);
      const days = Array.from({ length: query.days }, (_, index) => addDays(today, index + 1 - query.days));
      return {
        ...(await feeds.grid(user, days)),
        queue: await status.queueOf(ownersFor(user, 'see')),
        loops: pulse.read(),
        clockBehindUntil: await status.clockBehindUntil(),
      };
    },
    acceptClock: () => status.acceptClock(),
    async metrics({ response }) {
      const { type, text } = await status.metrics();
      response.set('content-type', type).end(text);
      return SENT;
    },
  };
}
