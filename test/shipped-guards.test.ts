// What every shipped operator must have, so that kplan can tell when its service is broken.
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readFile } from 'node:fs/promises';
import { kplan } from './support/cli.ts';

const folderOf = (name: string) => `${import.meta.dirname}/../operators/${name}`;

async function render(name: string, plan: string) {
  const result = await kplan(['package', 'render', folderOf(name), '--plan', plan, '-o', 'json']);
  expect(result.code, result.output).toBe(0);
  return result.json().items;
}

const rollouts = {
  kafka: ['deploy', 'topics', 'restart'],
  keydb: ['deploy', 'rotate-password', 'restart'],
  postgres: ['deploy', 'restart'],
  'schema-registry': ['deploy', 'compatibility'],
  zookeeper: ['deploy', 'restart'],
};

test.for(Object.entries(rollouts))('each rollout of %s ends with its check', async ([name, plans]) => {
  const operator = parse(await readFile(`${folderOf(name)}/operator.yaml`, 'utf8'));
  expect(operator.plans.validation.check).toBe(true);
  for (const plan of plans) {
    expect((await render(name, plan)).at(-1).metadata.name, plan).toBe(`${name}-instance-validation`);
  }
});

test.for(Object.keys(rollouts))(
  '%s is not healthy with no pods, or a Service that leads nowhere',
  async (name) => {
    const objects = await render(name, 'deploy');
    const verdictOf = async (object: object) => {
      const args = ['health', '-', '--package', folderOf(name), '-o', 'json'];
      return (await kplan(args, { input: JSON.stringify(object) })).json().items[0].verdict;
    };

    const services = objects.filter(({ kind }) => kind === 'Service');
    for (const { spec } of services) {
      expect(spec.ports.map(({ targetPort }) => targetPort)).toEqual(spec.ports.map(({ port }) => port));
    }
    const [service] = services;
    const changed = (spec: object) => ({ ...service, spec: { ...service.spec, ...spec } });
    expect(await verdictOf(service)).toBe('healthy');
    expect(await verdictOf(changed({ ports: [{ ...service.spec.ports[0], targetPort: 'other' }] }))).toBe(
      'waiting',
    );
    expect(await verdictOf(changed({ selector: { ...service.spec.selector, more: 'x' } }))).toBe('waiting');

    const workload = objects.find(({ kind }) => kind === 'StatefulSet' || kind === 'Deployment');
    const stopped = {
      ...workload,
      metadata: { ...workload.metadata, generation: 1 },
      spec: { ...workload.spec, replicas: 0 },
      status: { observedGeneration: 1, replicas: 0 },
    };
    expect(await verdictOf(stopped)).toBe('waiting');
  },
);
