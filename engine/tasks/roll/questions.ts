// This module asks the pods of a Roll which of them need a restart, and which goes last.
import type { Pod } from '../../health/built-in-kinds.ts';
import { podRoles } from '../../objects/roles/label-pods.ts';
import type { Repeater } from '../commands/pod-command.ts';
import type { CommandRunner } from '../commands/runner.ts';
import { type TaskContext, TaskFailure } from '../task.ts';
import { progressOf, storeProgress } from './progress.ts';
import type { RollSpec } from './spec.ts';

/** This is the pod to replace next. `isLast` says that only pods which go last are left. */
export interface Choice {
  pod: Pod;
  isLast: boolean;
}

/** Each method gives up if a pod has no answer. The Roll then looks at the cluster again, and asks again. */
export class Questions {
  /** The UIDs of the pods that have said that they need no restart. */
  private readonly current = new Set<string | undefined>();

  constructor(
    private readonly spec: RollSpec,
    private readonly context: TaskContext,
    private readonly commands: CommandRunner,
    private readonly repeater: Repeater,
  ) {}

  /** Returns whether all these pods need no restart. The first that does is stored as one to replace. */
  async needNoRestart(pods: Pod[]): Promise<boolean> {
    for (const pod of this.spec.needsRestart ? pods : []) {
      const { name, uid = '' } = pod.metadata;
      if (this.current.has(uid)) continue;
      const answer = await this.ask('needsRestart', pod);
      if (answer === undefined) return false;
      if (!answer) {
        this.current.add(uid);
        continue;
      }
      const { originals = [], replaced = [] } = progressOf(this.context);
      if (replaced.includes(name)) {
        const message = `Pod ${name} has been replaced, but its needsRestart command still says yes`;
        throw new TaskFailure(message, { permanent: true });
      }
      await storeProgress(this.context, { originals: [...originals, uid] });
      return false;
    }
    return true;
  }

  /** Returns the first candidate that does not go last, or else the first of all. */
  async choose(candidates: Pod[]): Promise<Choice | undefined> {
    const [first] = candidates;
    if (!first) return undefined;
    const { last, lastPod, lastRole, beforeLast } = this.spec;
    const isOnly = candidates.length === 1;
    if ((last ?? lastPod ?? lastRole) === undefined || (isOnly && !beforeLast))
      return { pod: first, isLast: isOnly };
    const names = await this.namesThatGoLast();
    for (const pod of candidates) {
      const isLast = last ? await this.ask('last', pod) : names.includes(pod.metadata.name);
      if (isLast === undefined) return undefined;
      if (!isLast) return { pod, isLast };
    }
    return { pod: first, isLast: true };
  }

  private async namesThatGoLast(): Promise<string[]> {
    const { lastPod, lastRole } = this.spec;
    if (lastRole === undefined) return lastPod === undefined ? [] : [lastPod];
    const { package: pkg, scope, owner, cluster } = this.context;
    const roles = await podRoles({ pkg, scope, owner }, cluster);
    return roles.filter(({ role }) => role === lastRole).map(({ pod }) => pod.metadata.name);
  }

  /** After an exit code other than 0 or 1, it waits for a moment and returns undefined. */
  private async ask(question: 'last' | 'needsRestart', pod: Pod): Promise<boolean | undefined> {
    const { container, [question]: command = [] } = this.spec;
    const result = await this.commands.run(pod, { container, command });
    if (result.exitCode === 0 || result.exitCode === 1) return result.exitCode === 0;
    const summary = `Pod ${pod.metadata.name}: ${question} exited with ${result.exitCode}, not 0 (yes) or 1 (no)`;
    await this.repeater.again(summary, result);
    return undefined;
  }
}
