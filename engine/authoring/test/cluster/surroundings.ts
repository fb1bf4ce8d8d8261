// Reads the values that a cluster step's templates and conditions can use.
import { instanceRef } from '../../../api/instance-name.ts';
import type { Instance, PlanRun } from '../../../api/kplan-objects.ts';
import { KNOWN_RESOURCES } from '../../../kube/known-resources.ts';
import type { View } from '../../../kube/view.ts';
import { bareScope } from '../../../package/offline-scope.ts';
import type { Package } from '../../../package/package.ts';
import type { Scope } from '../../../template/scope.ts';
import { InputError } from '../../../util/errors.ts';
import type { JsonObject } from '../../../util/json.ts';
import type { Redact } from '../../../util/redact.ts';

/** What a test carries from one step to the next. */
export interface Focus {
  namespace: string;
  /** The Instance that the last action concerned, its package, and its latest run. */
  instance: string;
  package: Package;
  run?: PlanRun;
  /** The `outputs` of earlier steps, by the step's name. */
  outputs: Record<string, JsonObject>;
  /** Masks secrets in a message. It is set once a command has run, since a command can print any of them. */
  redact?: Redact;
}

/** The values as they are at one moment. */
export interface Surroundings {
  instance?: Instance;
  scope: Scope;
  /** The names that conditions can read besides the scope. */
  extra: JsonObject;
  render: (template: string) => string;
}

export async function readSurroundings(view: View, focus: Focus): Promise<Surroundings> {
  const { namespace, package: pkg, run } = focus;
  const instance = await view.get<Instance>(instanceRef({ namespace, name: focus.instance }));
  const { inputs, outputs, state = null, message = '' } = run?.status ?? {};
  const values = bareScope(pkg, {
    instance: { name: focus.instance, namespace },
    params: inputs?.values.parameters,
    previous: inputs?.previous?.parameters,
    args: inputs?.args,
    platform: inputs?.platform,
    state: instance?.status?.state ?? {},
    outputs: { ...outputs, ...focus.outputs },
  });
  const scope = { ...values, placeholders: false };
  return {
    instance,
    scope,
    extra: { run: run ? { id: run.metadata.name, plan: run.spec.plan, state, message } : null },
    render: (template) => pkg.templates.withOutputsOf(Object.keys(focus.outputs)).renderText(template, scope),
  };
}

export function usualVersionOf(kind: string, instance: Instance | undefined): string {
  const own = instance?.status?.inventory?.find((group) => group.kind === kind)?.apiVersion;
  const known = [...KNOWN_RESOURCES.keys()].find((key) => key.endsWith(`/${kind}`));
  const apiVersion = own ?? known?.slice(0, known.lastIndexOf('/'));
  if (apiVersion === undefined) throw new InputError(`the kind ${kind} needs its apiVersion here`);
  return apiVersion;
}
