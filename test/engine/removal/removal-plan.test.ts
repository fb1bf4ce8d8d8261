import { describe, expect, test } from 'vitest';
import { nameOf } from '../../../engine/api/kube-object.ts';
import { isKeptByUninstall, removalStages, stayingIn } from '../../../engine/removal/removal-plan.ts';
import { maySkipKind } from '../../../engine/removal/find/unseen-objects.ts';
import { claim, configMap, secret, workload } from '../../support/manifests.ts';
import { definition, idle, keep, marked, mounting, operatorOf, widget } from './objects.ts';

const group = 'example.com';
const finalized = { finalizers: ['example.com/clean-up'] };
const CLUSTER_SCOPED = /Definition$|^(Namespace|PersistentVolume|StorageClass)$|Configuration$/;

const object = (kind: string, name: string, more = {}, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name },
  ...more,
});
const child = (name: string, objects: object[]) => ({
  ...object('Instance', name, {}, 'kplan.dev/v1'),
  objects,
});

function familyOf(manifests) {
  const objects = manifests.map((each) =>
    CLUSTER_SCOPED.test(each.kind) ? each : marked(each, { namespace: 'shop' }),
  );
  const children = objects.filter(({ kind }) => kind === 'Instance');
  return { objects, children: new Map<never, never>(children.map((each) => [each, familyOf(each.objects)])) };
}

function needed(manifests: object[]) {
  const staying = stayingIn(
    familyOf([...manifests, secret('unused', {}), idle('unrelated')]),
    isKeptByUninstall,
  );
  return [...staying].flatMap(([each, user]) => (user ? nameOf(each) : [])).sort();
}

describe('a kept object keeps', () => {
  const operator = [
    'Deployment operator',
    'Role operator',
    'RoleBinding operator',
    'ServiceAccount operator',
  ];
  const service = object('Service', 'hook', { spec: { selector: { app: 'hook' } } });
  const clientConfig = { service: { name: 'hook', namespace: 'shop' } };
  const converted = definition(group);
  Object.assign(converted.spec, { conversion: { webhook: { clientConfig } } });
  const owned = { ownerReferences: [{ kind: 'StatefulSet', name: 'db' }] };
  const pod = {
    imagePullSecrets: [{ name: 'pull' }],
    volumes: [
      { projected: { sources: [{ configMap: { name: 'files' } }] } },
      { secret: { secretName: 'tls' } },
    ],
  };
  const env = [{ name: 'A', valueFrom: { secretKeyRef: { name: 'login', key: 'a' } } }];

  test.for<[string, object[], string[]]>([
    [
      'what its pods read',
      [
        marked(idle('web', pod, { env }), keep),
        configMap('files'),
        ...['pull', 'tls', 'login'].map((name) => secret(name, {})),
      ],
      ['ConfigMap files', 'Secret login', 'Secret pull', 'Secret tls'],
    ],
    [
      'no Secret that only shares a name with its ConfigMap',
      [marked(idle('web', pod), keep), secret('files', {})],
      [],
    ],
    [
      'its account, with its rights',
      [marked(idle('web', { serviceAccountName: 'operator' }), keep), ...operatorOf(group)],
      operator.slice(1),
    ],
    [
      'its volume and its class',
      [
        { ...claim('data'), spec: { volumeName: 'disk', storageClassName: 'fast' } },
        object('PersistentVolume', 'disk'),
        object('StorageClass', 'fast'),
      ],
      ['PersistentVolume disk', 'StorageClass fast'],
    ],
    [
      'the operator behind its finalizer',
      [widget(group, 'w', { ...keep, ...finalized }), ...operatorOf(group)],
      operator,
    ],
    ['no operator if it has no finalizer', [widget(group, 'w', keep), ...operatorOf(group)], []],
    [
      'no operator of another group',
      [widget(group, 'w', { ...keep, ...finalized }), ...operatorOf('other.org')],
      [],
    ],
    [
      'the webhook that converts its kind',
      [widget(group, 'w', keep), converted, service, idle('hook')],
      ['Deployment hook', 'Service hook'],
    ],
    ['no webhook for a CRD alone', [converted, service, idle('hook')], []],
    ['no pods for a Service', [marked(service, keep), idle('hook')], []],
    [
      'the pods that answer a webhook',
      [
        marked(object('ValidatingWebhookConfiguration', 'v', { webhooks: [{ clientConfig }] }), keep),
        service,
        idle('hook'),
      ],
      ['Deployment hook', 'Service hook'],
    ],
    [
      'the owner that it would go with',
      [claim('data', { ...keep, ...owned }), workload('StatefulSet', 'db')],
      ['StatefulSet db'],
    ],
    [
      'no owner for a claim that is meant to go with it',
      [claim('data', owned), workload('StatefulSet', 'db')],
      [],
    ],
    [
      'its own pod that a template has labelled, and no other',
      [
        marked(workload('StatefulSet', 'db'), { ...keep, uid: 'db' }),
        marked(object('Pod', 'db-0'), { ownerReferences: [{ uid: 'db', controller: true }] }),
        marked(object('Pod', 'web-0'), { ownerReferences: [{ uid: 'web', controller: true }] }),
      ],
      ['Pod db-0'],
    ],
    [
      'the whole child Instance that runs its operator',
      [widget(group, 'w', { ...keep, ...finalized }), child('c', [...operatorOf(group), configMap('rest')])],
      [...operator, 'ConfigMap rest', 'Instance c'].sort(),
    ],
    [
      'no child Instance for a claim that it keeps anyway',
      [marked(idle('web', mounting('data')), keep), child('c', [claim('data')])],
      [],
    ],
    [
      "its parent's Secret",
      [secret('login', {}), child('c', [marked(idle('web', {}, { env }), keep)])],
      ['Secret login'],
    ],
  ])('%s', ([, manifests, expected]) => expect(needed(manifests)).toEqual(expected));
});

test.for([
  ['Bound', true],
  ['Available', false],
] as const)('a volume that is %s stays: %s', ([phase, stays]) => {
  expect(isKeptByUninstall(object('PersistentVolume', 'disk', { status: { phase } }))).toBe(stays);
});

describe('the order of removal', () => {
  const finalizing = operatorOf(group).map((each) =>
    each.kind === 'Role'
      ? { ...each, rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['patch'] }] }
      : each,
  );
  const user = child('user', [widget(group, 'w', finalized)]);

  test.for<[string, object[], string, string]>([
    [
      'a custom resource',
      [widget(group, 'w', finalized), ...operatorOf(group)],
      'Widget w',
      'Deployment operator',
    ],
    [
      'a Secret with a finalizer',
      [marked(secret('s', {}), finalized), ...finalizing],
      'Secret s',
      'Deployment operator',
    ],
    [
      "a child, before its parent's operator",
      [user, ...operatorOf(group)],
      'Instance user',
      'Deployment operator',
    ],
    [
      "a child, before its sibling's operator",
      [child('op', operatorOf(group)), user],
      'Instance user',
      'Instance op',
    ],
    [
      'an operator, before its rights',
      [user, ...operatorOf(group)],
      'Deployment operator',
      'RoleBinding operator',
    ],
    [
      'a workload, before its claim',
      [claim('data'), idle('web', mounting('data'))],
      'Deployment web',
      'PersistentVolumeClaim data',
    ],
    [
      'an operator, before its CRD',
      [definition(group), user, ...operatorOf(group)],
      'Deployment operator',
      `CustomResourceDefinition widgets.${group}`,
    ],
  ])('%s', ([, manifests, first, second]) => {
    const stages = removalStages(familyOf(manifests), new Map()).map((stage) => stage.map(nameOf));
    const position = (name: string) => stages.findIndex((stage) => stage.includes(name));
    expect(stages.flat()).toHaveLength(manifests.length);
    expect(position(first)).toBeLessThan(position(second));
  });

  test('ends for children that need each other', () => {
    const using = (name: string, other: string) =>
      child(name, [secret(name, {}), idle(name, { imagePullSecrets: [{ name: other }] })]);
    expect(removalStages(familyOf([using('a', 'b'), using('b', 'a')]), new Map()).flat()).toHaveLength(2);
  });
});

test.for([
  ['was never made', {}, true, { note: expect.stringContaining('Role reader') }],
  ['was made', { 'Role.rbac.authorization.k8s.io/shop/reader': 'x' }, true, undefined],
  ['is left to garbage collection', { 'Role.rbac.authorization.k8s.io/shop/reader': 'x' }, undefined, {}],
] as const)('a forbidden object that %s', ([, fingerprints, needsFinalizer, expected]) => {
  const kind = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', namespace: 'shop' };
  const inventory = [{ ...kind, names: ['reader'], needsFinalizer }];
  const instance = { metadata: { namespace: 'shop' }, status: { inventory, fingerprints } };
  expect(maySkipKind(instance as never, kind, false)).toEqual(expected);
});
