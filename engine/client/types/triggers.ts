// Declares what the client says about triggers.

/** One trigger of one Instance. */
export interface TriggerInfo {
  namespace: string;
  instance: string;
  name: string;
  plan: string;
  state: 'Active' | 'BackingOff' | 'CannotSee' | 'NotActive';
  /** Why it is in a state other than Active. */
  message?: string;
  /** How many of its firings have ended. */
  firings: number;
  /** The PlanRun of the last of those, which may have been deleted since. */
  lastRun?: string;
  endedAt?: string;
}
