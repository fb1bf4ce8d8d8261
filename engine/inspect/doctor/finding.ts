// This module defines what `kplan doctor` reports.

/** A finding is the result of one check. */
export interface Finding {
  check: 'connection' | 'crds' | 'namespace' | 'controller' | 'account' | 'instance' | 'api' | 'permission';
  /** An `error` will stop a run or a command. */
  severity: 'ok' | 'warning' | 'error';
  message: string;
  /** These are the last lines of the container or command that the message is about. */
  log?: string[];
  /** Each entry says how to fix it: advice, or a command to run. */
  mend?: string[];
}
