// This module describes the commands that kplan suggests, and writes them so that they can be pasted into a shell.

/** A command is kept as data, so that whoever shows it can add the flags that select the cluster. */
export interface Command {
  program: 'kplan' | 'kubectl';
  words: string[];
  namespace?: string;
}

/** A piece of advice says what to do, and usually with which command. */
export interface Advice {
  text: string;
  command?: Command;
}

export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** Returns the flags with which a command chose its cluster, so that a suggested one reaches the same cluster. */
export function clusterFlagsOf({ kubeconfig, context }: { kubeconfig?: string; context?: string }): string[] {
  return Object.entries({ kubeconfig, context }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, value] : [],
  );
}

/** `clusterFlags` are words such as `--context` and `prod`, which kplan and kubectl both understand. */
export function commandText({ program, words, namespace }: Command, clusterFlags: string[] = []): string {
  return [program, ...words, ...(namespace ? ['-n', namespace] : []), ...clusterFlags]
    .map(shellWord)
    .join(' ');
}

export function kubectlText(words: string[], clusterFlags: string[]): string {
  return commandText({ program: 'kubectl', words }, clusterFlags);
}

export function adviceText({ text, command }: Advice, clusterFlags?: string[]): string {
  return command ? `${text}: ${commandText(command, clusterFlags)}` : `${text}.`;
}
