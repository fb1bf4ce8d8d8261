// Packages and scopes for the tests of predictions.
import { parsePackage } from '../../../../engine/package/parse.ts';
import { baseScope } from '../../../../engine/parameters/base-scope.ts';
import { toYaml } from '../../../../engine/template/yaml/write.ts';
import { appFiles, type AppSpec } from '../../../support/app.ts';

const parameters = [
  { name: 'ON', type: 'boolean', default: true },
  { name: 'OFF', type: 'boolean', default: false },
  { name: 'USERS', type: 'array', default: ['ann'] },
  { name: 'TEXT', default: '<unknown outputs.look.A>' },
  { name: 'UNSET', required: false },
];

/** It has the parameters above, a task `look` that gives outputs, and a plan `other` with the argument NAME. */
export function packageOf(spec: AppSpec) {
  const other = {
    parameters: [{ name: 'NAME', default: 'x' }],
    phases: [{ name: 'main', steps: [{ name: 'look', tasks: ['look'] }] }],
  };
  const files = appFiles({
    parameters,
    ...spec,
    tasks: { look: ['Exec', { pod: 'p', command: ['look'], outputs: true }], ...spec.tasks },
    plans: { other, ...spec.plans },
  });
  const asText = ([path, content]) => [path, typeof content === 'string' ? content : toYaml(content)];
  return parsePackage(Object.fromEntries(Object.entries(files).map(asText)));
}

/** As a first run of deploy begins. */
export function scopeOf(pkg, params = {}) {
  return baseScope({
    package: pkg,
    instance: { name: 'db', namespace: 'home' },
    params: { ...Object.fromEntries(parameters.map((each) => [each.name, each.default ?? null])), ...params },
    previous: undefined,
    previousSecrets: undefined,
    platform: undefined,
    run: { id: 'db-deploy', plan: 'deploy' },
  });
}

export const named = (name: string, data = '{}') =>
  `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: "${name}"}\ndata: ${data}\n`;

export const entry = (name: string, more = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  namespace: 'home',
  name,
  template: 'a.yaml',
  namedBy: 'values' as const,
  ...more,
});
