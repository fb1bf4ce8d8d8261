// Random, valid manifests of the common kinds. None of them starts a pod.
import fc from 'fast-check';

const one = <T>(...choices: T[]) => fc.constantFrom(...choices);
/** An object with one choice for each field; a field may also be left out. */
const some = (fields: Record<string, unknown[]>) =>
  fc.record(Object.fromEntries(Object.entries(fields).map(([name, choices]) => [name, one(...choices)])), {
    requiredKeys: [],
  });
const all = (...parts: fc.Arbitrary<object>[]) =>
  fc.tuple(...parts).map((each) => Object.assign({}, ...each));
const within = (name: string, value: fc.Arbitrary<unknown>) => value.map((each) => ({ [name]: each }));

const handlers = [{ exec: { command: ['true'] } }, { httpGet: { port: 80 } }, { tcpSocket: { port: 80 } }];
const selector = { matchLabels: { app: 'a' } };

const container = all(
  one({ name: 'main', image: 'a:1' }, { name: 'main', image: 'a:latest' }, { name: 'main', image: 'a' }),
  some({
    imagePullPolicy: ['Never'],
    args: [['a'], ['b', 'c']],
    env: [
      [{ name: 'A', value: 'a' }],
      [
        { name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        { name: 'B', value: 'b' },
      ],
      [{ name: 'B' }, { name: 'A', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } }],
    ],
    ports: [[{ name: 'a', containerPort: 80 }], [{ name: 'a', containerPort: 81, protocol: 'UDP' }]],
    readinessProbe: [...handlers, { grpc: { port: 80 }, periodSeconds: 3 }],
    lifecycle: handlers.slice(0, 2).map((preStop) => ({ preStop })),
    resources: [{ limits: { memory: '1Gi' } }, { requests: { cpu: '1' } }],
  }),
);

const sources = [
  {},
  { emptyDir: { medium: 'Memory' } },
  { configMap: { name: 'c' } },
  { secret: { secretName: 's' } },
  { persistentVolumeClaim: { claimName: 'c' } },
];

const template = (fixed = {}) =>
  all(
    one(fixed),
    within(
      'containers',
      container.map((each) => [each]),
    ),
    one({}, { serviceAccountName: 'a' }, { serviceAccountName: 'b' }, { serviceAccount: 'c' }),
    some({
      volumes: sources.map((source) => [{ name: 'v', ...source }]),
      securityContext: [
        { seccompProfile: { type: 'RuntimeDefault' } },
        { seccompProfile: { type: 'Localhost', localhostProfile: 'p' }, runAsUser: 1 },
      ],
      terminationGracePeriodSeconds: [1],
      tolerations: [[{ key: 'a', operator: 'Exists' }]],
    }),
  ).map((spec) => ({ template: { metadata: { labels: selector.matchLabels }, spec } }));

const rolling = (settings: object) => [
  { type: 'RollingUpdate', rollingUpdate: settings },
  { rollingUpdate: settings },
  { type: 'RollingUpdate' },
];

const ports = one(
  [{ port: 80 }],
  [{ name: 'a', port: 80, targetPort: 8080 }],
  [
    { name: 'a', port: 81 },
    { name: 'b', port: 80, protocol: 'UDP' },
  ],
);

const service = all(
  within('ports', ports),
  one(
    {},
    { clusterIP: 'None' },
    { type: 'NodePort' },
    { type: 'NodePort', externalTrafficPolicy: 'Local' },
    { type: 'LoadBalancer', loadBalancerSourceRanges: ['10.0.0.0/8'] },
    { type: 'LoadBalancer', externalTrafficPolicy: 'Local' },
    { type: 'ExternalName', externalName: 'a.test' },
  ),
  one({}, { sessionAffinity: 'ClientIP' }, { sessionAffinity: 'None' }),
  some({ selector: [{ app: 'a' }, { tier: 'b' }] }),
);

const backends = [
  { service: { name: 'a', port: { number: 80 } } },
  { service: { name: 'a', port: { name: 'http' } } },
  { resource: { kind: 'Bucket', apiGroup: 'a.test', name: 'a' } },
];

const spec = (...parts: fc.Arbitrary<object>[]) => within('spec', all(...parts));

/** By kind: its API version, and all of a manifest but its type and metadata. */
export const BODIES: Record<string, [string, fc.Arbitrary<object>]> = {
  Deployment: [
    'apps/v1',
    spec(
      one({ replicas: 0, selector }),
      template(),
      some({ strategy: [{ type: 'Recreate' }, ...rolling({ maxSurge: 2 })] }),
    ),
  ],
  StatefulSet: [
    'apps/v1',
    spec(
      one({ replicas: 0, selector }),
      template(),
      one({}, {}, {}, {}, {}, { podManagementPolicy: 'Parallel' }),
      some({
        updateStrategy: [{ type: 'OnDelete' }, ...rolling({ partition: 1 })],
        persistentVolumeClaimRetentionPolicy: [{ whenScaled: 'Delete' }],
      }),
    ),
  ],
  DaemonSet: [
    'apps/v1',
    spec(
      one({ selector }),
      template({ nodeSelector: { no: 'node' } }),
      some({ updateStrategy: [{ type: 'OnDelete' }, ...rolling({ maxUnavailable: 2 })] }),
    ),
  ],
  CronJob: [
    'batch/v1',
    spec(
      one({ schedule: '0 0 * * *', suspend: true }),
      within('jobTemplate', spec(template({ restartPolicy: 'Never' }))),
      some({ concurrencyPolicy: ['Forbid'] }),
    ),
  ],
  Service: ['v1', spec(service)],
  ConfigMap: [
    'v1',
    one({ data: { a: '1' } }, { data: { a: '', b: '2' } }, { data: { b: '1' }, binaryData: { a: 'eA==' } }),
  ],
  Secret: [
    'v1',
    one({ data: { a: 'eA==' } }, { stringData: { a: 'y', b: 'z' } }, { stringData: { b: 'z' } }),
  ],
  PodDisruptionBudget: [
    'policy/v1',
    spec(one({ selector }), one({ minAvailable: 1 }, { maxUnavailable: '10%' })),
  ],
  Ingress: [
    'networking.k8s.io/v1',
    spec(within('defaultBackend', one(...backends)), some({ tls: [[{ secretName: 's' }]] })),
  ],
  NetworkPolicy: [
    'networking.k8s.io/v1',
    spec(one({ podSelector: {} }, { podSelector: selector }), some({ ingress: [[{}]], egress: [[{}]] })),
  ],
  ServiceAccount: [
    'v1',
    some({ imagePullSecrets: [[], [{ name: 'a' }]], automountServiceAccountToken: [false] }),
  ],
};

export const metadata = some({
  labels: [{ a: '1' }, { b: '2' }],
  annotations: [{ a: '1' }, { a: '2', b: '3' }],
});
