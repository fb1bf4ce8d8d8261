import { expect } from 'vitest';
import type { TestNamespace } from '../support/namespace.ts';

export const assign = (values: object) =>
  Object.entries(values).flatMap(([key, value]) => [
    '-p',
    `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  ]);

/** A shipped operator as kplan 0.1.0 had it. Scenarios begin with it, to prove that it upgrades with its data. */
export const released = (operator: string) => `${import.meta.dirname}/released/${operator}-1.0.0.tgz`;

export async function isReady(ns: TestNamespace, name: string) {
  const { conditions } = (await ns.get('Instance', name)).status;
  return conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
}

/** What a pod would start from if it restarted now. */
export async function whatServersGet(ns: TestNamespace, set: string, config: string) {
  return [(await ns.get('sts', set)).spec.template, (await ns.get('ConfigMap', config)).data];
}

/** kplan's commands for one Instance. All but `attempt` must succeed, and return what they printed. */
export function instanceCommands(ns: TestNamespace, operator: string, name: string) {
  const attempt = (...args: string[]) => ns.kplan([...args, '--instance', name]);
  const run = async (...args: string[]) => {
    const result = await attempt(...args);
    expect(result.code, result.output).toBe(0);
    return result.output;
  };
  return {
    attempt,
    run,
    install: (values: object) => run('install', operator, ...assign(values)),
    update: (values: object) => run('update', ...assign(values)),
    trigger: (plan: string, args = {}) => run('plan', 'trigger', '--name', plan, ...assign(args)),
  };
}
