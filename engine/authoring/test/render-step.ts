// Runs a test's `render` step, which needs no cluster.
import { keyOf, refOf } from '../../api/kube-object.ts';
import { KNOWN_RESOURCES } from '../../kube/known-resources.ts';
import { offlineScope, planOf, renderPlan } from '../../package/offline-scope.ts';
import type { Package } from '../../package/package.ts';
import { compileCel } from '../../template/cel/program.ts';
import type { Scope } from '../../template/scope.ts';
import type { Json } from '../../util/json.ts';
import { didYouMean } from '../../util/suggest.ts';
import { type RenderedTask, renderTasks } from '../render-tasks.ts';
import { judgeCondition, judgeObjects } from './assertions.ts';
import { refusal, type StepResult } from './step-result.ts';
import type { ObjectAssertion, RenderAction, ValuesAt } from './test-files.ts';

/** Detects a misspelt kind, with which `absent` could never fail. On a cluster, the server does this check. */
function misspeltKind({ kind = '', apiVersion }: ObjectAssertion, { files }: Package): string | undefined {
  const written = Object.values(files).flatMap((text) => [...text.matchAll(/\bkind"?: *["']?(\w+)/g)]);
  const builtIn = [...KNOWN_RESOURCES.keys()].map((key) => key.slice(key.lastIndexOf('/') + 1));
  const kinds = [...builtIn, ...written.map(([, name = '']) => name)];
  const hint = apiVersion !== undefined || kinds.includes(kind) ? '' : didYouMean(kind, kinds);
  return hint ? `unknown kind ${kind}${hint}; if it is right, give its apiVersion` : undefined;
}

/** `all` holds the tasks of the whole plan. A task in a loop is there once for each item. */
function judgeTask(
  { task = '', that, absent }: ObjectAssertion,
  all: RenderedTask[],
  pkg: Package,
  scope: Scope,
): string | undefined {
  const names = pkg.operator.tasks.map(({ name }) => name);
  if (!names.includes(task)) return `the package has no task ${task}${didYouMean(task, names)}`;
  const uses = all.filter(({ name }) => name === task);
  if (absent) return uses.length > 0 ? `expected task ${task} not to run, but it may` : undefined;
  if (uses.length === 0) return `task ${task} does not run in this plan with these values`;
  const error = uses.find((use) => use.error)?.error;
  if (error || that === undefined) return error && `task ${task} cannot be rendered: ${error}`;
  const specs = uses.map(({ spec }) => spec ?? {});
  if (specs.length > 1 && compileCel(that).reads.some(({ name }) => name === 'spec'))
    return `task ${task} runs ${specs.length} times: read the list specs`;
  return judgeCondition(that, { scope, extra: { spec: specs[0] ?? {}, specs } });
}

export function renderStep(pkg: Package, action: RenderAction, values: ValuesAt): StepResult {
  const { plan = 'deploy', outputs, state, platform } = action;
  try {
    // A test's secret values are written in the test, so there is nothing to hide.
    const shared = { instance: { name: action.instance }, platform, revealSecrets: true };
    const previous =
      action.previous &&
      offlineScope(pkg, { ...shared, params: values(['render', 'previous'], pkg.parameters) }).params;
    const params = values(['render', 'parameters'], pkg.parameters);
    const args = values(['render', 'args'], planOf(pkg, plan).parameters ?? []);
    const scope = offlineScope(pkg, { ...shared, plan, params, args, outputs, state, previous });
    const rendered = renderPlan(pkg, scope).flatMap(({ objects }) => objects);
    // If an object is applied twice, the last version counts.
    const objects = [...new Map(rendered.map((object) => [keyOf(refOf(object)), object])).values()];
    const check: StepResult['check'] = async (assertion) => {
      if (typeof assertion === 'string')
        return judgeCondition(assertion, { scope, extra: { objects: objects as unknown as Json } });
      if (assertion.task !== undefined) return judgeTask(assertion, renderTasks(pkg, scope), pkg, scope);
      return misspeltKind(assertion, pkg) ?? judgeObjects(assertion, objects, { scope, extra: {} });
    };
    return { state: 'COMPLETE', message: '', plans: [], check };
  } catch (error) {
    return { ...refusal(error), check: async () => 'nothing was rendered to assert on' };
  }
}
