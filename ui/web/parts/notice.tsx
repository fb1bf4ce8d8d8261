// This module has the boxes that content goes into: a notice, a card, and what stands in for missing content.
import type { ComponentChildren, VNode } from 'preact';
import type { Part } from '../../api/views.ts';
import { Icon, type IconName } from './icon.tsx';
import type { Tone } from './looks.ts';

interface Titled {
  title: ComponentChildren;
  children?: ComponentChildren;
}

type NoticeProps = Titled & { icon: IconName; tone: Tone; role?: 'alert' | 'status' };

export function Notice({ icon, tone, title, role, children }: NoticeProps): VNode {
  return (
    <div class={`notice tone-${tone}`} role={role}>
      <Icon name={icon} />
      <div class="notice-body">
        <p class="notice-title">{title}</p>
        {children}
      </div>
    </div>
  );
}

export function Card({
  title,
  aside,
  children,
}: Titled & { title: string; aside?: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** With `isPage`, it is all that the page shows. */
export function Empty({
  icon,
  title,
  isPage,
  children,
}: Titled & { icon: IconName; isPage?: boolean }): VNode {
  const Heading = isPage ? 'h1' : 'h2';
  return (
    <div class="empty">
      <Icon name={icon} />
      <Heading>{title}</Heading>
      {children}
    </div>
  );
}

export function Quiet({ children }: { children: ComponentChildren }): VNode {
  return <p class="quiet">{children}</p>;
}

/** Shows a part of a view, or why it is not there. */
export function Loaded<T>({ part, children }: { part: Part<T>; children: (value: T) => VNode }): VNode {
  if (part.state === 'ready') return children(part.value);
  if (part.state === 'loading') return <Quiet>Loading…</Quiet>;
  return (
    <Notice icon="lock" tone="plain" title="This cannot be shown">
      <p class="message">{part.message}</p>
    </Notice>
  );
}
