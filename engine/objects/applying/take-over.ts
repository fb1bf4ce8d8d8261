// Decides which fields kplan takes from their managers before an apply. The apply then removes those of them that
// the manifest does not give, in the same write as the rest of the change.
import { groupKind, type KubeObject, nameOf } from '../../api/kube-object.ts';
import {
  applierOf,
  type FieldPath,
  fieldsOf,
  holds,
  INSTANCE_LABEL,
  isKplan,
  type Manager,
  managersOf,
  pathsIn,
  placeOf,
  REPLICAS,
  startsWith,
  textOf,
} from '../fields/managed-fields.ts';
import { type Owner, owns } from '../owner.ts';
import { displacedFields } from './displaced-fields.ts';
import { isRestorer, isTool } from './filled-in.ts';

/** The managed fields that an object must have before it is applied. */
export interface TakeOver {
  managedFields: Manager[];
  /** The fields that kubectl or Helm wrote and that the manifest does not give. */
  leftovers: FieldPath[];
}

/** The managers under which whole manifests are written. */
const INSTALLERS = /^kubectl(-client-side-apply|-create|-last-applied|-run|-expose)?$/;

/** These fields stay as the earlier installer wrote them, even if the manifest does not set them. */
const SPARED = [
  /^metadata\.(finalizers|ownerReferences)/,
  /^metadata\.annotations\["(kplan\.dev|deployment\.kubernetes\.io)\//,
  /\["kubectl\.kubernetes\.io\/restartedAt"\]$/,
  /^spec\.replicas$|\.caBundle$/,
];

/** These are immutable, are shared with others, or bind a volume. */
const SPARED_BY_KIND: Record<string, RegExp> = {
  Namespace: /./,
  PersistentVolume: /./,
  PersistentVolumeClaim: /./,
  Pod: /^spec/,
  ConfigMap: /^immutable$/,
  Secret: /^(type|immutable)$/,
  Service: /^spec\.clusterIP/,
  'StatefulSet.apps': /^spec\.(serviceName|podManagementPolicy|volumeClaimTemplates)/,
  'ClusterRole.rbac.authorization.k8s.io': /^rules$/,
};

function isSpared(path: FieldPath, live: KubeObject, desired: KubeObject): boolean {
  const text = textOf(placeOf(live, path) ?? []);
  // A manifest with no data at all expects someone else to fill the data in.
  if (['f:data', 'f:binaryData'].includes(path[0] ?? '') && Object.keys(desired.data ?? {}).length === 0)
    return true;
  return [...SPARED, SPARED_BY_KIND[groupKind(live)]].some((pattern) => pattern?.test(text));
}

/**
 * Whether the manager installed the object before it was adopted. After an earlier adoption, the sign is a
 * field that both managers own: a plain update never becomes an owner of a field that it leaves unchanged.
 */
function cameBefore(manager: Manager, live: KubeObject, owner: Owner): boolean {
  if (!isTool(manager) || isRestorer(manager)) return false;
  if (!owns(owner, live) || ['helm', 'before-first-apply'].includes(manager.manager ?? '')) return true;
  if (!INSTALLERS.test(manager.manager ?? '')) return false;
  const ours = applierOf(live, owner.fieldManager);
  const madeIt = manager.time === live.metadata.creationTimestamp;
  return pathsIn(manager.fieldsV1).some(
    (path) =>
      path[0] !== 'f:metadata' &&
      holds(ours, madeIt ? path.slice(0, 1) : path) &&
      (madeIt || path.at(-1) !== '.'),
  );
}

/**
 * Returns undefined if a plain apply is enough. With `keepsSize`, kplan stops owning `replicas` but does not
 * remove it.
 */
export function takeOver(
  desired: KubeObject,
  live: KubeObject,
  owner: Owner,
  keepsSize: boolean,
): TakeOver | undefined {
  const ours = applierOf(live, owner.fieldManager);
  const others = managersOf(live).filter((each) => each !== ours);
  const installers = others.filter((each) => cameBefore(each, live, owner));
  // The object has moved here from a parent or a child.
  const formerOwners = others
    .filter((each) => isKplan(each) && each.manager !== owner.fieldManager && holds(each, INSTANCE_LABEL))
    .map(({ manager }) => manager);
  const displaced = displacedFields(desired, live, (each) => isKplan(each) || installers.includes(each));
  const isGiven = (path: FieldPath): boolean => placeOf(desired, path) !== undefined;
  const takes = (manager: Manager, path: FieldPath): boolean => {
    if (displaced.some((each) => startsWith(path, each))) return true;
    if (formerOwners.includes(manager.manager)) return true;
    if (installers.includes(manager))
      return isGiven(path) || !isSpared(path, live, desired) || holds(ours, path);
    // A field that the package drops must be removed even if someone has also set it by hand.
    return (
      (isTool(manager) || isRestorer(manager)) && path.at(-1) !== '.' && holds(ours, path) && !isGiven(path)
    );
  };
  const taken = new Map(
    others.map((each) => [each, pathsIn(each.fieldsV1).filter((path) => takes(each, path))]),
  );
  const isNew = (path: FieldPath): boolean => !holds(ours, path);
  const gained = [...[...taken.values()].flat(), ...displaced.filter(isNew)];
  if (gained.length === 0 && !(keepsSize && holds(ours, REPLICAS))) return undefined;

  const paths = [...pathsIn(ours?.fieldsV1), ...gained].filter(
    (path) => !keepsSize || !startsWith(path, REPLICAS),
  );
  const remaining = ((live.metadata.managedFields ?? []) as Manager[]).flatMap((each) => {
    const lost = new Set(taken.get(each)?.map((path) => path.join('\n')));
    const left = pathsIn(each.fieldsV1).filter((path) => !lost.has(path.join('\n')));
    return each === ours || left.length === 0 ? [] : [{ ...each, fieldsV1: fieldsOf(left) }];
  });
  const entry = {
    manager: owner.fieldManager,
    operation: 'Apply',
    apiVersion: live.apiVersion,
    fieldsType: 'FieldsV1',
  };
  const leftovers = installers
    .flatMap((each) => taken.get(each) ?? [])
    .filter((path) => isNew(path) && !isGiven(path));
  return {
    managedFields: [{ ...entry, ...ours, fieldsV1: fieldsOf(paths) }, ...remaining],
    leftovers,
  };
}

/** Names what an adoption has removed, without what the server has defaulted again. It never quotes a value. */
export function describeLeftovers(
  { leftovers }: TakeOver,
  before: KubeObject,
  after: KubeObject,
): string | undefined {
  const names = leftovers
    .filter((path) => !placeOf(after, path))
    .map((path) => textOf(placeOf(before, path) ?? []))
    .filter(
      (name) => name && !/^metadata\.annotations(\["(kubectl\.kubernetes\.io|meta\.helm\.sh)\/|$)/.test(name),
    );
  const all = new Set(names);
  const isInner = (name: string): boolean =>
    [...name.matchAll(/[.[]/g)].some(({ index }) => all.has(name.slice(0, index)));
  const outermost = [...all].filter((name) => !isInner(name));
  if (outermost.length === 0) return undefined;
  return `${nameOf(after)}: removed what was written before it was adopted, and the package does not give: ${outermost.join(', ')}`;
}
