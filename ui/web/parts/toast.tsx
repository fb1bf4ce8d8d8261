// This module shows a short message for a few seconds, also across a change of page.
import type { VNode } from 'preact';
import { createStore } from '../state/store.ts';

const SHOWN_FOR = 6000;
const message = createStore('');
let timer: ReturnType<typeof setTimeout> | undefined;

export function announce(text: string): void {
  message.set(text);
  clearTimeout(timer);
  timer = setTimeout(() => message.set(''), SHOWN_FOR);
}

export function Toast(): VNode {
  const text = message.use();
  return (
    <div class="toast" role="status">
      {text && <p>{text}</p>}
    </div>
  );
}
