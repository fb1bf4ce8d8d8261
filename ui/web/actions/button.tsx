// This module has the button that opens an action's dialog.
import type { VNode } from 'preact';
import { Icon } from '../parts/icon.tsx';
import { openDialog } from '../state/address.ts';
import { useIsLive } from '../state/clock.ts';
import { type Action, ACTION_NAMES } from './names.ts';

/** It is off while the page is stale, so that nobody acts on old data. */
export function ActionButton({
  action,
  plan,
  isPrimary,
}: {
  action: Action;
  plan?: string;
  isPrimary?: boolean;
}): VNode {
  return (
    <button
      type="button"
      class={isPrimary ? 'button primary' : 'button'}
      aria-haspopup="dialog"
      aria-label={plan && `Run ${plan}`}
      disabled={!useIsLive()}
      onClick={() => openDialog({ action, plan })}
    >
      {action === 'trigger' && <Icon name="play" />}
      {plan ? 'Run' : ACTION_NAMES[action].open}
    </button>
  );
}
