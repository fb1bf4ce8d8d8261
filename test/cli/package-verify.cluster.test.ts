import { expect, test } from 'vitest';
import { configMap, packageFiles } from '../engine/package/fixture.ts';
import { testNamespace } from '../support/namespace.ts';
import { writePackage } from '../support/package-folder.ts';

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

test.concurrent('--server passes every plan of a shipped operator', async (context) => {
  const ns = await testNamespace(context);
  const { code, output } = await ns.kplan(['package', 'verify', 'zookeeper', '--server']);
  expect(code, output).toBe(0);
});
