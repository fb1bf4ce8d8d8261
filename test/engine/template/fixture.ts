import type { Scope } from '../../../engine/template/scope.ts';
import { Templates } from '../../../engine/template/templates.ts';
import { InputError } from '../../../engine/util/errors.ts';
import type { JsonObject } from '../../../engine/util/json.ts';

export const seed = 20_261_225;

export function scopeWith(params: JsonObject = {}, more: Partial<Scope> = {}): Scope {
  return {
    params,
    args: {},
    previous: null,
    instance: { name: 'web', namespace: 'shop' },
    operator: { name: 'web', version: '1.0.0', appVersion: null },
    run: { id: 'abc', plan: 'deploy' },
    outputs: {},
    platform: { kubernetesVersion: 'v1.34.3', clusterDomain: 'cluster.local', assignsUids: false },
    secrets: { params: 'PASSWORD' in params ? ['PASSWORD'] : [], args: [] },
    ...more,
  };
}

export function templatesOf(files: Record<string, string>, params: JsonObject = {}) {
  return new Templates(files, {
    params: new Set(Object.keys(params)),
    args: new Set(['TO']),
    tasks: new Set(['check', 'my-task']),
  });
}

export function renderObjects(text: string, params: JsonObject = {}, files: Record<string, string> = {}) {
  return templatesOf({ 'templates/t.yaml': text, ...files }, params).renderObjects(
    't.yaml',
    scopeWith(params),
  );
}

/** Renders `body` below a one-line object header, so its first line is line 2. */
export function render(body: string, params: JsonObject = {}, files: Record<string, string> = {}) {
  const [object] = renderObjects(
    `<<: {apiVersion: v1, kind: Thing, metadata: {name: t}}\n${body}`,
    params,
    files,
  );
  const { apiVersion, kind, metadata, ...rest } = object;
  return rest as JsonObject;
}

export function valueOf(text: string, params: JsonObject = {}, more: Partial<Scope> = {}) {
  return templatesOf({}, params).renderValue(text, scopeWith(params, more));
}

/** The message of the InputError that it throws. Any other outcome fails the test. */
export function refusal(action: () => unknown) {
  try {
    action();
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
  throw new Error('it was accepted');
}

export function survives(action: () => unknown) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  return true;
}
