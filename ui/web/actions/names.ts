// This module has the words for each action.
import type { ActionRequest } from '../../api/actions.ts';

export type Action = ActionRequest['action'];

/** `open` is on the button that opens the dialog, and is its title. `confirm` is on the button that acts. */
export const ACTION_NAMES: Record<Action, { open: string; confirm: string }> = {
  trigger: { open: 'Run a plan', confirm: 'Run the plan' },
  update: { open: 'Change parameters', confirm: 'Apply the change' },
  rollback: { open: 'Roll back', confirm: 'Roll back' },
  resume: { open: 'Resume', confirm: 'Resume' },
  approve: { open: 'Approve', confirm: 'Approve' },
  cancel: { open: 'Cancel the run', confirm: 'Cancel the run' },
};
