// This module says which forEach item and which attempt a step is at. It is pure.
import { counted } from '../../util/counted.ts';
import type { Loop, StepStatus } from '../kplan-objects.ts';

export function shortItem(item: string): string {
  return item.length > 40 ? `${item.slice(0, 39)}…` : item;
}

export function describeLoop(loop: Loop | undefined, finished: boolean): string {
  if (!loop) return '';
  const { items, position, skipped } = loop;
  const item = items[position];
  if (item !== undefined && !finished) {
    return `item ${position + 1} of ${items.length}: ${shortItem(item)}`;
  }
  return `${counted(items.length, 'item')}${skipped ? `, ${skipped} skipped` : ''}`;
}

/** The forEach position and the attempt, where there is something to say. */
export function describePosition({ loop, state, attempt = 1 }: StepStatus): string[] {
  return [describeLoop(loop, state === 'COMPLETE'), attempt > 1 ? `attempt ${attempt}` : ''].filter(Boolean);
}
