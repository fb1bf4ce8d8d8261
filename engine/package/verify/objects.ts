// This module checks the objects that the templates yield.
import { groupKind, groupOf, keyOf, nameOf, refOf } from '../../api/kube-object.ts';
import { appliedBy, statefulSetChangedBy } from '../../tasks/definitions/queries.ts';
import { formatPath, typeName, valueAt, type Path } from '../../template/data.ts';
import { repeatedEntries } from '../../template/repeated-entries.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject } from '../../util/json.ts';
import { builtInRuleFor } from '../health-rules/built-in-rules.ts';
import { lacksFollowUp } from './expressions/call-sites.ts';
import type { Verification } from './context.ts';
import { checkRemovedApi } from './removed-apis.ts';
import type { Rendering } from './renderings.ts';
import { containersOf, listAt, podSpecPath, restrictedDemands } from './restricted.ts';
import { usesOf } from './expressions/uses.ts';

// Groups under k8s.io that are installed as CRDs.
const ADD_ON_GROUPS = /^(gateway\.networking|(group)?snapshot\.storage|autoscaling)\.k8s\.io$/;

export function checkObjects(verification: Verification, renderings: Rendering[]): void {
  const applied = renderings.filter(({ tasks }) => tasks.some(appliedBy));
  for (const rendering of applied) {
    checkRemovedApi(verification, rendering);
    if (groupKind(rendering.object) === 'Job.batch') checkJob(verification, rendering);
    // Forced branches may exclude each other, and so give an entry twice.
    for (const { path, problem } of rendering.natural ? repeatedEntries(rendering.object) : [])
      verification.findings.report(isCertain(verification, rendering) ? 'error' : 'warning', 'repeated', {
        place: rendering.place(path),
        problem,
      });
    if (!verification.warnings) continue;
    checkTextFields(verification, rendering);
    suggestHealthRule(verification, rendering);
  }
  checkRepeatedObjects(verification, applied);
  if (!verification.warnings) return;
  checkRolls(verification, applied);
  checkRestricted(verification, applied);
  checkScaling(verification, applied);
}

/** Whether the template yields this object with any values. */
function isCertain({ pkg }: Verification, { template }: Rendering): boolean {
  return pkg.templates
    .survey(template)
    .references.every(({ root }) => root === 'instance' || root === 'operator');
}

/** kubectl lets the later one win, but a task refuses to apply an object twice. */
function checkRepeatedObjects(verification: Verification, renderings: Rendering[]): void {
  const seen = new Map<string, Rendering>();
  for (const rendering of renderings.filter((each) => each.natural && isCertain(verification, each))) {
    for (const task of rendering.tasks.filter(appliedBy)) {
      const key = `${task.plan ?? ''}/${task.name} ${keyOf(refOf(rendering.object))}`;
      const earlier = seen.get(key);
      seen.set(key, rendering);
      if (!earlier) continue;
      verification.findings.error(
        'repeated',
        rendering.place(['metadata', 'name']),
        `task ${task.name} already has ${nameOf(rendering.object)}, in ${earlier.template}: remove or rename one`,
      );
    }
  }
}

/** Under OnDelete a change reaches the pods only when something deletes them. */
function checkRolls(verification: Verification, renderings: Rendering[]): void {
  const { findings, pkg } = verification;
  const { plans, tasks: allTasks } = pkg.operator;
  const update = plans.update ? 'update' : 'deploy';
  const changing = new Set([update, 'upgrade', ...pkg.parameters.map(({ trigger }) => trigger)]);
  const strategy = ['spec', 'updateStrategy', 'type'];
  for (const { object, place, tasks } of renderings) {
    if (groupKind(object) !== 'StatefulSet.apps' || valueAt(object, strategy) !== 'OnDelete') continue;
    const rolls = allTasks
      .filter((task) => mayName(verification, statefulSetChangedBy(task, 'pods'), object.metadata.name))
      .flatMap((task) => usesOf(verification, task));
    const applies = tasks.filter(appliedBy).flatMap((task) => usesOf(verification, task));
    for (const name of Object.keys(plans).filter((each) => changing.has(each))) {
      if (!lacksFollowUp(verification, name, applies, rolls)) continue;
      const problem = `plan ${name} applies this StatefulSet with no Roll after it, so under OnDelete its pods would not get a change: add a Roll task`;
      findings.warn('roll', place(strategy), problem);
    }
  }
}

function mayName(verification: Verification, text: string | undefined, name: string): boolean {
  if (text === undefined) return false;
  const rendered = sampleText(verification, text);
  return rendered === undefined || rendered === name || rendered.includes('<unknown ');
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
  for (const task of tasks.filter((each) => appliedBy(each)?.skipsWait)) {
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

/** Finds the most common mistake with typed values: `value: {{params.PORT}}`. */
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
  const judged = (pkg.operator.health ?? []).some((each) => groupKind(each) === groupKind(object));
  if (builtIn || judged || builtInRuleFor(object)) return;
  findings.warn(
    'health-rule',
    place(['kind']),
    `${kind} has no health rule, so a run waits until its status shows a known sign of health. To be sure, add to operator.yaml ` +
      `health: [{apiVersion: ${apiVersion}, kind: ${kind}, healthy: CEL}], with "true" for a kind that has no status`,
  );
}

/** Warns once for each pod template. Its rendering with the default values is used if there is one. */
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
  for (const scale of verification.pkg.operator.tasks) {
    const scaled = statefulSetChangedBy(scale, 'replicas');
    if (scaled === undefined) continue;
    const name = sampleText(verification, scaled);
    for (const { tasks, place } of sets.filter(({ object }) => object.metadata.name === name)) {
      const apply = tasks.find(
        (task) => appliedBy(task) && !appliedBy(task)?.preserve?.includes('spec.replicas'),
      );
      if (!apply) continue;
      const problem = `${apply.kind} task ${apply.name} would undo what ${scale.kind} task ${scale.name} does: give it preserve: [spec.replicas]`;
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
