// The conventions are those of schema.ts.

export interface InstallationSchema {
  /** One row. It is `bound` once a data folder carries its id. */
  installation: {
    id: string;
    state: 'new' | 'moving' | 'bound';
    /** When it first started after its last restore. What was due before may have been done since the backup. */
    restored_at: number | null;
  };
}
