// This module shows a state in three sizes.
import type { VNode } from 'preact';
import { Icon } from './icon.tsx';
import type { Look } from './looks.ts';

/** The icon and the word. `isBadge` puts them on a coloured ground. */
export function Status({ look: [word, icon, tone], isBadge }: { look: Look; isBadge?: boolean }): VNode {
  return (
    <span class={`status tone-${tone} ${isBadge ? 'badge' : ''}`}>
      <Icon name={icon} />
      {word}
    </span>
  );
}

/** The icon alone. Screen readers and the pointer get the word. */
export function Mark({ look: [word, icon, tone] }: { look: Look }): VNode {
  return (
    <span class={`status tone-${tone}`} role="img" aria-label={word} title={word}>
      <Icon name={icon} />
    </span>
  );
}
