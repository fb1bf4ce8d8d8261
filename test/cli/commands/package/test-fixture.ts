import type { TestContext } from 'vitest';
import { writePackage } from '../../../support/package-folder.ts';

const apiVersion = 'kplan.dev/v1';
const planOf = (...tasks: string[]) => ({ phases: [{ name: 'main', steps: [{ name: 'all', tasks }] }] });

function operator(operatorVersion: string) {
  const wait = { apiVersion: 'v1', kind: 'ConfigMap', name: 'given', outputs: { WORD: 'object.data.word' } };
  return {
    apiVersion,
    name: 'notes',
    operatorVersion,
    tasks: [
      { name: 'config', kind: 'Apply', spec: { resources: ['config.yaml'] } },
      { name: 'role', kind: 'Apply', spec: { resources: ['role.yaml'], when: 'params.ROLE' } },
      { name: 'read', kind: 'Wait', spec: wait },
      { name: 'small', kind: 'Assert', spec: { that: 'params.SIZE < args.LIMIT', message: 'too big' } },
      { name: 'ask', kind: 'Approve', spec: {} },
    ],
    plans: {
      deploy: planOf('config', 'role'),
      resize: planOf('config'),
      read: planOf('read'),
      check: { ...planOf('small'), parameters: [{ name: 'LIMIT', type: 'integer', default: 5 }] },
      ask: planOf('ask'),
    },
  };
}

function files(version: string, folder: string) {
  const parameters = [
    { name: 'SIZE', type: 'integer', default: 1, minimum: 1, trigger: 'resize' },
    { name: 'ROLE', type: 'boolean', default: false, immutable: true },
    { name: 'TAG', default: 'latest' },
  ];
  return {
    [`${folder}operator.yaml`]: operator(version),
    [`${folder}params.yaml`]: { apiVersion, parameters },
    [`${folder}templates/config.yaml`]: `apiVersion: v1
kind: ConfigMap
metadata: {name: "{{instance.name}}", labels: {part: main}}
data: {size: "{{params.SIZE}}", version: "{{operator.version}}"}
`,
    [`${folder}templates/role.yaml`]: `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "{{instance.namespace}}"}
`,
  };
}

/** A package that needs no pods, with an older version of itself in tests/old, and these tests. */
export function packageWithTests(context: TestContext, tests: object[] | string) {
  return writePackage(context, {
    ...files('2.0.0', ''),
    ...files('1.0.0', 'tests/old/'),
    'tests/main.yaml': typeof tests === 'string' ? tests : { apiVersion, tests },
  });
}
