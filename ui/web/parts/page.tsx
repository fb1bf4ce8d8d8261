// This module is the frame of every page: the top bar, the state of the connection, and the heading.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useScrollPosition } from '../state/address.ts';
import { LivenessContext } from '../state/clock.ts';
import { useSession, useSessionReader } from '../state/session.ts';
import type { Liveness } from '../state/stream.ts';
import { applyTheme, storedTheme, THEMES } from '../state/theme.ts';
import { LiveMark, NoData, StaleBanner } from './connection.tsx';
import { Icon, Logo } from './icon.tsx';
import { Link } from './link.tsx';

function ThemeButton(): VNode {
  const [theme, setTheme] = useState(storedTheme);
  const next = THEMES[THEMES.indexOf(theme) + 1] ?? 'system';
  const label = `Theme: ${theme}. Switch to ${next}`;
  const change = (): void => {
    applyTheme(next);
    setTheme(next);
  };
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={change}>
      <Icon name={theme} />
    </button>
  );
}

function TopBar({ connection }: { connection?: Liveness }): VNode {
  const session = useSession();
  return (
    <header class="top-bar">
      <Link to="/" class="brand">
        <Logo /> kplan
      </Link>
      <span class="context" title="The kubeconfig's context">
        {session?.context}
      </span>
      {session?.readOnly && (
        <span class="tag">
          <Icon name="lock" /> Read-only
        </span>
      )}
      {connection && <LiveMark connection={connection} />}
      <ThemeButton />
    </header>
  );
}

interface PageProps {
  title: string;
  connection?: Liveness;
  /** Without any, the page says why it has no data. */
  children?: ComponentChildren;
}

export function Page({ title, connection, children }: PageProps): VNode {
  const main = useRef<HTMLElement>(null);
  const state = connection?.state ?? 'live';
  const hasContent = Boolean(children);
  const isStale =
    hasContent && state !== 'live' && (state !== 'connecting' || connection?.staleSince !== undefined);
  useSessionReader(!['connecting', 'serverGone', 'badToken'].includes(state));
  useScrollPosition(hasContent);
  // The link that led here is gone, so the keyboard continues at the new content.
  useLayoutEffect(() => main.current?.focus({ preventScroll: true }), []);
  useEffect(() => {
    document.title = `${isStale ? '(not live) ' : ''}${title} · kplan`;
  }, [title, isStale]);
  return (
    <LivenessContext.Provider value={connection ?? { state }}>
      <div class="top">
        <TopBar connection={connection} />
        {connection && hasContent && <StaleBanner connection={connection} />}
      </div>
      <main ref={main} tabIndex={-1} class={isStale ? 'is-stale' : undefined}>
        {hasContent ? children : connection && <NoData connection={connection} />}
      </main>
    </LivenessContext.Provider>
  );
}

interface HeadingProps {
  /** The pages above this one. */
  trail?: [label: string, to: string][];
  title: string;
  status?: VNode;
  actions?: ComponentChildren;
  /** Short facts, as list items. */
  children?: ComponentChildren;
}

export function Heading({ trail, title, status, actions, children }: HeadingProps): VNode {
  return (
    <div class="heading">
      {trail && (
        <nav class="trail" aria-label="Breadcrumb">
          {trail.map(([label, to]) => (
            <Link key={to} to={to}>
              {label}
            </Link>
          ))}
        </nav>
      )}
      <div class="heading-title">
        <h1>{title}</h1>
        {status}
      </div>
      <ul class="facts">{children}</ul>
      {actions && <div class="buttons">{actions}</div>}
    </div>
  );
}
