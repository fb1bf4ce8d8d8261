// Judges what a test step did. The functions are pure, and each returns what is wrong, or nothing.
import type { KubeObject } from '../../api/kube-object.ts';
import { evaluateCondition } from '../../template/cel/evaluate.ts';
import { compileCel } from '../../template/cel/program.ts';
import { valueAt } from '../../template/data.ts';
import type { Scope } from '../../template/scope.ts';
import { excerpt } from '../../template/source.ts';
import { InputError } from '../../util/errors.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { type Redact, redactJson } from '../../util/redact.ts';
import type { Expectation, ObjectAssertion } from './test-files.ts';

/** Describes how a step's action ended. */
export interface StepEnding {
  state: NonNullable<Expectation['state']>;
  message: string;
  plans: string[];
  /** For an exec step, the result in each pod. */
  commands?: (CommandEnding & { pod: KubeObject })[];
  redact?: Redact;
}

/** What a command in a pod left behind. */
export interface CommandEnding {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** What an expression can read, and how those values are masked in a message. */
export interface Reader {
  scope: Scope;
  extra: JsonObject;
  redact?: Redact;
}

const TAIL_LINES = 10;
const unmasked: Redact = (text) => text;

function judgeCommand(
  { pod, exitCode, stdout, stderr }: CommandEnding & { pod: KubeObject },
  { exitCode: wanted = 0, output = '' }: Expectation,
  redact: Redact,
): string | undefined {
  if (exitCode === wanted && (stdout.includes(output) || stderr.includes(output))) return undefined;
  const problem =
    exitCode === wanted
      ? `expected output with "${output}"`
      : `expected exit code ${wanted}, but it was ${exitCode}`;
  const lines = redact(`${stdout}\n${stderr}`).split('\n').filter(Boolean).slice(-TAIL_LINES);
  return [`Pod ${pod.metadata.name}: ${problem}`, ...lines.map((line) => `│ ${line.slice(0, 300)}`)].join(
    '\n',
  );
}

export function judgeEnding(
  { state, message, plans, commands, redact = unmasked }: StepEnding,
  expected: Expectation = {},
): string | undefined {
  if (commands) return commands.map((each) => judgeCommand(each, expected, redact)).find(Boolean);
  const unstated = expected.error === undefined ? ['COMPLETE'] : ['FAILED', 'REFUSED'];
  const wanted = expected.state ? [expected.state] : unstated;
  if (!wanted.includes(state))
    return `expected ${wanted.join(' or ')}, but it was ${[state, message].filter(Boolean).join(': ')}`;
  if (expected.error !== undefined && !message.includes(expected.error))
    return `expected an error with "${expected.error}", but it was: ${message}`;
  const [ran, owed] = [plans, expected.plans ?? plans].map((names) => `[${names.join(', ')}]`);
  return ran === owed ? undefined : `expected the plans ${owed} to run, but ${ran} did`;
}

/** The values that a condition read, which usually show why it is false. */
function valuesRead(expression: string, names: JsonObject, redact: Redact): string[] {
  const lines = compileCel(expression).reads.flatMap(({ name, path }) => {
    const value = valueAt(names, [name, ...path]);
    const hidden = path.length === 0 || valueAt(names, [name, 'kind']) === 'Secret';
    return value === undefined || hidden
      ? []
      : `${[name, ...path].join('.')} is ${excerpt(JSON.stringify(redactJson(value, redact)))}`;
  });
  return [...new Set(lines)];
}

export function judgeCondition(
  expression: string,
  { scope, extra, redact = unmasked }: Reader,
): string | undefined {
  try {
    if (evaluateCondition(expression, scope, extra)) return undefined;
  } catch (error) {
    if (error instanceof InputError) return redact(error.message);
    throw error;
  }
  const read = valuesRead(expression, { ...(scope as unknown as JsonObject), ...extra }, redact);
  return [`\`${expression.trim()}\` is false`, ...read].join('\n');
}

/** `all` may hold objects of any kind. */
export function judgeObjects(
  assertion: ObjectAssertion,
  all: KubeObject[],
  reader: Reader,
): string | undefined {
  const { kind, name, that, absent } = assertion;
  const ofKind = all.filter(
    (each) => each.kind === kind && each.apiVersion === (assertion.apiVersion ?? each.apiVersion),
  );
  const objects = ofKind.filter((object) => isChosen(assertion, object));
  const names = (some: KubeObject[]): string =>
    some.map(({ metadata }) => metadata.name).join(', ') || 'none';
  if (absent) return objects.length > 0 ? `expected no such ${kind}, but found ${names(objects)}` : undefined;
  if (objects.length === 0 && (name !== undefined || that === undefined))
    return `there is no ${kind} ${name ?? 'that matches'} (there are: ${names(ofKind)})`;
  if (that === undefined) return undefined;
  const only =
    objects.length === 1 || name !== undefined ? { object: objects.at(-1) as unknown as Json } : {};
  const extra = { ...reader.extra, ...(only as JsonObject), objects: objects as unknown as Json };
  return judgeCondition(that, { ...reader, extra });
}

export function isChosen(
  { name, selector = {} }: Pick<ObjectAssertion, 'name' | 'selector'>,
  { metadata }: KubeObject,
): boolean {
  return (
    metadata.name === (name ?? metadata.name) &&
    Object.entries(selector).every(([key, value]) => metadata.labels?.[key] === value)
  );
}
