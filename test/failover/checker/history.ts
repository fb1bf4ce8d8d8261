// What clients saw of one Instance. Times are milliseconds on the one clock of the process that runs all clients.

/** What a server says of itself when it acknowledges a write. */
export interface Receipt {
  /** The pod's name. */
  server: string;
  /** Rises with each change of primary: PostgreSQL's timeline, or ZooKeeper's epoch. */
  term: number;
  /** Differs after each start of the server. */
  process: string;
}

/** A write that a server has acknowledged. Other writes may or may not have been stored, and prove nothing. */
export interface Ack extends Receipt {
  row: number;
  route: 'service' | 'direct';
  sent: number;
  acknowledged: number;
}

/** What one server holds. */
export interface Reading {
  rows: number[];
  isPrimary: boolean;
}

export interface History {
  acks: Ack[];
  /** As in `Service`. Without it, no acknowledged write may be lost. */
  mayLose?: number;
  /** A write made after all faults were repaired. A server that has it must have all that was acknowledged before. */
  marker?: Ack;
  /** For each server of the set, what was read from it after the marker, or why nothing could be. */
  readings: Record<string, Reading | { error: string }>;
}
