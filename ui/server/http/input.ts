// Reads and checks all that a request gives. Only names of kplan's own objects reach the cluster, and never a path.
import type { IncomingMessage } from 'node:http';
import { isJsonObject, type Json, type JsonObject } from '../../../engine/util/json.ts';
import type { ActionRequest, Texts } from '../../api/actions.ts';
import type { Topic } from '../../api/streams.ts';
import type { InstanceId, RunId } from '../../api/views.ts';
import { Refusal } from '../failures.ts';

export const LARGEST_BODY = 1024 * 1024;

const NAMES = {
  namespace: /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
  instance: /^[a-z0-9][-.a-z0-9]{0,62}$/,
  run: /^[a-z0-9][-.a-z0-9]{0,252}$/,
  plan: /^\w[-.\w]{0,252}$/,
  parameter: /^\w[-.\w]{0,252}$/,
  id: /^[-\w]{1,64}$/,
};

function refuse(message: string, status?: number): never {
  throw new Refusal('input', message, status);
}

/** A form cannot send this type, so a browser must ask before another site sends it. */
export async function readBody(request: IncomingMessage): Promise<JsonObject> {
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? ''))
    refuse('the body must have the type application/json', 415);
  const tooLarge = `the body is larger than ${LARGEST_BODY} bytes`;
  if (Number(request.headers['content-length']) > LARGEST_BODY) refuse(tooLarge, 413);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > LARGEST_BODY) refuse(tooLarge, 413);
    chunks.push(chunk);
  }
  let body: Json = null;
  try {
    body = JSON.parse(Buffer.concat(chunks).toString()) as Json;
  } catch {
    // The parser's message quotes the body, which may hold a secret.
  }
  return isJsonObject(body) ? body : refuse('the body must be a JSON object');
}

export function nameIn(what: keyof typeof NAMES, value: Json | undefined): string {
  return typeof value === 'string' && NAMES[what].test(value)
    ? value
    : refuse(`the ${what} is missing or not valid`);
}

function instanceId({ namespace, instance }: JsonObject): InstanceId {
  return { namespace: nameIn('namespace', namespace), instance: nameIn('instance', instance) };
}

function runId(given: JsonObject): RunId {
  return { ...instanceId(given), run: nameIn('run', given.run) };
}

function texts(given: Json = {}): Texts {
  if (!isJsonObject(given)) refuse('the values must be a map');
  const entries = Object.entries(given).map(([name, text]) => [
    nameIn('parameter', name),
    typeof text === 'string' ? text : refuse(`parameter ${name} must be given as text`),
  ]);
  return Object.fromEntries(entries) as Texts;
}

function names(given: Json = []): string[] {
  return Array.isArray(given)
    ? given.map((name) => nameIn('parameter', name))
    : refuse('reset must be a list');
}

export function actionIn(body: JsonObject): ActionRequest {
  const { action } = body;
  switch (action) {
    case 'trigger':
      return { action, ...instanceId(body), plan: nameIn('plan', body.plan), args: texts(body.args) };
    case 'update':
      return { action, ...instanceId(body), parameters: texts(body.parameters), reset: names(body.reset) };
    case 'rollback':
      return { action, ...instanceId(body) };
    case 'resume':
      return { action, ...(body.run === undefined ? instanceId(body) : runId(body)) };
    case 'approve':
      return { action, ...runId(body) };
    case 'cancel':
      return { action, ...runId(body), force: body.force === true };
    default:
      return refuse('there is no such action');
  }
}

export function topicIn(query: URLSearchParams): Topic {
  const given = Object.fromEntries(query);
  const { topic, namespace } = given;
  switch (topic) {
    case 'instances':
      // It comes from a filter that the user may still be typing.
      return { topic, namespace: namespace && NAMES.namespace.test(namespace) ? namespace : undefined };
    case 'instance':
      return { topic, ...instanceId(given) };
    case 'run':
    case 'logs':
      return { topic, ...runId(given) };
    default:
      return refuse('there is no such topic');
  }
}
