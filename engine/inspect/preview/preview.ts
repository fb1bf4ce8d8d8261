// This module previews a change for `diff` and `--dry-run`. It writes nothing, and its result holds no secret.
import type { InstanceStatus } from '../../api/kplan-objects.ts';
import type { ObjectRef } from '../../api/kube-object.ts';
import type { ResolvedSpec } from '../../reconcile/spec/resolve-spec.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { surroundingsOf } from '../../objects/applying/surroundings.ts';
import { entryFor } from '../../objects/inventory.ts';
import { ownerOf } from '../../objects/owner.ts';
import type { Change } from '../../operations/changes/change.ts';
import { Wanted } from '../../package/prediction/wanted.ts';
import { secretValuesOf } from '../../parameters/base-scope.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import { type Redact, redactorOf } from '../../run/redact.ts';
import type { Scope } from '../../template/scope.ts';
import { canonicalJson, type Json, type JsonObject, sameJson } from '../../util/json.ts';
import type { RenderedCharts } from './charts.ts';
import { previewChildren } from './children.ts';
import { type Action, type Intents, intentsOfInventory, intentsOfPlans } from './intents.ts';
import { masked } from './masks.ts';
import { finalApplies, type ObjectChange, previewApplies, placeIntents } from './objects.ts';
import { previewRemovals, removalOf } from './removals.ts';

/** A preview says what a change would do. */
export interface Preview {
  instance: string;
  /** Those that would run, in order. */
  plans: string[];
  operatorVersion?: { before?: string; after: string };
  /** The values of a secret one are left out. */
  parameters: { name: string; secret?: boolean; before?: Json; after?: Json }[];
  objects: ObjectChange<JsonObject>[];
  /** What the plans would do besides, such as Jobs and restarts. */
  actions: Action[];
  /** Why objects that are no longer wanted would stay. */
  staying: string[];
}

function parameterChanges(
  current: JsonObject | undefined,
  scope: Scope,
  status?: InstanceStatus,
): Preview['parameters'] {
  if (!current) return [];
  const secrets = [...scope.secrets.params, ...Object.keys(status?.target?.secrets ?? {})];
  return Object.keys({ ...current, ...scope.params })
    .filter((name) => !sameJson(current[name], scope.params[name]))
    .map((name) =>
      secrets.includes(name)
        ? { name, secret: true }
        : { name, before: current[name], after: scope.params[name] },
    );
}

function maskedChange(
  { before, after, refused, unchecked, ...rest }: ObjectChange,
  redact: Redact,
): ObjectChange<JsonObject> {
  return {
    ...rest,
    before: before && masked(before, redact),
    after: after && masked(after, redact, before),
    refused: refused && redact(refused),
    unchecked: unchecked && redact(unchecked),
  };
}

interface PreviewOptions {
  drift?: boolean;
  onlyRemovals?: boolean;
  args?: JsonObject;
}

async function intentsOf(
  cluster: Cluster,
  change: Change & { resolved: ResolvedSpec },
  { drift, args }: PreviewOptions,
): Promise<{ intents: Intents; charts: RenderedCharts }> {
  const { instance, package: pkg, plans, resolved } = change;
  const showsDrift = drift === true && plans.length === 0;
  const intents = showsDrift
    ? intentsOfInventory(pkg, resolved.scope, instance.status)
    : intentsOfPlans(pkg, resolved.scope, plans, args);
  if (intents.charts.length === 0)
    return { intents, charts: { refs: new Map(), secretTexts: [], dropped: [] } };
  const { addCharts } = await import('./charts.ts');
  return { intents, charts: await addCharts(intents, cluster, change, showsDrift) };
}

/** With `drift`, a change that calls for no plan shows how the live objects differ from the spec. */
export async function previewChange(
  cluster: Cluster,
  change: Change & { resolved: ResolvedSpec },
  options: PreviewOptions = {},
): Promise<Preview> {
  const { instance, before, package: pkg, plans, resolved } = change;
  const { metadata, spec, status } = instance;
  const { scope } = resolved;
  const frozen = new FrozenValues(cluster, metadata);
  const current = status?.target && (await frozen.open(status.target));
  const hasSecrets = scope.secrets.params.length > 0;
  const secrets = [...secretValuesOf(scope), ...(hasSecrets ? await frozen.all() : [])];
  let redact = redactorOf(secrets);
  const owner = ownerOf(instance, pkg.operator);
  try {
    const { intents, charts } = await intentsOf(cluster, change, options);
    redact = redactorOf([...secrets, ...charts.secretTexts]);
    const wanted = new Wanted(pkg, scope, charts.refs);
    const isWanted = (ref: ObjectRef): boolean => wanted.has(entryFor(status?.inventory, ref) ?? ref);
    // An Instance that does not exist yet has no UID to refer to.
    const previewer = {
      cluster,
      frozen,
      owner: before ? owner : { ...owner, setsReferences: false },
      wanted,
      surroundings: surroundingsOf(pkg, scope, isWanted, intents.objects),
    };
    const placed = await placeIntents(intents.objects, previewer);
    const applies = finalApplies(placed);
    const removals = await previewRemovals(change, { ...intents, objects: placed }, applies, previewer);
    const changes = options.onlyRemovals ? [] : await previewApplies(applies, previewer);
    const ofChildren = await previewChildren(cluster, change, intents.children, (child) =>
      previewChange(cluster, child, { onlyRemovals: true }),
    );
    const dropped = charts.dropped.map((each) => removalOf('prune', each));
    const objects = [...changes, ...removals.objects, ...dropped].map((each) => maskedChange(each, redact));
    const actions = [
      ...(options.onlyRemovals ? [] : intents.actions),
      ...removals.actions,
      ...ofChildren.actions,
    ];
    const running = status?.target?.operatorVersion;
    return {
      instance: metadata.name,
      plans,
      operatorVersion:
        running === spec.operatorVersion ? undefined : { before: running, after: spec.operatorVersion },
      parameters: parameterChanges(current, scope, status),
      objects: [...objects, ...ofChildren.objects],
      actions: [...new Map(actions.map((each) => [canonicalJson(each), each])).values()].map((each) => ({
        ...each,
        description: redact(each.description),
      })),
      staying: [...removals.staying, ...ofChildren.staying],
    };
  } catch (error) {
    if (error instanceof Error) error.message = redact(error.message);
    throw error;
  }
}
