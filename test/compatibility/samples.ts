// The packages whose stored objects each release records.
import { type AppSpec, appFiles, phaseOf, stepsOf } from '../support/app.ts';
import { configMap, job, secret, workload, yaml } from '../support/manifests.ts';

const child = appFiles({
  operator: { name: 'store' },
  apply: { config: configMap('store') },
  plans: { deploy: ['config'] },
});
export const plain: AppSpec = {
  parameters: [
    { name: 'SIZE', type: 'integer', default: 1, minimum: 1, trigger: 'resize' },
    { name: 'CLASS', required: false, immutable: true },
    { name: 'PASSWORD', secret: true, generate: { length: 20 } },
    { name: 'TOKEN', secret: true, default: 'none-given' },
  ],
  apply: {
    app: [
      secret('login', { password: '{{params.PASSWORD}}', token: '{{params.TOKEN}}' }),
      workload('Deployment', 'web', { replicas: 0 }, { envFrom: [{ secretRef: { name: 'login' } }] }),
    ],
    count: job('count', 'echo counted; echo ROWS=7 > /dev/termination-log'),
    part: configMap('part-{{item}}', { was: '{{previous.SIZE}}', rows: '{{outputs.count.ROWS}}' }),
    last: configMap('last', { failed: '{{run.failed}}' }),
  },
  tasks: {
    store: ['Operator', { package: './store' }],
    gate: ['Wait', { apiVersion: 'v1', kind: 'ConfigMap', name: 'open-gate' }],
  },
  plans: {
    deploy: ['store', 'app'],
    resize: {
      message: 'now {{params.SIZE}}',
      phases: [
        phaseOf(['count'], { name: 'look' }),
        phaseOf(['part', { name: 'gate', when: 'item == 2', tasks: ['gate'] }], {
          forEach: 'range(previous.SIZE, params.SIZE)',
        }),
      ],
      finally: stepsOf(['last']),
    },
  },
  files: Object.fromEntries(Object.entries(child).map(([name, content]) => [`store/${name}`, content])),
};

/** Too large to be stored as plain files. */
export const large: Partial<AppSpec> = {
  apply: {},
  parameters: [],
  tasks: { fine: ['Assert', { that: 'true' }] },
  plans: { deploy: { phases: [phaseOf(['fine'])], message: '{{length (file "padding")}} characters' } },
  files: { 'files/padding': 'x'.repeat(300_000) },
};

// The fixtures must stay valid for as long as they are tested.
const validFor = '36500d';

/** It stores what came after 0.1.0: a library, state, a schedule, a trigger, certificates, a chart and an undo. */
export const shop: AppSpec = {
  operator: {
    imports: ['./library'],
    schedules: [{ plan: 'gated', cron: '0 3 * * *' }],
    triggers: [
      {
        name: 'gone',
        watch: { apiVersion: 'v1', kind: 'Secret', name: 'tls' },
        when: 'object == null',
        plan: 'gated',
      },
    ],
  },
  parameters: [
    { name: 'CA', generate: { ca: { validFor } } },
    { name: 'SERVER', generate: { certificate: { issuer: 'CA', names: ['shop.example.com'], validFor } } },
    { name: 'PASSWORDS', generate: { forEach: "['ann', 'bob']" } },
    { name: 'VALUES', chartValues: true, secret: true, required: false },
  ],
  apply: {
    tls: secret('tls', {
      cert: '{{params.SERVER.cert}}',
      ca: '{{params.SERVER.ca}}',
      ann: '{{params.PASSWORDS.ann}}',
    }),
    done: configMap('done'),
    undone: configMap('undone', { leader: '{{state.leader}}' }),
  },
  tasks: {
    chart: ['Helm', { chart: 'charts/shop', userValues: 'VALUES' }],
    note: ['Remember', { leader: 'shop-1' }],
  },
  plans: {
    deploy: ['tls', 'chart', 'note'],
    migrate: [
      { name: 'done', tasks: ['done'], undo: stepsOf(['undone']) },
      { name: 'call', plan: 'gated' },
    ],
  },
  files: {
    'library/operator.yaml': {
      plans: {
        gated: {
          steps: [
            { name: 'gate', kind: 'Wait', spec: { apiVersion: 'v1', kind: 'ConfigMap', name: 'open-gate' } },
          ],
        },
      },
    },
    'charts/shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
    'charts/shop/templates/all.yaml': yaml(
      secret('random', { password: '{{ randAlphaNum 20 }}' }),
      configMap('release', { greeting: '{{ .Values.greeting }}', revision: '{{ .Release.Revision }}' }),
      workload('Deployment', 'web', { replicas: 0 }, { envFrom: [{ secretRef: { name: 'random' } }] }),
    ),
  },
};
