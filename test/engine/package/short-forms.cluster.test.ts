import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testApp } from '../../support/app.ts';
import { configMap, job, secret, yaml } from '../../support/manifests.ts';

const apply = (name: string, file: string, more = {}) => ({
  name,
  kind: 'Apply',
  spec: { resources: [`${file}.yaml`] },
  ...more,
});

test.concurrent(
  'steps of the same name keep their own Jobs and outputs, also in a called plan',
  async (context) => {
    const says = (word: string) => yaml(job('say', `echo WORD=${word} > /dev/termination-log`));
    const app = await testApp(context, {
      plans: {
        deploy: { steps: [apply('app', 'outer'), { name: 'inner', plan: 'other' }, apply('note', 'note')] },
        other: { steps: [apply('app', 'inner'), apply('note', 'note')] },
      },
      operator: { variables: { word: 'outputs.app.WORD' } },
      files: {
        'templates/outer.yaml': says('outer'),
        'templates/inner.yaml': says('inner'),
        'templates/note.yaml': yaml(configMap('{{variables.word}}')),
      },
    });
    await app.ok('install');
    expect(await app.names('ConfigMap')).toEqual(['inner', 'outer']);
    const [run] = await app.runs();
    expect(run.status.outputs.app).toEqual({ WORD: 'outer' });
    expect(new Set(run.status.jobs.map(({ name }) => name)).size).toBe(2);
  },
);

test.concurrent(
  'a stored package needs no library beside it, and prunes through variables',
  async (context) => {
    const app = await testApp(context, {
      plans: {
        deploy: {
          steps: [apply('shard', 'shard', { forEach: 'variables.shards' }), apply('login', 'login')],
        },
      },
      parameters: [{ name: 'SHARDS', default: 2 }],
      operator: {
        imports: ['lib'],
        variables: {
          shards: 'range(0, params.SHARDS)',
          name: '"shard-" + string(item)',
          shout: 'params.PASSWORD.upperAscii()',
        },
      },
      files: {
        'lib/params.yaml': {
          apiVersion: 'kplan.dev/v1',
          parameters: [
            { name: 'SHARDS', type: 'integer', default: 1 },
            { name: 'PASSWORD', secret: true },
          ],
        },
        'lib/files/init.sql': 'select 1',
        'lib/templates/shard.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{variables.name}}'}\ndata: {{glob '*.sql'}}`,
        'templates/login.yaml': yaml(secret('login', { password: '{{variables.shout}}' })),
      },
    });
    await app.ok('install -p PASSWORD=hunter22');
    expect(await app.names('ConfigMap')).toEqual(['shard-0', 'shard-1']);
    await rm(join(app.folder, 'lib'), { recursive: true });
    const { output } = await app.ok('update -p SHARDS=1');
    expect(await app.names('ConfigMap')).toEqual(['shard-0']);
    expect((await app.ns.get('ConfigMap', 'shard-0')).data).toEqual({ 'init.sql': 'select 1' });
    expect(atob((await app.ns.get('Secret', 'login')).data.password)).toBe('HUNTER22');
    expect(JSON.stringify([output, await app.runs(), await app.instance()])).not.toMatch(/hunter22/i);
  },
);
