// This module arranges a run's nodes as boxes in series and in parallel. It is pure.
import type { RunNode } from '../../api/run-view.ts';

/** A box is one piece of work, and a group is a frame around others. `label` says what kind of work it is. */
export type Shape =
  | { type: 'box'; node: RunNode; label: string }
  | { type: 'group'; node: RunNode; label: string; body: Shape }
  | { type: 'serial' | 'parallel'; items: Shape[] };

function joined(type: RunNode['strategy'], shapes: Shape[]): Shape {
  const items = shapes.flatMap((shape) => (shape.type === type && 'items' in shape ? shape.items : [shape]));
  return items.length === 1 && items[0] ? items[0] : { type, items };
}

/** A plan's only phase adds nothing, unless it has something of its own to say. */
function isPlain({ notes, message, children }: RunNode): boolean {
  return notes.length === 0 && !message && children.length > 0;
}

/** The strategy orders the phases. The final check, undo and finally come after them. */
export function shapeOfPlan(nodes: RunNode[], strategy: RunNode['strategy']): Shape {
  const isLate = ({ type }: RunNode): boolean => ['finalCheck', 'undo', 'finally'].includes(type);
  const early = nodes.filter((node) => !isLate(node));
  const [only] = early;
  const work =
    early.length === 1 && only?.type === 'phase' && isPlain(only)
      ? shapeOfPlan(only.children, only.strategy)
      : joined(strategy, early.map(shapeOf));
  return joined('serial', [...(only ? [work] : []), ...nodes.filter(isLate).map(shapeOf)]);
}

function labelOf({ type, kind, children }: RunNode): string {
  if (type === 'step') return [...new Set(children.map((task) => task.kind))].filter(Boolean).join(', ');
  return type === 'phase' || type === 'plan' ? type : (kind ?? '');
}

/** A step's tasks are part of its box, unless one of them has called a plan. */
function isBox({ type, children }: RunNode): boolean {
  if (type !== 'step') return children.length === 0;
  return children.every((child) => child.type === 'task' && child.children.length === 0);
}

function shapeOf(node: RunNode): Shape {
  if (isBox(node)) return { type: 'box', node, label: labelOf(node) };
  const [only] = node.children;
  // A step and the one plan or task in it share a frame.
  const inner = node.type === 'step' && node.children.length === 1 && only ? only : node;
  const label = inner !== node && inner.type === 'plan' ? `plan ${inner.name}` : labelOf(node);
  if (inner.children.length === 0) return { type: 'box', node, label };
  return { type: 'group', node, label, body: shapeOfPlan(inner.children, inner.strategy) };
}

/** How many boxes wide the shape is if all its parallel work is side by side. */
export function widthOf(shape: Shape): number {
  if (shape.type === 'box') return 1;
  if (shape.type === 'group') return widthOf(shape.body);
  const widths = shape.items.map(widthOf);
  return shape.type === 'parallel' ? widths.reduce((sum, each) => sum + each, 0) : Math.max(0, ...widths);
}

/** Returns the nodes that the picture has a box or a frame for, each before those inside it. */
export function drawnNodes(shape: Shape): { node: RunNode; isBox: boolean }[] {
  if (shape.type === 'box') return [{ node: shape.node, isBox: true }];
  if (shape.type === 'group') return [{ node: shape.node, isBox: false }, ...drawnNodes(shape.body)];
  return shape.items.flatMap(drawnNodes);
}

/** Returns the box that a reader most likely wants to see: what failed, or else what the run waits for. */
export function focusOf(shape: Shape): RunNode | undefined {
  const boxes = drawnNodes(shape).flatMap((each) => (each.isBox ? [each.node] : []));
  const states = ['FAILED', 'AWAITING_APPROVAL', 'IN_PROGRESS', 'CANCELLED'];
  return states.map((state) => boxes.find((node) => node.state === state)).find(Boolean);
}

/** Returns what a box waits for, or why it ended badly. */
export function messageOf(node: RunNode): string | undefined {
  if (['COMPLETE', 'PENDING', 'SKIPPED'].includes(node.state)) return undefined;
  return node.message ?? node.children.find(({ state }) => state === node.state)?.message;
}
