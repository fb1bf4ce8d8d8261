// This module reads and stores what one execution of a Roll must remember after a crash.
import type { ProgressStore } from '../progress.ts';

/** This is a Roll's checkpoint, apart from the mark of its command. */
export type RollProgress = {
  /** The UIDs of the pods to replace even if they are up to date. */
  originals?: string[];
  /** With `needsRestart`: the names of the pods that have been replaced. */
  replaced?: string[];
  /** What `lastChangeByOthers` gave when the current pod was chosen. */
  stateChange?: string;
};

export function progressOf(context: ProgressStore): RollProgress {
  return context.progress() ?? {};
}

export function storeProgress(context: ProgressStore, changes: RollProgress): Promise<void> {
  return context.checkpoint({ ...context.progress(), ...changes });
}
