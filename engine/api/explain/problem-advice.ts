// This module says how to look into each kind of problem, and how to create an object that is missing. It is pure.
import type { Problem } from '../kplan-objects.ts';
import type { Advice } from './command.ts';

function kubectl(text: string, { namespace }: Problem, ...words: string[]): Advice {
  return { text, command: { program: 'kubectl', words, namespace } };
}

export function createMissing(problem: Problem): Advice {
  const { kind = '', name = '', key, neededKeys = ['KEY'] } = problem;
  const what = `the missing ${kind}`;
  if (key) {
    const patch = JSON.stringify({ [kind === 'Secret' ? 'stringData' : 'data']: { [key]: 'VALUE' } });
    return kubectl('Add the missing key', problem, 'patch', kind.toLowerCase(), name, '-p', patch);
  }
  const values = neededKeys.map((each) => `--from-literal=${each}=VALUE`);
  if (kind === 'Secret')
    return kubectl(`Create ${what}`, problem, 'create', 'secret', 'generic', name, ...values);
  if (kind === 'ConfigMap') return kubectl(`Create ${what}`, problem, 'create', 'configmap', name, ...values);
  if (kind === 'ServiceAccount') return kubectl(`Create ${what}`, problem, 'create', 'serviceaccount', name);
  return { text: `Create ${what} ${name} in namespace ${problem.namespace}` };
}

/** Returns the command that shows more about the problem, if there is one. Its pod must still exist. */
export function lookInto(problem: Problem): Advice[] {
  const { type, pod, container = '', name } = problem;
  if (type === 'Volume' && name)
    return [kubectl('To see why the claim is unbound', problem, 'describe', 'pvc', name)];
  if (!pod || type === 'ImagePull' || type === 'MissingObject') return [];
  if (type === 'CrashLoop')
    return [kubectl('To read the whole log', problem, 'logs', pod, '-c', container, '--previous')];
  if (type === 'Probe') return [kubectl("To read the pod's log", problem, 'logs', pod, '-c', container)];
  return [kubectl("To see the pod's requests and events", problem, 'describe', 'pod', pod)];
}

/** An error has this as its `cause` if creating an object would fix it. */
export class MissingObject {
  constructor(readonly problem: Omit<Problem, 'type'>) {}
}

/** Returns the command that creates the object whose absence caused the error, if that was the cause. */
export function adviceForError(error: unknown): Advice[] {
  if (error instanceof MissingObject) return [createMissing({ type: 'MissingObject', ...error.problem })];
  return error instanceof Error ? adviceForError(error.cause) : [];
}
