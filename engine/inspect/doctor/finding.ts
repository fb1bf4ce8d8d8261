export interface Finding {
  check: 'connection' | 'crds' | 'namespace' | 'controller' | 'account' | 'instance' | 'api' | 'permission';
  /** An `error` will stop a run or a command. */
  severity: 'ok' | 'warning' | 'error';
  message: string;
  /** How to mend it: advice, or a command to run. */
  mend?: string[];
}
