// What the tests of triggers share: a package whose plan `heal` counts its runs, and ways to read the firings.
import { expect } from 'vitest';
import type { AppSpec } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap } from '../../../support/manifests.ts';
import type { TestNamespace } from '../../../support/namespace.ts';

export const onConfigMap = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', name });

/** Fires while the ConfigMap of its own name exists. */
export const flagged = (name: string, more = {}) => ({
  name,
  watch: onConfigMap(name),
  when: 'object != null',
  plan: 'heal',
  cooldown: '1h',
  ...more,
});

export function withTriggers(triggers: object[], more: Partial<AppSpec> = {}): AppSpec {
  return {
    ...more,
    apply: {
      base: configMap('{{instance.name}}-base'),
      healed: configMap('{{instance.name}}-healed'),
      ...more.apply,
    },
    plans: { deploy: ['base'], heal: ['healed'], ...more.plans },
    operator: { triggers, ...more.operator },
  };
}

export function firingsIn(ns: TestNamespace) {
  const firings = async (name: string) =>
    (await ns.list('PlanRun'))
      .filter(({ spec }) => spec.trigger?.name === name)
      .sort((a, b) => a.spec.trigger.number - b.spec.trigger.number);
  const record = async (name: string, instance = 'app') =>
    (await ns.get('Instance', instance)).status.triggers?.find((each) => each.name === name);
  return {
    firings,
    record,
    whenRecord: (name: string, wanted: object, instance?: string) =>
      eventually(async () => expect(await record(name, instance)).toMatchObject(wanted)),
    whenBlind: (name: string, pattern: RegExp) =>
      eventually(async () => expect((await record(name))?.problem).toMatch(pattern)),
  };
}
