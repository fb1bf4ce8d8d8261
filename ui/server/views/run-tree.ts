// Turns a run's status into the tree that its page draws. It is pure.
import { FINAL_CHECK } from '../../../engine/api/explain/run-cause.ts';
import { describeLoop, describePosition, shortItem } from '../../../engine/api/explain/step-position.ts';
import {
  type CallStatus,
  type FinalCheckStatus,
  isActive,
  type PlanRun,
  type State,
  type StepStatus,
  type TaskStatus,
} from '../../../engine/api/kplan-objects.ts';
import type { PlanStatus } from '../../../engine/api/run-steps.ts';
import type { PlanInfo } from '../../../engine/index.ts';
import type { JsonObject } from '../../../engine/util/json.ts';
import type { OutputView, RunNode } from '../../api/run-view.ts';
import { textOf } from './history.ts';

type Status = Pick<
  TaskStatus,
  'state' | 'message' | 'startedAt' | 'finishedAt' | 'since' | 'log' | 'outputs'
>;

/** A group has the first of these states that one of its steps has. */
const GROUP_STATES: State[] = [
  'AWAITING_APPROVAL',
  'IN_PROGRESS',
  'FAILED',
  'CANCELLED',
  'PENDING',
  'COMPLETE',
];

export function outputViews(outputs: JsonObject = {}): OutputView[] {
  return Object.entries(outputs).map(([name, value]) => ({ name, value: textOf(value) ?? 'null' }));
}

/** A status passes its message up to its parents, often with a prefix. */
function isSaidBelow(message: string, children: RunNode[]): boolean {
  return children.some(
    (child) => (child.message && message.includes(child.message)) || isSaidBelow(message, child.children),
  );
}

function node(head: Pick<RunNode, 'id' | 'type' | 'name'> & Partial<RunNode>, status: Status): RunNode {
  const { state, startedAt, finishedAt, log = [], outputs, since } = status;
  const { children = [] } = head;
  const message = status.message && !isSaidBelow(status.message, children) ? status.message : undefined;
  return {
    notes: [],
    jobs: [],
    strategy: 'serial',
    children,
    ...head,
    state,
    startedAt,
    finishedAt,
    message,
    log,
    since: message && isActive(state) ? (since ?? startedAt) : undefined,
    outputs: outputViews(outputs),
  };
}

function group(type: 'undo' | 'finally', id: string, children: RunNode[]): RunNode[] {
  if (children.length === 0) return [];
  const state = GROUP_STATES.find((each) => children.some((child) => child.state === each)) ?? 'SKIPPED';
  const times = { startedAt: children[0]?.startedAt, finishedAt: children.at(-1)?.finishedAt };
  return [node({ id, type, name: type, children }, { state, ...times })];
}

/** Builds the nodes of one run. A step's `path` is the one that the records of its Jobs name. */
class TreeBuilder {
  private readonly jobs = new Map<string, { uid: string; item?: string }[]>();

  constructor(
    private readonly run: PlanRun,
    private readonly plans: PlanInfo[],
  ) {
    for (const job of run.status?.jobs ?? []) {
      const key = `${job.step}\n${job.task}`;
      this.jobs.set(key, [...(this.jobs.get(key) ?? []), job]);
    }
  }

  nodes(): RunNode[] {
    const { spec, status } = this.run;
    if (!status) return [];
    const toCome: FinalCheckStatus = { state: 'PENDING' };
    const finalCheck = status.finalCheck ?? (isActive(status.state) && !status.stop ? toCome : undefined);
    const isChecked = finalCheck && finalCheck.state !== 'SKIPPED';
    const check = isChecked
      ? [node({ id: FINAL_CHECK, type: 'finalCheck', name: FINAL_CHECK }, finalCheck)]
      : [];
    const ending = [...this.undo(), ...this.finally('', status)];
    return [
      ...this.phases('', spec.plan, status),
      ...(finalCheck?.afterFinally ? [...ending, ...check] : [...check, ...ending]),
    ];
  }

  private phases(prefix: string, plan: string, { phases = [] }: PlanStatus): RunNode[] {
    const declared = this.plans.find(({ name }) => name === plan)?.phases;
    return phases.map((phase) => {
      const { name, loop, state, steps } = phase;
      const id = prefix + name;
      const strategy = declared?.find((each) => each.name === name)?.strategy ?? 'serial';
      const notes = [describeLoop(loop, state === 'COMPLETE')].filter(Boolean);
      return node(
        { id, type: 'phase', name, strategy, notes, children: steps.map((step) => this.step(id, step)) },
        phase,
      );
    });
  }

  private finally(prefix: string, status: PlanStatus): RunNode[] {
    const id = `${prefix}finally`;
    return group(
      'finally',
      id,
      (status.finally ?? []).map((step) => this.step(id, step)),
    );
  }

  /** One step may be undone once for each item, so its nodes' IDs get the entry's key. */
  private undo(): RunNode[] {
    const withKey = (each: RunNode, key: string): RunNode => ({
      ...each,
      id: `${each.id}@${key}`,
      children: each.children.map((child) => withKey(child, key)),
    });
    const steps = (this.run.status?.undo ?? [])
      .toReversed()
      .flatMap(({ step: undone, key, item, items, steps: own = [] }) =>
        own.map((step) => {
          const built = withKey(this.step(`${undone}/undo`, step, items), key);
          const notes = [`undoes ${undone}`, ...(item === undefined ? [] : [`item ${shortItem(item)}`])];
          return { ...built, notes: [...notes, ...built.notes] };
        }),
      );
    return group('undo', 'undo', steps);
  }

  private step(parent: string, step: StepStatus, items?: string): RunNode {
    const { name, call, tasks, plan, lastFailure } = step;
    const path = `${parent}/${name}`;
    const notes = [
      ...(plan === undefined || call ? [] : [`plan ${plan}`]),
      ...describePosition(step),
      ...(lastFailure ? [`the attempt before failed: ${lastFailure}`] : []),
    ];
    const children = call ? [this.call(`${path}/`, call)] : tasks.map((task) => this.task(path, task, items));
    return node({ id: path, type: 'step', name, notes, children }, step);
  }

  private task(path: string, task: TaskStatus, items: string | undefined): RunNode {
    const { name, kind, calls = [], stopping } = task;
    const jobs = (this.jobs.get(`${path}\n${name}`) ?? [])
      .filter(({ item }) => items === undefined || `${item}.`.startsWith(`${items}.`))
      .map(({ uid }) => uid);
    const notes = stopping && isActive(task.state) ? [`stopping: ${stopping.message}`] : [];
    const children = calls.map((call) => this.call(`${path}/${call.id}/`, call));
    return node({ id: `${path}:${name}`, type: 'task', name, kind, jobs, notes, children }, task);
  }

  private call(prefix: string, call: CallStatus): RunNode {
    const { plan } = call;
    const strategy = this.plans.find(({ name }) => name === plan)?.strategy ?? 'serial';
    const children = [...this.phases(prefix, plan, call), ...this.finally(prefix, call)];
    return node(
      { id: prefix, type: 'plan', name: plan, strategy, children },
      { ...call, outputs: undefined },
    );
  }
}

export function nodesOf(run: PlanRun, plans: PlanInfo[]): RunNode[] {
  return new TreeBuilder(run, plans).nodes();
}
