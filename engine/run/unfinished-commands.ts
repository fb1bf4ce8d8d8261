// Records each command that has begun but not ended as an annotation of the Instance. An annotation survives the end of
// the run and a restore from a backup, and a user can remove one that kplan cannot check.
import { derivedName, shortHash } from '../api/derived-name.ts';
import { API_VERSION } from '../api/labels.ts';
import { type CommandMark, isCommandMark, type UnfinishedCommands } from '../tasks/commands/marks.ts';
import type { Json } from '../util/json.ts';
import type { RunContext } from './run-context.ts';

const PREFIX = 'unfinished.kplan.dev/';

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

export function unfinishedCommands(task: string, { records, owner }: RunContext): UnfinishedCommands {
  const { namespace, name } = owner;
  const ref = { apiVersion: API_VERSION, kind: 'Instance', namespace, name };
  const annotationOf = (mark: CommandMark): string =>
    PREFIX + derivedName(task, [mark.namespace, mark.pod, mark.container]);
  const write = async (annotation: string, value: string | null): Promise<void> => {
    await records.patch(ref, { metadata: { annotations: { [annotation]: value } } });
  };
  return {
    id: `kplan-${shortHash([namespace, name, task], 12)}`,
    async list() {
      const annotations = Object.entries((await records.get(ref))?.metadata.annotations ?? {});
      return annotations.flatMap(([annotation, text]) => {
        const mark = annotation.startsWith(PREFIX) ? parsed(text) : undefined;
        return isCommandMark(mark) && annotationOf(mark) === annotation ? [{ annotation, mark }] : [];
      });
    },
    add: (mark) => write(annotationOf(mark), JSON.stringify(mark)),
    remove: (annotation) => write(annotation, null),
  };
}
