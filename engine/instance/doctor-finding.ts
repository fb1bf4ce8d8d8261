export interface Finding {
  check: 'connection' | 'crds' | 'namespace' | 'controller' | 'account' | 'instance' | 'api' | 'permission';
  /** A `problem` will stop a run or a command. */
  state: 'ok' | 'warning' | 'problem';
  message: string;
  /** How to mend it: advice, or a command to run. */
  mend?: string[];
}
