// This module renders a Roll task's spec.
import type { RollPlan, RollTask } from '../../../schemas/generated/operator.ts';
import { SpecFields } from '../common/spec-fields.ts';
import type { TaskContext } from '../task.ts';

/** This is a Roll task's spec, with its templates rendered. The run renders the arguments of the plans. */
export interface RollSpec {
  name: string;
  container?: string;
  before?: string[];
  after?: string[];
  last?: string[];
  lastPod?: string;
  lastRole?: string;
  needsRestart?: string[];
  beforeLast?: RollPlan;
  afterEach?: RollPlan;
  all: boolean;
}

export function specOf(task: RollTask, context: TaskContext): RollSpec {
  const { spec } = task;
  const fields = new SpecFields(task, context);
  return {
    name: fields.name('statefulSet', spec.statefulSet),
    container: fields.optionalName('container', spec.container),
    before: spec.before && fields.command('before', spec.before),
    after: spec.after && fields.command('after', spec.after),
    last: spec.last && fields.command('last', spec.last),
    lastPod: fields.optionalName('lastPod', spec.lastPod),
    lastRole: fields.optionalName('lastRole', spec.lastRole),
    needsRestart: spec.needsRestart && fields.command('needsRestart', spec.needsRestart),
    beforeLast: spec.beforeLast,
    afterEach: spec.afterEach,
    all: fields.flag('all', spec.all),
  };
}
