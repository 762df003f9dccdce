const KiB = 1024;
const MiB = 1024 * KiB;

/** Input that exceeds one of these limits is rejected. docs/reference/limits.md lists the limits for users. */
export const limits = {
  urlLength: 16 * KiB,
  encodedUrlLength: 32 * KiB,
  headerCount: 64,
  headersLength: 32 * KiB,
  nameBytes: 255,
  folderBytes: 1024,
  checksumLength: 64 * KiB,
  checksumListBytes: 8 * MiB,
  batchItems: 10_000,
  mirrors: 16,
  groupFiles: 200_000,
  groupFolders: 20_000,
  groupDepth: 16,
  groupBodyBytes: 4 * MiB,
  previewFiles: 10_000,
  documentBytes: 64 * MiB,
  documentLinks: 1_000_000,
  listingCharacters: 100_000_000,
  leftOutEntries: 100,
  listLength: 8 * MiB,
  batchBodyBytes: 32 * MiB,
  batchStoredBytes: 80 * MiB,
  bodyBytes: 256 * KiB,
  progressIds: 1000,
  feedsPerImport: 2000,
  importBytes: MiB,
  backfillRuns: 1000,
  pageSize: 1000,
  entriesPerChange: 200,
  listingEntries: 1_000_000,
  socketsPerUser: 32,
  idempotencyKeyLength: 255,
  passwordMinLength: 10,
  passwordMaxLength: 256,
} as const;

/** An immediate transfer is cancelled after this long without a progress poll. */
export const VIEWER_LEASE_MS = 10_000;
export const HEARTBEAT_INTERVAL_MS = 2000;

/**
 * The number of ids that Towline's own clients send in one poll. This keeps the URL short enough for reverse proxies.
 */
export const IDS_PER_POLL = 200;
