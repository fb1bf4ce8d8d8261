// This module links to other views without loading the page again.
import type { ComponentChildren, VNode } from 'preact';
import { navigate } from '../state/address.ts';

interface LinkProps {
  to: string;
  class?: string;
  isCurrent?: boolean;
  /** It adds no entry to the history. */
  replace?: boolean;
  children: ComponentChildren;
}

export function Link({ to, class: classes, isCurrent, replace, children }: LinkProps): VNode {
  const follow = (event: MouseEvent): void => {
    // These open a new tab or window.
    if (event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to, { replace });
  };
  return (
    <a href={to} class={classes} aria-current={isCurrent ? 'true' : undefined} onClick={follow}>
      {children}
    </a>
  );
}

/** One of the views of a page. */
export interface Tab {
  label: string;
  to: string;
  isCurrent: boolean;
  count?: number;
}

export function Tabs({ tabs }: { tabs: Tab[] }): VNode {
  return (
    <nav class="tabs" aria-label="Views">
      {tabs.map(({ label, to, isCurrent, count }) => (
        <Link key={label} to={to} isCurrent={isCurrent}>
          {label} {count ? <span class="count">{count}</span> : null}
        </Link>
      ))}
    </nav>
  );
}
