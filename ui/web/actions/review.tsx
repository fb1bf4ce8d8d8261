// This module shows what an action would do, before the user confirms it.
import type { VNode } from 'preact';
import type { Preview } from '../../api/actions.ts';
import type { DiffView } from '../../api/views.ts';
import { Command } from '../parts/command.tsx';
import { Changes, ObjectDiffs } from '../parts/diff.tsx';
import { Notice } from '../parts/notice.tsx';

function Sentences({ texts }: { texts: string[] }): VNode {
  return (
    <ul class={texts.length > 1 ? 'bullets' : undefined}>
      {texts.map((text) => (
        <li class="message">{text}</li>
      ))}
    </ul>
  );
}

function Section({ title, children }: { title: string; children: VNode | false }): VNode | null {
  if (!children) return null;
  return (
    <section class="stack tight" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function Effects({ diff, home }: { diff: DiffView; home: string }): VNode {
  const { plans, changes, objects, actions, staying } = diff;
  const others = actions.map(({ description, certain }) =>
    certain ? description : `${description} (depending on what the tasks find)`,
  );
  return (
    <>
      <Section title="Changes">{changes.length > 0 && <Changes changes={changes} />}</Section>
      <Section title="Plans that would run">
        <p>{plans.join(', then ') || 'None'}</p>
      </Section>
      <Section title="Objects">
        {objects.length > 0 ? <ObjectDiffs objects={objects} home={home} /> : <p>No object would change.</p>}
      </Section>
      <Section title="What would stay">{staying.length > 0 && <Sentences texts={staying} />}</Section>
      <Section title="What else the plans would do">
        {others.length > 0 && <Sentences texts={others} />}
      </Section>
    </>
  );
}

/** `home` is the Instance's namespace. */
export function Review({ preview, home }: { preview: Preview; home: string }): VNode {
  const { summary, dangers, notes, diff, command } = preview;
  return (
    <>
      <p class="message lead">{summary}</p>
      {dangers.length > 0 && (
        <Notice tone="bad" icon="warning" title="This can destroy or interrupt something">
          <Sentences texts={dangers} />
        </Notice>
      )}
      {notes.length > 0 && (
        <Notice tone="plain" icon="info" title="Before you continue">
          <Sentences texts={notes} />
        </Notice>
      )}
      {diff && <Effects diff={diff} home={home} />}
      <Section title="The same from a terminal">
        <Command text={command} />
      </Section>
    </>
  );
}
