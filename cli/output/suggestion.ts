// The commands that kplan suggests get pasted, so they must reach the cluster that this one did.
import type { ClusterOptions } from '../options/options.ts';

let clusterFlags: string[] = [];

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

export function suggestFor({ kubeconfig, context }: ClusterOptions): void {
  clusterFlags = Object.entries({ kubeconfig, context }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, quoted(value)] : [],
  );
}

/** `words` are the command and its own flags. */
export function suggestion(words: string, instance: string, namespace: string): string {
  return ['kplan', words, '--instance', instance, '-n', namespace, ...clusterFlags].join(' ');
}
