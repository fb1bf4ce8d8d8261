// Marks the spec that a rollback wrote. An update can give the same spec, but a chart runs other hooks for it.
import type { Instance } from './kplan-objects.ts';

const ROLLBACK = 'kplan.dev/rollback';

/** Returns the annotation for the Instance. Any later spec has another generation, so it needs no removal. */
export function rollbackMark({ metadata }: Instance, generation: number): Record<string, string> {
  // A restore from a backup starts the generations again, under a new UID.
  return { [ROLLBACK]: `${metadata.uid}/${generation}` };
}

/** Whether the spec that is being rolled out was written by a rollback. */
export function isRollingBack({ metadata, status }: Instance): boolean {
  return metadata.annotations?.[ROLLBACK] === `${metadata.uid}/${status?.observedGeneration}`;
}
