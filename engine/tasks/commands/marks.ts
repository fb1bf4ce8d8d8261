// This module stores a record of a command that may be running, so that nothing starts it again too early.
import { isJsonObject, type Json } from '../../util/json.ts';
import type { ProgressStore } from '../progress.ts';
import { type Shell, SHELLS } from './shell.ts';

/** A mark records where a command runs. It is stored in the task's progress before the command begins. */
export type CommandMark = {
  namespace: string;
  pod: string;
  container: string;
  /** The pod's UID and the container's restart count. If either has changed, the command has ended. */
  life: string;
  /** The shell that supervises the command, if the container has one. */
  shell?: Shell;
  /** Present once the command has ended. */
  exitCode?: number;
};

/** These are the commands of one task whose end kplan did not see. The Instance keeps them for all later runs. */
export interface UnfinishedCommands {
  /** The same for this task in every run of this Instance. */
  id: string;
  list(): Promise<{ annotation: string; mark: CommandMark }[]>;
  add(mark: CommandMark): Promise<void>;
  remove(annotation: string): Promise<void>;
}

export function isCommandMark(value: Json | undefined): value is CommandMark {
  return (
    isJsonObject(value) &&
    [value.namespace, value.pod, value.container, value.life].every((each) => typeof each === 'string') &&
    (value.shell === undefined || SHELLS.some((shell) => shell === value.shell))
  );
}

export function currentMark(context: ProgressStore): CommandMark | undefined {
  const mark = context.progress()?.command;
  return isCommandMark(mark) ? mark : undefined;
}

/** Sets the mark in memory. `storeMark` also waits until it is stored. */
export function setMark(context: ProgressStore, mark: CommandMark | undefined): void {
  const { command: _earlier, ...others } = context.progress() ?? {};
  context.setProgress(mark ? { ...others, command: mark } : others);
}

export async function storeMark(context: ProgressStore, mark: CommandMark | undefined): Promise<void> {
  context.signal.throwIfAborted();
  setMark(context, mark);
  await context.checkpoint(context.progress() ?? {});
}
