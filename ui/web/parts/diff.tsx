// This module shows what changes: values, and objects line by line.
import type { VNode } from 'preact';
import type { ChangeView, DiffLine, DiffView } from '../../api/views.ts';
import type { Tone } from './looks.ts';
import { Notice } from './notice.tsx';

type ObjectDiff = DiffView['objects'][number];

const SIGNS: Record<DiffLine['type'], string> = { same: '  ', added: '+ ', removed: '- ', hunk: '' };
const TONES: Record<ObjectDiff['action'], Tone> = {
  create: 'good',
  change: 'busy',
  delete: 'bad',
  prune: 'bad',
};
/** A longer diff begins folded, so that the other objects stay in sight. */
const MOST_OPEN_LINES = 60;

function Value({ text }: { text?: string }): VNode {
  return text === undefined ? <span class="muted">not set</span> : <code>{text === '' ? '""' : text}</code>;
}

function ChangedValue({ change: { what, secret, before, after } }: { change: ChangeView }): VNode {
  if (secret) return <span class="muted">{what === 'argument' ? 'a secret' : 'changed (secret)'}</span>;
  if (what !== 'parameter' && before === undefined) return <Value text={after} />;
  return (
    <>
      <Value text={before} /> → <Value text={after} />
    </>
  );
}

export function Changes({ changes }: { changes: ChangeView[] }): VNode | null {
  if (changes.length === 0) return null;
  return (
    <ul class="changes">
      {changes.map((change) => (
        <li key={`${change.what}/${change.name}`}>
          <span class="change-name">{change.what === 'version' ? 'version' : change.name}</span>{' '}
          <ChangedValue change={change} />
        </li>
      ))}
    </ul>
  );
}

function ObjectLines({ object, home }: { object: ObjectDiff; home: string }): VNode {
  const { action, kind, name, namespace = home, lines, refused, unchecked } = object;
  return (
    <details class="diff" open={lines.length <= MOST_OPEN_LINES || refused !== undefined}>
      <summary>
        <span class={`tag tone-${TONES[action]}`}>{action}</span> <span class="muted">{kind}</span>{' '}
        <b>{name}</b>
        {namespace !== home && <span class="muted"> in namespace {namespace}</span>}
      </summary>
      {refused && (
        <Notice tone="bad" icon="cross" title="This would be refused">
          <p class="message">{refused}</p>
        </Notice>
      )}
      {unchecked && (
        <Notice tone="warn" icon="warning" title="The API server could not check this">
          <p class="message">{unchecked}</p>
        </Notice>
      )}
      <pre>
        {lines.map(({ type, text }) => (
          <span class={`diff-${type}`}>{`${SIGNS[type]}${text}\n`}</span>
        ))}
      </pre>
    </details>
  );
}

/** `home` is the Instance's namespace. */
export function ObjectDiffs({ objects, home }: { objects: ObjectDiff[]; home: string }): VNode {
  return (
    <div class="stack tight">
      {objects.map((object) => (
        <ObjectLines key={`${object.kind}/${object.namespace}/${object.name}`} object={object} home={home} />
      ))}
    </div>
  );
}
