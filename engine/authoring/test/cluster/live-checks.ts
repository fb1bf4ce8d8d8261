// Checks a step's assertions against what is in the cluster, and evaluates the step's outputs.
import type { Cluster } from '../../../kube/cluster.ts';
import type { View } from '../../../kube/view.ts';
import { ownedObjects } from '../../../removal/find/owned-objects.ts';
import { evaluate } from '../../../template/cel/evaluate.ts';
import { compileCel } from '../../../template/cel/program.ts';
import { parseDuration } from '../../../util/duration.ts';
import type { Json, JsonObject } from '../../../util/json.ts';
import { judgeCondition, judgeObjects, type Reader } from '../assertions.ts';
import type { ObjectAssertion } from '../test-files.ts';
import { type Focus, readSurroundings, usualVersionOf } from './surroundings.ts';

/** Reads what a plain expression can use. `names` are those that the step adds, such as `stdout`. */
async function readerFor(
  expression: string,
  cluster: Cluster,
  focus: Focus,
  names: JsonObject,
): Promise<Reader> {
  const { instance, scope, extra } = await readSurroundings(cluster, focus);
  const wanted = instance && compileCel(expression).reads.some(({ name }) => name === 'objects');
  const objects = wanted
    ? await ownedObjects(cluster, instance, (error) => {
        throw error;
      })
    : [];
  return { scope, extra: { ...extra, ...names, objects: objects as unknown as Json }, redact: focus.redact };
}

export async function evaluateLive(
  cluster: Cluster,
  focus: Focus,
  expression: string,
  names: JsonObject,
): Promise<Json> {
  const { scope, extra } = await readerFor(expression, cluster, focus, names);
  return evaluate(expression, scope, extra);
}

export async function checkLive(
  cluster: Cluster,
  focus: Focus,
  assertion: string | ObjectAssertion,
  names: JsonObject,
): Promise<string | undefined> {
  if (typeof assertion === 'string')
    return judgeCondition(assertion, await readerFor(assertion, cluster, focus, names));
  const judge = async (view: View): Promise<string | undefined> => {
    const { instance, scope, extra, render } = await readSurroundings(view, focus);
    const { kind = '', name, apiVersion = usualVersionOf(kind, instance) } = assertion;
    const objects = await view.list({ apiVersion, kind, namespace: focus.namespace });
    const reader = { scope, extra: { ...extra, ...names }, redact: focus.redact };
    return judgeObjects({ ...assertion, name: name && render(name) }, objects, reader);
  };
  return assertion.within === undefined ? judge(cluster) : eventually(cluster, assertion.within, judge);
}

async function eventually(
  cluster: Cluster,
  within: string,
  judge: (view: View) => Promise<string | undefined>,
): Promise<string | undefined> {
  const signal = AbortSignal.timeout(parseDuration(within) ?? 0);
  try {
    await cluster
      .with({ signal })
      .until(async (view) => ((await judge(view)) ? undefined : true), { confirm: true });
    return undefined;
  } catch (error) {
    if (!signal.aborted) throw error;
    const problem = await judge(cluster);
    return problem && `after ${within}, ${problem}`;
  }
}
