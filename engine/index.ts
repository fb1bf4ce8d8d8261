// The library's public face. Whatever is exported here is kept working in every later release.
export { type Client, connect, type ConnectOptions } from './client.ts';
export type { Outcome, RunOptions } from './operations/outcome.ts';
export { InputError } from './util/errors.ts';
export type { PlanRun } from './api/kplan-objects.ts';
