// This module draws the icons. Each state has a shape of its own, so that none depends on colour.
import type { VNode } from 'preact';

const RING = 'M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13Z';

const PATHS = {
  check: `${RING}M5.2 8.2l2 2 3.6-4`,
  cross: 'M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3ZM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4',
  spinner: 'M14.5 8A6.5 6.5 0 1 1 8 1.5M8 7.2a.8.8 0 1 0 0 1.6a.8.8 0 0 0 0-1.6',
  ring: RING,
  question: `${RING}M6.2 6.4a1.8 1.8 0 1 1 2.7 1.5c-.6.4-.9.6-.9 1.1M8 11.3v.1`,
  stop: `${RING}M6 6h4v4H6Z`,
  skip: `${RING}M5.2 8h5.6`,
  pause: `${RING}M6.5 5.7v4.6M9.5 5.7v4.6`,
  info: `${RING}M8 7.4V11M8 5v.1`,
  clock: `${RING}M8 4.6V8l2.3 1.4`,
  warning: 'M8 1.8l6.7 11.9H1.3ZM8 6.4v3.2M8 11.6v.1',
  pulse: 'M1.5 8.5h3l2-5.5 3 10 2-4.5h3',
  trash: 'M2.5 4h11M6 4V2h4v2M4 4l.6 10h6.8L12 4',
  search: 'M7 2a5 5 0 1 0 0 10A5 5 0 0 0 7 2ZM10.7 10.7L14 14',
  copy: 'M5.5 5.5H14V14H5.5ZM10.5 3V2H2v8.5h1',
  lock: 'M3 7h10v7H3ZM5 7V5a3 3 0 0 1 6 0v2',
  offline:
    'M2 2l12 12M1.5 6a9.5 9.5 0 0 1 2-1.4M7 3.5A9.5 9.5 0 0 1 14.5 6M4 9a6 6 0 0 1 2.6-1.5M12 9l-1-.8M8 12.5v.1',
  shield: 'M8 1.5l5.5 2v4.3c0 3.2-2.3 5.6-5.5 6.7C4.8 13.4 2.5 11 2.5 7.8V3.5ZM5.6 8l1.7 1.7 3.1-3.4',
  box: 'M8 1.5l6 3.2v6.6l-6 3.2-6-3.2V4.7ZM2 4.7L8 8l6-3.3M8 8v6.5',
  play: 'M4.5 2.5l8.5 5.5-8.5 5.5Z',
  close: 'M3.5 3.5l9 9M12.5 3.5l-9 9',
  drift: 'M2.5 6h11M2.5 10h11M11 2.5l-6 11',
  system: 'M1.5 2.5h13V11h-13ZM5 14h6M8 11v3',
  light:
    'M8 5a3 3 0 1 0 0 6a3 3 0 0 0 0-6M8 1v1M8 14v1M1 8h1M14 8h1M3 3l.8.8M13 13l-.8-.8M3 13l.8-.8M13 3l-.8.8',
  dark: 'M13.8 9.8A6.2 6.2 0 1 1 6.2 2.2a5.6 5.6 0 0 0 7.6 7.6Z',
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo(): VNode {
  return (
    <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">
      <rect width="24" height="24" rx="6" />
      <path d="M12 6v5M7 17v-3a3 3 0 0 1 3-3h4a3 3 0 0 1 3 3v3" />
      <circle cx="12" cy="6.5" r="2.3" />
      <circle cx="7" cy="17" r="2.3" />
      <circle cx="17" cy="17" r="2.3" />
    </svg>
  );
}
