// Drives the state machine with no cluster: tasks end when a test says so, and time passes only on request.
import { stepsOfPlan } from '../../../engine/package/outline.ts';
import type { Plan, Task } from '../../../engine/package/package.ts';
import { advance } from '../../../engine/plan/advance.ts';
import {
  checkEnded,
  planRequested,
  taskCompleted,
  taskFailed,
  taskStopped,
} from '../../../engine/plan/events.ts';
import { itemOf } from '../../../engine/plan/frame.ts';
import { initialCall, initialStatus } from '../../../engine/plan/initial-status.ts';
import type { ActiveTask, Evaluator } from '../../../engine/plan/pass.ts';
import { InputError } from '../../../engine/util/errors.ts';

/** Conditions are `true`, `false`, `odd` (the item) or anything else, which is an error. Lists are JSON. */
const expressions: Pick<Evaluator, 'condition' | 'list' | 'call'> = {
  call: (plan, args) => ({ plan, args }),
  condition(expression, frame) {
    if (expression === 'odd') return Number(itemOf(frame)) % 2 === 1;
    if (expression === 'true' || expression === 'false') return expression === 'true';
    throw new InputError(`cannot evaluate ${expression}`);
  },
  list: (expression) => JSON.parse(expression),
};

export function simulate(plan: Plan, others: Record<string, Plan> = {}) {
  const plans = { own: plan, ...others };
  const names = Object.entries(plans).flatMap(([name, each]) =>
    stepsOfPlan(name, each).flatMap(({ step }) => step.tasks),
  );
  const tasks = names.map(
    (name) => ({ name, kind: name.startsWith('approve') ? 'Approve' : 'Apply', spec: {} }) as Task,
  );
  const operator = { plans, tasks };
  const evaluator = { ...expressions, operator, planName: 'own' };
  const run = {
    operator,
    now: 0,
    status: initialStatus(plan, tasks, 0),
    next: { tasks: [] } as ReturnType<typeof advance>,
    advance: () => (run.next = advance(plan, run.status, run.now, evaluator)),
    active: () => run.next.tasks.map(({ status }) => status.name + (status.stopping ? '!' : '')),
    find: (name: string) => run.next.tasks.find(({ status }) => status.name === name)!,
    /** As an executor that takes over sees it. */
    reload() {
      run.status = JSON.parse(JSON.stringify(run.status));
      run.advance();
    },
    pass(milliseconds: number) {
      run.now += milliseconds;
      run.advance();
    },
    complete(task: ActiveTask, outputs?: Record<string, string>) {
      taskCompleted(run.status, task, { outputs }, run.now);
      run.advance();
    },
    fail(task: ActiveTask, permanent = false) {
      taskFailed(task, `${task.status.name} broke`, permanent);
      run.advance();
    },
    ask(task: ActiveTask, id: string, called: string) {
      planRequested(task, { id, ...initialCall({ plan: called }, operator, run.now) });
      run.advance();
    },
    stopped(task: ActiveTask) {
      taskStopped(task, run.now);
      run.advance();
    },
    check(failure?: string) {
      checkEnded(run.status, failure, run.now);
      run.advance();
    },
  };
  run.advance();
  return run;
}
