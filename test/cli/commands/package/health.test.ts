import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { objectsInText } from '../../../../engine/authoring/health/objects-in-text.ts';
import { judgeOffline } from '../../../../engine/authoring/health/offline.ts';
import { pod, statefulSet } from '../../../engine/health/sample-objects.ts';
import { appFiles } from '../../../support/app.ts';
import { kplan } from '../../../support/cli.ts';
import { configMap } from '../../../support/manifests.ts';
import { writePackage } from '../../../support/package-folder.ts';

const type = { apiVersion: 'example.com/v1', kind: 'Widget' };
const widget = (name: string, status?: object) => ({ ...type, metadata: { name }, status });
const [a, b] = [widget('a', { note: '} "{' }), widget('b')];
const json = (value: unknown, indent = 0) => JSON.stringify(value, null, indent);

test.for([
  ['JSON lines', `${json(a)}\r\n${json(b)}\r\n`],
  ['what jq prints', `${json(a, 2)}\n${json(b, 2)}`],
  ['an array', json([a, b])],
  ['a List', json({ apiVersion: 'v1', kind: 'List', items: [a, b] })],
  ["the server's list", json({ ...type, kind: 'WidgetList', items: [a, { metadata: b.metadata }] })],
  ['JSON documents in YAML', `${json(a)}\n---\n${json(b)}\n---\n`],
  ['YAML', `${json(a)}\n---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: b}\n`],
  ['flow style', `{apiVersion: v1, kind: List, items: ${json([a, b])}}`],
])('objects are read from %s', ([, text]) => {
  expect(objectsInText(text, 'in')).toEqual([a, b]);
});

test.for([
  [`${json(a)}\n{"kind": oops}\n`, 'in:2: this is not JSON'],
  [`${json(a)}\n{"kind":`, 'in:2: this is not JSON'],
  [`${json(a)}\n{"kind": "Widget"}`, 'in: object 2 is not a Kubernetes object: it has no apiVersion'],
  ['just text', 'it is not a map'],
])('%j is refused', ([text, message]) => {
  expect(() => objectsInText(text, 'in')).toThrow(message);
});

test('a StatefulSet is judged by its pods if they are given, and else by its counts', () => {
  const set = statefulSet({ replicas: 1 }, { updatedReplicas: 1 });
  const inputs = [[set], [statefulSet({ replicas: 1 })], [set, pod('db-0', { revision: 'old' })]];
  expect(inputs.map((objects) => judgeOffline(objects)[0].verdict)).toEqual([
    'healthy',
    'waiting',
    'waiting',
  ]);
});

describe.concurrent('kplan health', () => {
  test('judges files and standard input in order, and exits 1 unless all are healthy', async (context) => {
    const folder = await writePackage(context, { 'map.yaml': configMap('map') });
    const file = join(folder, 'map.yaml');
    const input = json([a, b, widget('c', { phase: 'Failed' })]);
    const all = await kplan(['health', file, '-', '-o', 'json'], { input });
    expect(all.code).toBe(1);
    expect(all.json().items).toEqual([
      { apiVersion: 'v1', kind: 'ConfigMap', name: 'map', verdict: 'healthy', reason: 'exists' },
      { ...type, name: 'a', verdict: 'unproven', reason: expect.stringContaining('Add health:') },
      { ...type, name: 'b', verdict: 'waiting', reason: expect.stringContaining('no status yet') },
      { ...type, name: 'c', verdict: 'failed', reason: 'phase is Failed' },
    ]);
    expect(await kplan(['health', file])).toMatchObject({
      code: 0,
      stdout: 'healthy   ConfigMap map: exists\n',
    });
  });

  test("uses a package's rules, and asks only for the parameters that they read", async (context) => {
    const files = appFiles({
      parameters: [
        { name: 'SIZE', type: 'integer', default: 3 },
        { name: 'HOST', required: true },
      ],
      gates: ['gate'],
      plans: { deploy: ['gate'] },
      operator: { health: [{ ...type, healthy: 'object.status.members == params.SIZE' }] },
    });
    const args = ['health', '-', '--package', await writePackage(context, files)];
    const input = `\uFEFF${json(widget('a', { members: 3 }))}\n${json(configMap('map'))}`;
    const results = [await kplan(args, { input }), await kplan([...args, '-p', 'SIZE=5'], { input })];
    expect(
      results.map(({ code }) => code),
      results[0].output,
    ).toEqual([0, 1]);
  });

  test('refuses empty input, which a failed command before the pipe gives', async () => {
    expect(await kplan(['health', '-'], { input: '' })).toMatchObject({ code: 2, stdout: '' });
  });
});
