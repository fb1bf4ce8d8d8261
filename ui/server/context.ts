// Declares what all parts of the server share.
import { type Advice, commandText } from '../../engine/api/explain/command.ts';
import type { Client } from '../../engine/index.ts';
import type { AdviceView } from '../api/views.ts';

/** The connection and the settings of one `kplan ui`. */
export interface ServerContext {
  client: Client;
  /** The flags with which a command reaches the same cluster. */
  clusterFlags: string[];
  clusterDomain?: string;
  readOnly: boolean;
  /** Aborts when the server stops. */
  signal: AbortSignal;
  /** Prints a line in the server's terminal. */
  log(text: string): void;
}

export function adviceViews(
  advice: Advice[],
  { clusterFlags }: Pick<ServerContext, 'clusterFlags'>,
): AdviceView[] {
  return advice.map(({ text, command }) => ({
    text,
    command: command && commandText(command, clusterFlags),
  }));
}
