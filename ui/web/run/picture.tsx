// This module draws a run as a flow chart: serial work from top to bottom, and parallel work between a fork and a join.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { RunNode } from '../../api/run-view.ts';
import { Link } from '../parts/link.tsx';
import { runLook } from '../parts/looks.ts';
import { Mark } from '../parts/status.tsx';
import { Duration } from '../parts/time.tsx';
import { withQuery } from '../state/routes.ts';
import { messageOf, type Shape, widthOf } from './shapes.ts';

/** The least width of a box, in pixels, at which branches still go side by side. */
const BRANCH_WIDTH = 200;

interface Drawing {
  /** How many boxes fit side by side. */
  room: number;
  selected?: string;
}

function NodeLink(props: { node: RunNode; label: string; isBox: boolean; selected?: string }): VNode {
  const { node, label, isBox, selected } = props;
  const look = runLook(node.state);
  const notes = [label, ...node.notes].filter(Boolean).join(' · ');
  const message = isBox ? messageOf(node) : node.message;
  return (
    <Link
      replace
      to={withQuery(location, { step: node.id === selected ? undefined : node.id })}
      class={`${isBox ? 'box' : 'group-title'} state-${node.state} tone-${look[2]}`}
      isCurrent={node.id === selected}
    >
      <Mark look={look} /> <b title={node.name}>{node.name}</b>{' '}
      {node.state !== 'SKIPPED' && <Duration of={node} />} {notes && <span class="notes">{notes}</span>}{' '}
      {message && <span class="message clamped">{message}</span>}
    </Link>
  );
}

function Drawn({ shape, room, selected }: Drawing & { shape: Shape }): VNode {
  if (shape.type === 'box')
    return <NodeLink isBox node={shape.node} label={shape.label} selected={selected} />;
  if (shape.type === 'group')
    return (
      <div class={`group group-${shape.node.type}`} role="group" aria-label={shape.node.name}>
        <NodeLink isBox={false} node={shape.node} label={shape.label} selected={selected} />
        <Drawn shape={shape.body} room={room} selected={selected} />
      </div>
    );
  const items = shape.items.map((item, index) => (
    <li key={'node' in item ? item.node.id : index}>
      <Drawn shape={item} room={room} selected={selected} />
    </li>
  ));
  if (shape.type === 'serial')
    return (
      <ol class="serial" aria-label="In order">
        {items}
      </ol>
    );
  return (
    <ul class={widthOf(shape) <= room ? 'parallel' : 'parallel-stacked'} aria-label="In parallel">
      {items}
    </ul>
  );
}

export function Picture({ shape, selected }: { shape: Shape; selected?: string }): VNode {
  const canvas = useRef<HTMLElement>(null);
  const [room, setRoom] = useState(1);
  useLayoutEffect(() => {
    const measure = (): void => setRoom(Math.floor((canvas.current?.clientWidth ?? 0) / BRANCH_WIDTH));
    measure();
    addEventListener('resize', measure);
    return () => removeEventListener('resize', measure);
  }, []);
  return (
    <section ref={canvas} class="card picture" aria-label="Plan">
      <Drawn shape={shape} room={room} selected={selected} />
    </section>
  );
}
