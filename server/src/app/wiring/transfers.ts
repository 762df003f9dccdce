import { dirname } from 'node:path';
import { SavedLogins } from '../../accounts/saved-logins.ts';
import { SpeedLimit } from '../../accounts/settings/speed-limit.ts';
import type { Services } from '../../api/services.ts';
import { ConnectionGate } from '../../connections/connection-gate.ts';
import { ConnectionLogins } from '../../connections/connection-logins.ts';
import { ConnectionStore } from '../../connections/connection-store.ts';
import { DeliveryRecords } from '../../connections/delivery-records.ts';
import { Mounts } from '../../connections/mounts.ts';
import { NextcloudSignIn } from '../../connections/nextcloud-sign-in.ts';
import { SessionPool } from '../../connections/session-pool.ts';
import { DefaultLocations } from '../../files/default-locations.ts';
import { FileActions } from '../../files/file-actions.ts';
import { LocalFolders } from '../../files/local-folders.ts';
import { Locations } from '../../files/locations.ts';
import { Quotas } from '../../files/quotas.ts';
import { createFileRemover } from '../../files/remove-file.ts';
import { SavedFiles } from '../../files/saved-files.ts';
import { Trash } from '../../files/trash/trash.ts';
import { TrashActions } from '../../files/trash/trash-actions.ts';
import { TrashCleaner } from '../../files/trash/trash-cleaner.ts';
import { type Allowance, combineAllowances, UNLIMITED } from '../../model/allowance.ts';
import type { Job, Progress } from '../../model/job.ts';
import type { ListFiles } from '../../model/listing.ts';
import type { RemoveFile } from '../../model/removal.ts';
import { type Staging, stagedNameFor } from '../../model/staging.ts';
import { createJobQueue } from '../../queue/job-queue.ts';
import { reapAll } from '../../queue/leases.ts';
import { checkSenderRights } from '../../queue/owners.ts';
import type { RedisLink } from '../../redis/redis-link.ts';
import { ViewerLeases } from '../../redis/viewer-leases.ts';
import { LocalStore } from '../../storage/local-store.ts';
import { type DiskSpace, Disks } from '../../storage/staging/disk-space.ts';
import { HashPool } from '../../storage/staging/hash-pool.ts';
import { StagingFolder } from '../../storage/staging/staging-folder.ts';
import { BulkActions } from '../../transfers/bulk-actions.ts';
import { GroupSubmissions } from '../../transfers/groups/group-submissions.ts';
import { Groups } from '../../transfers/groups/groups.ts';
import { ImmediateMode } from '../../transfers/immediate-mode.ts';
import { fileLister, sourcesOf } from '../../transfers/sources.ts';
import { Submissions } from '../../transfers/submissions.ts';
import { TransferActions } from '../../transfers/transfer-actions.ts';
import { TransferLists } from '../../transfers/transfer-lists.ts';
import { TransferReader } from '../../transfers/transfer-reader.ts';
import { Uploads } from '../../transfers/uploads.ts';
import { StreamLimits } from '../../worker/fetch/splitting.ts';
import type { Workspace } from '../../worker/step.ts';
import { Worker } from '../../worker/worker.ts';
import type { Foundation } from './foundation.ts';

export type TransferServices = Pick<
  Services,
  | 'reader'
  | 'transferLists'
  | 'submissions'
  | 'groups'
  | 'groupSubmissions'
  | 'uploads'
  | 'actions'
  | 'bulk'
  | 'immediate'
  | 'files'
  | 'fileActions'
  | 'saved'
  | 'trash'
  | 'mounts'
  | 'quotas'
  | 'connections'
  | 'logins'
  | 'gate'
  | 'connectionLogins'
  | 'nextcloud'
  | 'defaults'
>;

export interface Transfers {
  services: TransferServices;
  locations: Locations;
  listFiles: ListFiles;
  worker: Worker;
  staging: Staging;
  disk: DiskSpace;
  deliveries: DeliveryRecords;
  removeFile: RemoveFile;
  cleaner: TrashCleaner;
}

/** Constructs everything that moves files. Nothing runs until it is started. */
export async function wireTransfers(foundation: Foundation, redis: RedisLink): Promise<Transfers> {
  const { config, clock, log, folder, queue, box, settings, network, node, shutdown } = foundation;
  const hashes = new HashPool(new URL('hash-thread.js', foundation.built));
  foundation.defer(() => hashes.close());
  const mounts = new Mounts(queue);
  const files = new LocalFolders(folder.files, queue.database, mounts);
  const cleaner = new TrashCleaner(folder.trash, queue, foundation.diskUsage);
  const removeFile = createFileRemover(queue.database.read, files, new Trash(folder.trash, queue, files, cleaner));
  const staging = new StagingFolder(folder.staging, hashes, () => files.stagingFolders());
  const quotas = new Quotas(queue, files, cleaner, node.notifier, shutdown);
  const disks = new Disks(folder.staging, foundation.diskUsage, clock, () => node.peers.bytesSetAside, cleaner);
  const speed = new SpeedLimit(
    () => settings.current,
    clock,
    () => node.peers.downloadingCount,
  );
  const connections = new ConnectionStore(queue, box);
  const sessionPool = new SessionPool(clock, shutdown, () => node.peers.count > 0);
  const connectionLogins = new ConnectionLogins(queue, connections, network, node.withLock, sessionPool, mounts);
  const gate = new ConnectionGate(connectionLogins, sessionPool, queue.clock);
  const locations = new Locations(files, gate);
  const logins = new SavedLogins(queue.database, box);
  const deliveries = new DeliveryRecords(queue.database, gate);

  const sourceDeps = {
    database: queue.database,
    box,
    network,
    clock,
    locations,
    logins,
    hub: config.TOWLINE_HUGGING_FACE_URL,
  };
  const listFiles = fileLister(sourceDeps);

  const stagedPath = (name: string): string => staging.pathOf(name);
  async function workspaceFor(job: Job): Promise<Workspace> {
    const { root, staging: externalStaging } = await files.foldersForJob(job);
    const disk = externalStaging ? await disks.diskOf(dirname(externalStaging)) : disks.dataDisk;
    const localRoot = job.destination.kind === 'home' ? files.homeOf(job.owner).root : root;
    // Quotas apply only to the data disk.
    const quota = (): Allowance => (externalStaging && root ? UNLIMITED : quotas.allowance(job));
    return {
      stagedName: stagedNameFor(job.id, job.token, externalStaging ?? ''),
      checkMounted: async () => void (externalStaging && (await files.foldersForJob(job))),
      newAllowance: () => combineAllowances(speed.allowance, quota(), disk.allowance(job.owner.id)),
      local: localRoot === null ? null : new LocalStore(localRoot, stagedPath, job),
    };
  }

  const concurrencyLimits = { maxBackground: config.TOWLINE_MAX_BACKGROUND, maxPerSite: config.TOWLINE_MAX_PER_SITE };
  const workerLeaseMs = config.TOWLINE_WORKER_LEASE;
  const worker = new Worker(
    {
      queue: createJobQueue(queue, { ...concurrencyLimits, workerLeaseMs }, shutdown),
      staging,
      deliveries,
      limits: new StreamLimits(clock),
      clock,
      log,
      retryDelaysMs: config.TOWLINE_RETRY_DELAYS,
      deliveryRetryDelaysMs: config.TOWLINE_DELIVERY_RETRY_DELAYS,
      workerLeaseMs,
      hasSpeedLimit: () => speed.isActive,
      checkPermitted: (job) => checkSenderRights(queue.database.read, job),
      removeFile,
      async freeSpaceFor({ destination }, size) {
        const local = await files.at(destination);
        if (local) await cleaner.freeSpaceFor(local.root, size);
      },
      sourcesFor: (job, slot) => sourcesOf(job, slot, sourceDeps),
      homeStoreFor: (job) => new LocalStore(files.homeOf(job.owner).root, stagedPath, job),
      workspaceFor,
    },
    { claims: config.TOWLINE_ROLE !== 'web' },
  );
  queue.changes.onCapacity(() => worker.wake());
  queue.changes.onUnknownChanges(() => worker.catchUp());
  queue.changes.onAny(({ wakesWorker, halt }) => {
    if (wakesWorker) worker.wake();
    if (halt) void worker.interrupt(halt.token, halt.bytes);
  });

  const isRedisShared = (): boolean => config.TOWLINE_REDIS_URL !== undefined || node.peers.count === 0;
  const immediate = new ImmediateMode(queue, new ViewerLeases(redis, isRedisShared), config.TOWLINE_MAX_IMMEDIATE);
  if (node.isStandalone) {
    await reapAll(queue);
    await immediate.moveAllToBackground('restart');
  }

  const progressOf = (token: string): Progress | null =>
    node.isStandalone ? worker.progress(token) : node.peers.progressOf(token);
  const submissions = new Submissions(queue, box);
  const reader = new TransferReader(queue, progressOf, concurrencyLimits, worker.isSitePaused);
  const fileActions = new FileActions(queue, files, quotas, removeFile, node.withLock, shutdown);
  const services = {
    reader,
    transferLists: new TransferLists(queue),
    groups: new Groups(queue, reader.liveProgress),
    groupSubmissions: new GroupSubmissions(queue, box, listFiles),
    submissions,
    uploads: new Uploads(queue, submissions, workerLeaseMs, (...call) => worker.run(...call)),
    actions: new TransferActions({ queue, box, staging }),
    bulk: new BulkActions(queue),
    immediate,
    files,
    fileActions,
    trash: new TrashActions({ queue, folders: files, fileActions, quotas, cleaner }),
    mounts,
    saved: new SavedFiles(queue, files),
    quotas,
    connections,
    logins,
    gate,
    connectionLogins,
    nextcloud: new NextcloudSignIn(queue, box, network, connections),
    defaults: new DefaultLocations(queue.database),
  };
  return { services, locations, listFiles, worker, staging, disk: disks.dataDisk, deliveries, removeFile, cleaner };
}
