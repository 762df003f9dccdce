import type { z } from 'zod';

/**
 * Small notifications between the nodes of one installation. Notifications can be lost, so the tables remain the source
 * of truth.
 */
export interface Notifier {
  readonly nodeId: string;
  readonly isConnected: boolean;
  /** Sends the items to every node that is listening, including this one. Items that cannot be sent are dropped. */
  notify(topic: string, items: readonly unknown[]): Promise<void>;
  /** Items that do not match the schema, such as those from a node of another version, are ignored. */
  on<Item>(topic: string, schema: z.ZodType<Item>, listener: (items: Item[], nodeId: string) => void): void;
  /** The listener is called after the notifier reconnects, because notifications may have been missed. */
  onGap(listener: () => void): void;
}

/** For a server that is the only node on its database. */
export const NO_NOTIFIER: Notifier = {
  nodeId: '',
  isConnected: true,
  notify: async () => {},
  on: () => {},
  onGap: () => {},
};
