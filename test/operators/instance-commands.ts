import { expect } from 'vitest';
import type { TestNamespace } from '../support/namespace.ts';

export const assign = (values: object) =>
  Object.entries(values).flatMap(([key, value]) => [
    '-p',
    `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  ]);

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
