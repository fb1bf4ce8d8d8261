// Builds the admission policies that refuse two deletions which would destroy applications. They need no controller.
import type { KubeObject } from '../api/kube-object.ts';
import { Annotation, API_VERSION, Label } from '../api/labels.ts';

const ADMISSION = 'admissionregistration.k8s.io/v1';

/** `kubectl delete -f` must not remove the protection along with the CRDs. A terminating policy still applies. */
const POLICY_FINALIZER = 'kplan.dev/uninit';

// The controller manager has either an account for each of its controllers, or one user for all.
const GARBAGE_COLLECTORS = [
  'system:serviceaccount:kube-system:generic-garbage-collector',
  'system:kube-controller-manager',
];

function denial(name: string, spec: object, finalizers?: string[]): KubeObject[] {
  const metadata = { name, labels: { [Label.managedBy]: 'kplan' }, finalizers };
  return [
    { apiVersion: ADMISSION, kind: 'ValidatingAdmissionPolicy', metadata, spec },
    {
      apiVersion: ADMISSION,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: name, validationActions: ['Deny'] },
    },
  ];
}

function deletionsOf(group: string, resource: string, resourceNames?: string[]): object[] {
  return [
    { operations: ['DELETE'], apiGroups: [group], apiVersions: ['*'], resources: [resource], resourceNames },
  ];
}

/** Deleting a CRD deletes its objects, and garbage collection then deletes all that an Instance owns. */
function protectDefinitions(definitions: KubeObject[]): KubeObject[] {
  const names = definitions.map(({ metadata }) => metadata.name);
  const message =
    "deleting kplan's CRDs would delete the applications too; run kplan uninit, which leaves them running";
  const spec = {
    matchConstraints: {
      resourceRules: deletionsOf('apiextensions.k8s.io', 'customresourcedefinitions', names),
    },
    validations: [{ expression: 'false', message, reason: 'Forbidden' }],
  };
  return denial('kplan-protect-crds', spec, [POLICY_FINALIZER]);
}

/** An object that was annotated by hand still names its Instance as its owner, until a controller sees it. */
function protectKept(): KubeObject[] {
  const isKept = `oldObject.metadata.?annotations[?'${Annotation.keep}'].orValue('') == 'true'`;
  const isOwned = `oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.apiVersion == '${API_VERSION}')`;
  return denial('kplan-protect-kept', {
    failurePolicy: 'Ignore',
    matchConstraints: {
      resourceRules: deletionsOf('*', '*'),
      objectSelector: { matchExpressions: [{ key: Label.instance, operator: 'Exists' }] },
    },
    matchConditions: [
      {
        name: 'garbage-collector',
        expression: `request.userInfo.username in ${JSON.stringify(GARBAGE_COLLECTORS)}`,
      },
    ],
    validations: [
      {
        // In a namespace that is being deleted, the request is for a whole collection and has no name.
        expression: `request.?name.orValue('') == '' || !(${isKept} && ${isOwned})`,
        message: `it is annotated ${Annotation.keep}, so it is kept when its Instance is deleted`,
        reason: 'Forbidden',
      },
    ],
  });
}

/** Kubernetes serves these kinds from version 1.30. */
export function policies(definitions: KubeObject[]): KubeObject[] {
  return [...protectDefinitions(definitions), ...protectKept()];
}
