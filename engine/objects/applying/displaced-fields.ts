// Finds the live fields that conflict with what is about to be applied. An apply removes only the fields that
// kplan set. A field that was defaulted, or set by someone else, would stay behind or make the server refuse the apply.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { podTemplatePath } from '../../api/pod-template-path.ts';
import { isJsonObject, type JsonObject } from '../../util/json.ts';
import { childOf, type FieldPath, holds, indexOf, isKplan, managersOf } from '../fields/managed-fields.ts';

/** A map that both the manifest and the live object have. */
interface Node {
  /** The name of its field, or of the list that it is an item of. */
  name: string;
  path: FieldPath;
  desired: JsonObject;
  live: JsonObject;
  /** Who has set a field of the map. `nobody` means that the server did. */
  setter(field: string): 'nobody' | 'kplan' | 'other';
}

/** Returns the fields of the map that must be removed. */
type Rule = (node: Node, object: KubeObject) => string[];

const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep'];

/** The fields that exclude each other, by the name of the map that holds them. */
const CHOICES = new Map([
  ...['livenessProbe', 'readinessProbe', 'startupProbe', 'postStart', 'preStop'].map(
    (name) => [name, HANDLERS] as const,
  ),
  ['env', ['value', 'valueFrom']],
  ['valueFrom', ['fieldRef', 'resourceFieldRef', 'configMapKeyRef', 'secretKeyRef', 'fileKeyRef']],
  ['volumeMounts', ['subPath', 'subPathExpr']],
  ['defaultBackend', ['service', 'resource']],
  ['clientConfig', ['url', 'service']],
  ['port', ['name', 'number']],
]);

const oneOf: Rule = ({ name, path, desired, live }, object) => {
  // In a custom resource these two names may mean anything.
  if (['volumes', 'port'].includes(name) && /\.(?!k8s\.io\/)/.test(object.apiVersion)) return [];
  const isBudget = path.length === 1 && object.kind === 'PodDisruptionBudget';
  const sources =
    name === 'volumes' ? Object.keys({ ...live, ...desired }).filter((key) => key !== 'name') : [];
  const choices = isBudget ? ['minAvailable', 'maxUnavailable'] : (CHOICES.get(name) ?? sources);
  return choices.some((field) => isGiven(desired[field]) && !isGiven(live[field])) ? choices : [];
};

/** Kubernetes names the settings of a type after it: `rollingUpdate`, `localhostProfile`, `loadBalancerClass`. */
const ofOldType: Rule = (node, object) => {
  const { desired, live, path } = node;
  const isService = path.length === 1 && groupKind(object) === 'Service';
  const type = desired.type ?? (isService && node.setter('type') === 'kplan' ? 'ClusterIP' : live.type);
  if (path[0] !== 'f:spec' || typeof live.type !== 'string' || type === live.type) return [];
  // The server itself keeps or releases a Service's address.
  if (live.type.length < 4 || (isService && live.type === 'ClusterIP')) return [];
  const prefix = live.type.toLowerCase();
  return Object.keys(live).filter((field) => field.toLowerCase().startsWith(prefix));
};

/** The server copies each of these two fields into the other, and the copy stays when the original is removed. */
const oldAccount: Rule = (node, object) => {
  const fields = ['serviceAccountName', 'serviceAccount'];
  if (!isPodSpec(node.path, object)) return [];
  const wanted = node.desired.serviceAccountName || node.desired.serviceAccount;
  if ((wanted || undefined) === node.live.serviceAccountName) return [];
  return wanted || fields.every((field) => node.setter(field) !== 'other') ? fields : [];
};

/** The default depends on the image's tag, and the server does not compute it again while the field has a value. */
const oldPullPolicy: Rule = (node, object) => {
  const { desired, live, path } = node;
  if (!isPodSpec(path.slice(0, -2), object) || node.setter('imagePullPolicy') !== 'nobody') return [];
  return isLatest(desired.image ?? live.image) === isLatest(live.image) ? [] : ['imagePullPolicy'];
};

/** The default depends on whether there are egress rules. Left as it is, it would block all egress, or enforce none. */
const oldPolicyTypes: Rule = (node, object) => {
  const { desired, live, path } = node;
  if (groupKind(object) !== 'NetworkPolicy.networking.k8s.io' || path.join() !== 'f:spec') return [];
  const hadEgress = Array.isArray(live.policyTypes) && live.policyTypes.includes('Egress');
  const hasEgress = Array.isArray(desired.egress) && desired.egress.length > 0;
  return node.setter('policyTypes') === 'nobody' && hadEgress !== hasEgress ? ['policyTypes'] : [];
};

/** A StatefulSet gets a default partition only while it names no strategy. */
const oldPartition: Rule = (node, object) => {
  const isStrategy = object.kind === 'StatefulSet' && node.name === 'updateStrategy';
  const isDefault = ['type', 'rollingUpdate'].every((field) => node.setter(field) === 'nobody');
  return isStrategy && isDefault && isGiven(node.desired.type) ? ['rollingUpdate'] : [];
};

const RULES = [oneOf, ofOldType, oldAccount, oldPullPolicy, oldPolicyTypes, oldPartition];

function isGiven(value: unknown): boolean {
  return value !== undefined && value !== null && value !== '';
}

function isLatest(image: unknown): boolean {
  return typeof image === 'string' && (/:latest(@|$)/.test(image) || !/:[^/]*$/.test(image));
}

function isPodSpec(path: FieldPath, object: KubeObject): boolean {
  const template = podTemplatePath(object);
  return template !== undefined && path.join() === [...template, 'spec'].map((name) => `f:${name}`).join();
}

/** Ports are identified by number. If someone changed a port's number, it would stay beside ours with the same name. */
function clashes(port: unknown, desired: unknown[], object: KubeObject): boolean {
  const name = childOf(port, 'name');
  const nodePort = childOf(port, 'nodePort');
  if (!name) return groupKind(object) === 'Service' && desired.length > 0;
  return desired.some(
    (each) => childOf(each, 'name') === name || (isGiven(nodePort) && childOf(each, 'nodePort') === nodePort),
  );
}

/** A key can be text or binary, but not both. */
function movedKeys(desired: KubeObject, live: KubeObject): FieldPath[] {
  return [
    ['data', 'binaryData'],
    ['binaryData', 'data'],
  ].flatMap(([to = '', from = '']) =>
    Object.keys(childOf(desired, to) ?? {})
      .filter((key) => childOf(childOf(live, from), key) !== undefined)
      .map((key) => [`f:${from}`, `f:${key}`]),
  );
}

/** `isOurs` says which managers count as kplan, because their fields are being taken over. */
export function displacedFields(desired: KubeObject, live: KubeObject, isOurs = isKplan): FieldPath[] {
  const managers = managersOf(live);
  const stepsAt = (path: FieldPath): string[] => [
    ...new Set(
      managers.flatMap(({ fieldsV1 }) => Object.keys(path.reduce<unknown>(childOf, fieldsV1) ?? {})),
    ),
  ];

  const inList = (name: string, path: FieldPath, wanted: unknown[], items: unknown[]): FieldPath[] =>
    stepsAt(path).flatMap((step) => {
      const [ours, item] = [wanted[indexOf(wanted, step)], items[indexOf(items, step)]];
      if (ours !== undefined) return walk(name, [...path, step], ours, item);
      return name === 'ports' && item !== undefined && clashes(item, wanted, live) ? [[...path, step]] : [];
    });

  const walk = (name: string, path: FieldPath, wanted: unknown, present: unknown): FieldPath[] => {
    if (Array.isArray(wanted) && Array.isArray(present)) return inList(name, path, wanted, present);
    if (!isJsonObject(wanted) || !isJsonObject(present)) return [];
    const setter: Node['setter'] = (field) => {
      const holders = managers.filter((each) => holds(each, [...path, `f:${field}`]));
      if (holders.length === 0) return 'nobody';
      return holders.every(isOurs) ? 'kplan' : 'other';
    };
    const node = { name, path, desired: wanted, live: present, setter };
    const going = RULES.flatMap((rule) => rule(node, live)).filter(
      (field) => isGiven(present[field]) && wanted[field] === undefined,
    );
    return [
      ...going.map((field) => [...path, `f:${field}`]),
      ...Object.keys(wanted).flatMap((key) => walk(key, [...path, `f:${key}`], wanted[key], present[key])),
    ];
  };
  return groupKind(live) === 'ConfigMap' ? movedKeys(desired, live) : walk('', [], desired, live);
}
