// Checks of the objects that the templates yield.
import { formatPath, typeName, valueAt, type Path } from '../../template/data.ts';
import { InputError } from '../../values/errors.ts';
import { isJsonObject } from '../../values/json.ts';
import { groupKind, groupOf } from '../../values/kube-object.ts';
import type { Verification } from './context.ts';
import { checkRemovedApi } from './removed-apis.ts';
import type { Rendering } from './renderings.ts';
import { containersOf, listAt, podSpecPath, restrictedDemands } from './restricted.ts';

// Groups under k8s.io that are installed as CRDs.
const ADD_ON_GROUPS = /^(gateway\.networking|(group)?snapshot\.storage|autoscaling)\.k8s\.io$/;

export function checkObjects(verification: Verification, renderings: Rendering[]): void {
  const applied = renderings.filter(({ tasks }) => tasks.some(({ kind }) => kind === 'Apply'));
  for (const rendering of applied) {
    checkRemovedApi(verification, rendering);
    if (groupKind(rendering.object) === 'Job.batch') checkJob(verification, rendering);
    if (!verification.warnings) continue;
    checkTextFields(verification, rendering);
    suggestHealthRule(verification, rendering);
  }
  if (!verification.warnings) return;
  checkRestricted(verification, applied);
  checkScaling(verification, applied);
}

function checkJob(
  { findings, definition }: Verification,
  { object, place, tasks, natural }: Rendering,
): void {
  const policy = ['spec', 'template', 'spec', 'restartPolicy'];
  if (valueAt(object, policy) === 'OnFailure') {
    findings.warn(
      'job-logs',
      place(policy),
      "with restartPolicy: OnFailure a failed Job's pod is deleted and its logs are lost: use Never",
    );
  }
  if (valueAt(object, ['spec', 'activeDeadlineSeconds'])) {
    const problem =
      "at activeDeadlineSeconds the Job's pods are deleted and their logs are lost: use the step's timeout";
    findings.warn('job-logs', place(['spec', 'activeDeadlineSeconds']), problem);
  }
  for (const task of tasks.filter((each) => each.kind === 'Apply' && each.spec.wait === false)) {
    const at = definition.operatorFile.place([
      'tasks',
      definition.operator.tasks.indexOf(task),
      'spec',
      'wait',
    ]);
    findings.report(natural ? 'error' : 'warning', 'job-wait', {
      place: at,
      problem: 'wait: false is not for Jobs, whose result must be seen: apply the Job in a task of its own',
    });
  }
}

/** The commonest slip with typed values: `value: {{params.PORT}}`. */
function checkTextFields({ findings }: Verification, { object, place }: Rendering): void {
  const pod = podSpecPath(object);
  const maps: Path[] = [['metadata'], ...(pod ? [[...pod.slice(0, -1), 'metadata']] : [])].flatMap((at) => [
    [...at, 'labels'],
    [...at, 'annotations'],
  ]);
  if (['ConfigMap', 'Secret'].includes(groupKind(object))) maps.push(['data'], ['stringData']);
  const paths: Path[] = maps.flatMap((path) => {
    const map = valueAt(object, path);
    return isJsonObject(map) ? Object.keys(map).map((key) => [...path, key]) : [];
  });
  for (const [at, container] of pod ? containersOf(valueAt(object, pod)) : []) {
    for (const field of ['command', 'args', 'env']) {
      paths.push(
        ...listAt(container, [field]).map((_, index) => [
          ...(pod ?? []),
          ...at,
          field,
          index,
          ...(field === 'env' ? ['value'] : []),
        ]),
      );
    }
  }
  for (const path of paths) {
    const value = valueAt(object, path) ?? '';
    if (typeof value === 'string') continue;
    const advice = typeof value === 'object' ? 'write it with json or yaml' : 'put it in quotes';
    findings.warn(
      'type',
      place(path),
      `${formatPath(path.slice(-3))} must be a string, not ${typeName(value)}: ${advice}`,
    );
  }
}

function suggestHealthRule({ findings, pkg }: Verification, { object, place }: Rendering): void {
  const { apiVersion, kind } = object;
  const group = groupOf(apiVersion);
  const builtIn =
    !group.includes('.') ||
    group === 'kplan.dev' ||
    (group.endsWith('.k8s.io') && !ADD_ON_GROUPS.test(group));
  const waits = pkg.operator.tasks.flatMap((task) => (task.kind === 'Wait' ? [task.spec] : []));
  const judged = [...(pkg.operator.health ?? []), ...waits].some(
    (each) => groupKind(each) === groupKind(object),
  );
  if (builtIn || judged) return;
  findings.warn(
    'health-rule',
    place(['kind']),
    `${kind} has no health rule, so without a Ready condition it is only known to exist: add to operator.yaml ` +
      `health: [{apiVersion: ${apiVersion}, kind: ${kind}, healthy: CEL}], with "true" for a kind that has no status`,
  );
}

/** Once for each pod template, and by its default rendering if it has one. */
function checkRestricted({ findings }: Verification, renderings: Rendering[]): void {
  const seen = new Set<string>();
  for (const { object, place } of renderings) {
    const path = podSpecPath(object);
    if (!path) continue;
    const at = place(path);
    const key = `${at.source.name}:${at.offset}`;
    const demands = seen.has(key) ? [] : restrictedDemands(valueAt(object, path));
    seen.add(key);
    if (demands.length === 0) continue;
    findings.warn(
      'restricted',
      at,
      `this ${object.kind} fails the restricted Pod Security Standard, which asks for ${demands.join('; ')}`,
    );
  }
}

function checkScaling(verification: Verification, renderings: Rendering[]): void {
  const sets = renderings.filter(
    ({ object }) =>
      groupKind(object) === 'StatefulSet.apps' && valueAt(object, ['spec', 'replicas']) !== undefined,
  );
  for (const scale of verification.pkg.operator.tasks.filter((task) => task.kind === 'Scale')) {
    const name = sampleText(verification, scale.spec.statefulSet);
    for (const { tasks, place } of sets.filter(({ object }) => object.metadata.name === name)) {
      const apply = tasks.find(
        (task) => task.kind === 'Apply' && !task.spec.preserve?.includes('spec.replicas'),
      );
      if (!apply) continue;
      const problem = `Apply task ${apply.name} would undo what Scale task ${scale.name} does: give it preserve: [spec.replicas]`;
      verification.findings.warn('scale', place(['spec', 'replicas']), problem);
    }
  }
}

function sampleText(verification: Verification, text: string): string | undefined {
  try {
    return verification.pkg.templates.renderText(text, verification.sampleScope());
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
