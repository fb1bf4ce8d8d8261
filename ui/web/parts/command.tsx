// This module shows commands that the user can copy.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdviceView } from '../../api/views.ts';
import { Icon } from './icon.tsx';

export function Command({ text }: { text: string }): VNode {
  const [result, setResult] = useState('');
  const copy = (): void =>
    void navigator.clipboard.writeText(text).then(
      () => setResult('Copied'),
      () => setResult('Not copied'),
    );
  return (
    <div class="command">
      <code>
        {/* A line must not break after the hyphen of a flag. */}
        {text.split(/(\s+)/).map((word) => (word.trim() ? <span>{word}</span> : word))}
      </code>
      <span class="second" aria-live="polite">
        {result}
      </span>
      <button
        type="button"
        class="icon-button"
        aria-label="Copy the command"
        title="Copy"
        onClick={copy}
        onBlur={() => setResult('')}
      >
        <Icon name="copy" />
      </button>
    </div>
  );
}

/** It is folded, because the page has a button for most of what the commands do. */
export function Advice({ advice }: { advice: AdviceView[] }): VNode | null {
  if (advice.length === 0) return null;
  return (
    <details class="advice">
      <summary>What to do next</summary>
      {advice.map(({ text, command }) => (
        <div key={text}>
          <p>{text}</p>
          {command && <Command text={command} />}
        </div>
      ))}
    </details>
  );
}
