// The conventions are those of schema.ts.

export interface InstallationSchema {
  /** One row. It is `bound` once a data folder carries its id. */
  installation: {
    id: string;
    state: 'new' | 'moving' | 'bound';
    /** When it first started after its last restore. What was due before may have been done since the backup. */
    restored_at: number | null;
    /** The last thing that happened to a transfer, as far as that backup knew. */
    known_until: number | null;
    /** Counts the servers' starts and stops. The data folder has the same count, unless the database has gone back. */
    generation: number;
    /** A value sealed with the secret key. Null until a server has recorded its key. */
    key_check: string | null;
    /** PostgreSQL only: see postgres/copy-mark.ts. */
    witness: string | null;
  };
}
