// The library's public face. Whatever is exported here is kept working in every later release.
export { type Client, connect, type ConnectOptions } from './client.ts';
export type { Outcome, RunOptions } from './instance/outcome.ts';
export { InputError } from './values/errors.ts';
export type { PlanRun } from './values/kplan-objects.ts';
