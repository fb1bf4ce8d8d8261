// This module writes the commands that kplan suggests. People paste them, so they must reach the same cluster.
import {
  type Advice,
  adviceText,
  clusterFlagsOf,
  type Command,
  commandText,
} from '../../engine/api/explain/command.ts';
import type { ClusterOptions } from '../options/options.ts';
import type { Line } from './line.ts';

let flags: string[] = [];

/** Remembers the flags with which this command chose its cluster. */
export function suggestFor(options: ClusterOptions): void {
  flags = clusterFlagsOf(options);
}

/** `words` are the command and its own flags. */
export function suggestion(words: string, instance: string, namespace: string): string {
  return commandText(
    { program: 'kplan', words: [...words.split(' '), '--instance', instance], namespace },
    flags,
  );
}

/** Writes a command that needs no namespace. */
export function clusterCommand(program: Command['program'], ...words: string[]): string {
  return commandText({ program, words }, flags);
}

export function adviceLines(advice: Advice[]): Line[] {
  return advice.map((each) => [adviceText(each, flags)]);
}
