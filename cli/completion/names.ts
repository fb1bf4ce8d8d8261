// Finds the completions that come from the cluster or from a package.
import { declarationsOf, namespaceNames, shippedNames } from '../../engine/entry-points/inspect.ts';
import { connect } from '../../engine/index.ts';
import { chooseInstance } from '../choose-instance.ts';

/** A word that the shell may offer. */
export type Candidate = [value: string, description?: string];

/** What has been typed so far. */
export interface CommandLine {
  command: string;
  options: Record<string, string | undefined>;
  operands: string[];
}

const TIMEOUT = 3000;
/** The client's method for each kind of `kplan get`, by the kind's first letter. */
const LISTS: Record<string, 'list' | 'listVersions' | 'listRuns'> = {
  i: 'list',
  o: 'listVersions',
  r: 'listRuns',
  p: 'listRuns',
};

/** The shell waits for us, so a slow cluster gives no completions. */
function deadline(): AbortSignal {
  return AbortSignal.timeout(TIMEOUT);
}

async function objectNames({ options }: CommandLine, kind: string): Promise<Candidate[]> {
  const method = LISTS[kind[0] ?? ''];
  const objects = method ? await (await connect(options))[method]({}, { signal: deadline() }) : [];
  return objects.map(({ metadata }) => [metadata.name]);
}

/** Reads the package that is named, unless that needs a download, or else the Instance's package. */
async function packageOf({
  command,
  operands,
  options,
}: CommandLine): Promise<Awaited<ReturnType<typeof declarationsOf>> | undefined> {
  const reference = operands.at(-1);
  if (reference !== undefined)
    return reference.includes('://') ? undefined : declarationsOf({ package: reference });
  if (!options.instance && !/^(plan |update|diff|schedule)/.test(command)) return undefined;
  const signal = deadline();
  const instance = await chooseInstance(await connect(options), options, { signal });
  return declarationsOf({ instance, connection: options, signal });
}

async function planNames(line: CommandLine): Promise<Candidate[]> {
  const plans = (await packageOf(line))?.operator.plans ?? {};
  return Object.entries(plans).flatMap(([name, { description, internal }]): Candidate[] =>
    internal ? [] : [[name, description]],
  );
}

async function parameterNames(line: CommandLine, ending: string): Promise<Candidate[]> {
  const pkg = await packageOf(line);
  const declarations = ['plan trigger', 'schedule set'].includes(line.command)
    ? pkg?.operator.plans[line.options.name ?? line.options.plan ?? '']?.parameters
    : pkg?.parameters;
  return (declarations ?? []).map(({ name, description }) => [name + ending, description]);
}

async function runNames({ options }: CommandLine): Promise<Candidate[]> {
  const client = await connect(options);
  const signal = deadline();
  const runs = await client.listRuns(
    { instance: await chooseInstance(client, options, { signal }) },
    { signal },
  );
  return runs.map(({ metadata, status }) => [metadata.name, status?.state]);
}

function namesOfName(line: CommandLine): Promise<Candidate[]> | Candidate[] {
  if (line.command === 'get') return objectNames(line, line.operands[0] ?? '');
  return line.command.startsWith('plan ') ? planNames(line) : [];
}

const SOURCES: Record<string, (line: CommandLine) => Promise<Candidate[]> | Candidate[]> = {
  instance: (line) => (line.command === 'install' ? [] : objectNames(line, 'instances')),
  namespace: async ({ options }) => (await namespaceNames(options, deadline())).map((name) => [name]),
  name: namesOfName,
  plan: planNames,
  run: runNames,
  parameter: (line) => parameterNames(line, '='),
  'value-from': (line) => parameterNames(line, '='),
  reset: (line) => parameterNames(line, ''),
  regenerate: (line) => parameterNames(line, ''),
  package: async () => (await shippedNames()).map((name) => [name, 'shipped operator']),
};

/** `subject` is the name of an option or argument. */
export async function namesFor(subject: string, line: CommandLine): Promise<Candidate[]> {
  return SOURCES[subject]?.(line) ?? [];
}
