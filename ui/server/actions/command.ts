// Writes the command that does what an action does. It is pure.
import { commandText, shellWord } from '../../../engine/api/explain/command.ts';
import type { ParameterInfo } from '../../../engine/index.ts';
import type { Texts } from '../../api/actions.ts';
import type { InstanceId } from '../../api/views.ts';
import type { ServerContext } from '../context.ts';

/** Returns the flags for a command that may execute a run. */
export function executingFlags({ clusterFlags, clusterDomain }: ServerContext): string[] {
  return clusterDomain ? [...clusterFlags, '--cluster-domain', clusterDomain] : clusterFlags;
}

/** A pasted command must not set a secret to a placeholder, so the shell refuses it until the variable is set. */
export function valueFlags(values: Texts, declarations: ParameterInfo[]): string[] {
  return Object.entries(values).map(([name, text]) => {
    const isPlain = declarations.some((each) => each.name === name && !each.isSecret);
    const variable = `KPLAN_VALUE_${name.replaceAll(/\W/g, '_')}`;
    return isPlain ? `-p ${shellWord(`${name}=${text}`)}` : `-p ${shellWord(`${name}=`)}"\${${variable}:?}"`;
  });
}

/** `quoted` are flags that are ready for the shell. */
export function commandFor(
  words: string[],
  { instance, namespace }: InstanceId,
  clusterFlags: string[],
  quoted: string[] = [],
): string {
  const command = commandText(
    { program: 'kplan', words: [...words, '--instance', instance], namespace },
    clusterFlags,
  );
  return [command, ...quoted].join(' ');
}
