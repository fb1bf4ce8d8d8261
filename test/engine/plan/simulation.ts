// Drives the state machine with no cluster: tasks end when a test says so, and time passes only on request.
import type { Plan, Task } from '../../../engine/package/package.ts';
import { advance } from '../../../engine/plan/advance.ts';
import { checkEnded, taskCompleted, taskFailed, taskStopped } from '../../../engine/plan/events.ts';
import { itemOf } from '../../../engine/plan/frame.ts';
import { initialStatus } from '../../../engine/plan/initial-status.ts';
import type { ActiveTask, Evaluator } from '../../../engine/plan/pass.ts';
import { InputError } from '../../../engine/util/errors.ts';

/** Conditions are `true`, `false`, `odd` (the item) or anything else, which is an error. Lists are JSON. */
const evaluator: Evaluator = {
  condition(expression, frame) {
    if (expression === 'odd') return Number(itemOf(frame)) % 2 === 1;
    if (expression === 'true' || expression === 'false') return expression === 'true';
    throw new InputError(`cannot evaluate ${expression}`);
  },
  list: (expression) => JSON.parse(expression),
};

export function simulate(plan: Plan) {
  const names = [...plan.phases.flatMap(({ steps }) => steps), ...(plan.finally ?? [])].flatMap(
    ({ tasks }) => tasks,
  );
  const tasks = names.map(
    (name) => ({ name, kind: name.startsWith('approve') ? 'Approve' : 'Apply', spec: {} }) as Task,
  );
  const run = {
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
