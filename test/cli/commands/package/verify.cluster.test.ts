import { expect, test } from 'vitest';
import { configMap, packageFiles } from '../../../engine/package/fixture.ts';
import { testNamespace } from '../../../support/namespace.ts';
import { writePackage } from '../../../support/package-folder.ts';

const service = (name: string, port: string) =>
  `apiVersion: v1\nkind: Service\nmetadata: {name: ${name}}\nspec:\n  ports:\n    - ${port}\n`;

test.concurrent(
  "--server reports each of the server's refusals at its line, and writes nothing",
  async (context) => {
    const ns = await testNamespace(context);
    const widget = 'apiVersion: absent.example.com/v1\nkind: Widget\nmetadata: {name: a}\n';
    const app = [
      service('a', 'port: {{params.PORT}}'),
      service('b', '{port: 80, prot: 1}'),
      widget,
      configMap(),
    ].join('---\n');
    const folder = await writePackage(
      context,
      packageFiles({ app, parameters: [{ name: 'PORT', type: 'integer' }] }),
    );
    const result = await ns.kplan([
      'package',
      'verify',
      folder,
      '--server',
      '-p',
      'PORT=99999',
      '-o',
      'json',
    ]);
    expect(result.code, result.output).toBe(2);
    expect(result.json().findings.filter(({ check }) => check === 'server')).toMatchObject([
      { severity: 'error', line: 6, message: expect.stringContaining('between 1 and 65535') },
      { severity: 'error', line: 12, message: expect.stringContaining('prot: field not declared') },
      { severity: 'warning', line: 16, message: expect.stringContaining('does not serve Widget') },
    ]);
    expect(await ns.get('ConfigMap', 'app')).toBeUndefined();
  },
);

test.concurrent(
  '--server refuses nothing for a value that only a run knows, and still finds real faults',
  async (context) => {
    const ns = await testNamespace(context);
    const object = (kind: string, name: string, rest: string) =>
      `apiVersion: v1\nkind: ${kind}\nmetadata: {name: "${name}"}\n${rest}\n`;
    const container = '{name: c, image: "{{outputs.look.A}}", args: [{{outputs.look.A}}]}';
    const app = [
      object('Secret', 'raw', 'data: {a: "{{outputs.look.A}}", b: "{{upper outputs.look.A}}"}'),
      object('ConfigMap', 'for-{{outputs.look.A}}', 'binaryData: {a: "{{outputs.look.A}}"}'),
      object('Service', 'port', 'spec: {ports: [{port: {{outputs.look.A}} }]}'),
      object('ServiceAccount', 'own', ''),
      object('Pod', 'pod', `spec: {serviceAccountName: own, containers: [${container}]}`),
      object('Secret', 'misspelt', 'dta: {a: "{{outputs.look.A}}"}'),
      object('Secret', 'not-base64', 'data: {a: "<unknown x>"}'),
      object('Service', 'wrong', 'spec: {externalName: "{{outputs.look.A}}", ports: [{port: 99999}]}'),
    ].join('---\n');
    const look = { name: 'look', kind: 'Exec', spec: { pod: 'p', command: ['look'], outputs: true } };
    const folder = await writePackage(
      context,
      packageFiles({ app, tasks: [look], step: { tasks: ['look', 'app'] } }),
    );
    const result = await ns.kplan(['package', 'verify', folder, '--server', '-o', 'json']);
    expect(result.code, result.output).toBe(2);
    const errors = result.json().findings.filter(({ severity }) => severity === 'error');
    expect(errors.map(({ message }) => /refuses (\w+ \S+):/.exec(message)?.[1]).sort()).toEqual([
      'Secret misspelt',
      'Secret not-base64',
      'Service wrong',
    ]);
  },
);

test.concurrent('--server passes every plan of a shipped operator', async (context) => {
  const ns = await testNamespace(context);
  const { code, output } = await ns.kplan(['package', 'verify', 'zookeeper', '--server']);
  expect(code, output).toBe(0);
  expect(output).not.toContain('[server]');
});
