// This module writes out the short forms of operator.yaml: a step that is its own task, and a plan without phases.
// All other code sees one shape, in which plans have phases and steps list tasks by name.
import { isDeepStrictEqual } from 'node:util';
import type * as Written from '../../schemas/generated/operator.ts';
import { definitionOfKind } from '../tasks/definitions/registry.ts';
import type { Path } from '../template/data.ts';
import type { YamlDocument } from '../template/yaml/read.ts';
import type { Json } from '../util/json.ts';
import { didYouMean } from '../util/suggest.ts';
import type { Findings } from './findings.ts';
import type { OperatorFile, Plan, Step, Task } from './package.ts';

/** The name of the phase of a plan that lists its steps directly. */
export const ONLY_PHASE = 'main';

/**
 * Returns the document in the long form, with the author's positions, or undefined if a step makes no sense.
 * A library may list tasks that it lacks.
 */
export function expandShortForms(
  document: YamlDocument,
  findings: Findings,
  { isLibrary = false } = {},
): YamlDocument | undefined {
  return new Expansion(document, findings).result(isLibrary);
}

class Expansion {
  readonly #document: YamlDocument;
  readonly #findings: Findings;
  readonly #written: Written.OperatorFile;
  readonly #sharedNames: ReadonlySet<string>;
  /** The tasks that are written in steps, with the paths of those steps. */
  readonly #inline: { task: Task; path: Path }[] = [];
  /** The same, by plan and name. */
  readonly #inlineByName = new Map<string, Task>();
  readonly #unknownTasks: { name: string; path: Path }[] = [];
  #broken = false;

  constructor(document: YamlDocument, findings: Findings) {
    this.#document = document;
    this.#findings = findings;
    this.#written = document.value as unknown as Written.OperatorFile;
    this.#sharedNames = new Set(this.#written.tasks?.map(({ name }) => name));
  }

  result(isLibrary: boolean): YamlDocument | undefined {
    const { tasks = [], plans } = this.#written;
    const expanded = Object.entries(plans).map(([name, plan]) => [name, this.#plan(name, plan)] as const);
    const operator: OperatorFile = {
      ...this.#written,
      tasks: [...tasks, ...this.#inline.map(({ task }) => task)],
      plans: Object.fromEntries(expanded),
    };
    for (const { name, path } of isLibrary ? [] : this.#unknownTasks)
      this.#refuse(path, this.#describeUnknown(name));
    if (this.#broken) return undefined;
    return this.#document.rearranged(operator as unknown as Json, (path) => [
      this.#document,
      this.#toWritten(path),
    ]);
  }

  #toWritten(path: Path): Path {
    const [section, key = '', field, , ...rest] = path;
    if (section === 'tasks') {
      const inline = this.#inline[Number(key) - (this.#written.tasks?.length ?? 0)];
      return inline && path.length > 1 ? [...inline.path, ...path.slice(2)] : path;
    }
    const isShort = section === 'plans' && field === 'phases' && this.#written.plans[key]?.steps;
    return isShort ? [section, key, ...rest] : path;
  }

  #plan(name: string, { steps, phases, finally: last, ...rest }: Written.Plan): Plan {
    const path = ['plans', name];
    if (steps && phases)
      this.#giveUp([...path, 'steps'], `plan ${name} has both steps and phases: put the steps in a phase`);
    if (!steps && !phases) this.#giveUp(path, `${name} needs steps or phases`);
    const expand = (list: Written.Step[], ...at: Path): Step[] => this.#steps(name, list, [...path, ...at]);
    const { strategy, ...settings } = rest;
    const plan: Plan = steps
      ? {
          ...settings,
          phases: [{ name: ONLY_PHASE, ...(strategy && { strategy }), steps: expand(steps, 'steps') }],
        }
      : {
          ...rest,
          phases: (phases ?? []).map((phase, index) => ({
            ...phase,
            steps: expand(phase.steps, 'phases', index, 'steps'),
          })),
        };
    return last ? { ...plan, finally: expand(last, 'finally') } : plan;
  }

  #steps(plan: string, steps: Written.Step[], at: Path): Step[] {
    return steps.map((written, index) => {
      const path = [...at, index];
      const { kind, spec: _spec, undo, tasks = [], ...rest } = written;
      this.#checkForm(written, path);
      if (kind !== undefined) this.#addTask(plan, written, path);
      for (const [position, name] of tasks.entries()) {
        if (!this.#sharedNames.has(name))
          this.#unknownTasks.push({ name, path: [...path, 'tasks', position] });
      }
      const step = { ...rest, tasks: kind === undefined ? tasks : [written.name] };
      return undo ? { ...step, undo: this.#steps(plan, undo, [...path, 'undo']) } : step;
    });
  }

  #checkForm(step: Written.Step, path: Path): void {
    const { name, kind, spec, plan, args } = step;
    const [first, second] = (['tasks', 'kind', 'plan'] as const).filter((key) => step[key] !== undefined);
    if (second)
      this.#giveUp([...path, second], `step ${name} has both ${first} and ${second}: make it two steps`);
    else if (spec !== undefined && kind === undefined)
      this.#giveUp([...path, 'spec'], `step ${name} has a spec, so it needs a kind, such as kind: Apply`);
    else if (!first) this.#giveUp(path, `step ${name} needs tasks, or kind and spec, or plan`);
    else if (args !== undefined && plan === undefined)
      this.#refuse([...path, 'args'], `step ${name} has args, which only a step that calls a plan can have`);
  }

  #addTask(plan: string, { name, kind, spec, description }: Written.Step, path: Path): void {
    const definition = definitionOfKind(kind);
    // The schema has reported an unknown kind.
    if (!definition) this.#broken = true;
    else if (spec === undefined && !definition.specIsOptional) this.#giveUp(path, `step ${name} needs spec`);
    const task = { name, kind, ...(description && { description }), spec: spec ?? {}, plan } as Task;
    const other = this.#inlineByName.get(`${plan}/${name}`);
    // A step that is repeated, as with a YAML alias, is one task that runs twice.
    if (other && other.kind === kind && isDeepStrictEqual(other.spec, task.spec)) return;
    if (other || this.#sharedNames.has(name)) {
      const rival = other ? `another step of plan ${plan}` : 'an entry of tasks';
      this.#giveUp(
        [...path, 'name'],
        `duplicate task ${name}: this step and ${rival} would both give outputs.${name}, so rename one`,
      );
    }
    this.#inline.push({ task, path });
    this.#inlineByName.set(`${plan}/${name}`, task);
  }

  #describeUnknown(name: string): string {
    const inline = this.#inline.find(({ task }) => task.name === name);
    return inline
      ? `unknown task ${name}: it is written in a step of plan ${inline.task.plan}, so move it to tasks to list it here`
      : `unknown task ${name}${didYouMean(name, this.#sharedNames)}`;
  }

  #refuse(path: Path, problem: string): void {
    this.#findings.error('plan', this.#document.place(path), problem);
  }

  #giveUp(path: Path, problem: string): void {
    this.#refuse(path, problem);
    this.#broken = true;
  }
}
