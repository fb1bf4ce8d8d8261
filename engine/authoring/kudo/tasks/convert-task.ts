// Converts each kind of KUDO task into a kplan task.
import type { PackageFiles, Parameter, Task } from '../../../package/package.ts';
import type { Field } from '../field.ts';
import { type Findings, type Place, Unconvertible } from '../findings.ts';
import { kplanName } from '../parameters/convert-parameter.ts';
import { childParameters } from './child-parameters.ts';
import { PIPE_IMAGE, PIPE_SCRIPT, pipeTemplate } from './pipe-task.ts';

/** A KUDO template after conversion to Handlebars. */
export interface ConvertedTemplate {
  /** The first line of the original. */
  place: Place;
  text: string;
}

/** A child package that has been converted. */
export interface Child {
  /** Its folder within the new package. */
  path: string;
  name: string;
  parameters: Parameter[];
}

/** What converting a task needs from the rest of the package. */
export interface TaskContext {
  parameters: Parameter[];
  /** Finds a template by its name in KUDO. */
  template(name: string): ConvertedTemplate;
  /** The children, by the name of their KudoOperator task. */
  children: Map<string, Child | Unconvertible>;
  /** The files of the new package, to which a task adds what it needs. */
  files: PackageFiles;
  findings: Findings;
}

/** The texts that KUDO's Toggle task treats as true. */
const TRUE_TEXTS = "['true', 'True', 'TRUE', 't', 'T', '1']";

function addTemplate(wanted: string, text: string, { files }: TaskContext): string {
  // To kplan a name that begins with _ is a partial.
  let name = wanted.replace(/(^|\/)_+(?=[^/]+$)/, '$1');
  while ((files[`templates/${name}`] ?? text) !== text) name = name.replace(/(\.\w+)?$/, '-2$1');
  files[`templates/${name}`] = text;
  return name;
}

function resourcesOf(task: Field, context: TaskContext): string[] {
  const field = task.get('spec').get('resources');
  if (field.items().length === 0) throw field.error('this task has no resources');
  const names = field
    .items()
    .map((item) => addTemplate(item.text(), context.template(item.text()).text, context));
  return [...new Set(names)];
}

function toggle(task: Field, name: string, context: TaskContext): Task {
  const field = task.get('spec').get('parameter');
  const parameter = context.parameters.find((candidate) => candidate.name === kplanName(field.text()));
  if (!parameter) throw field.error(`params.yaml has no parameter ${field.text()}`);
  const value = parameter.name.includes('-') ? `params['${parameter.name}']` : `params.${parameter.name}`;
  const when = parameter.type === 'boolean' ? value : `string(${value}) in ${TRUE_TEXTS}`;
  context.findings.add('conversion', task.place, 'a Toggle task becomes an Apply task with when');
  return { name, kind: 'Apply', spec: { when, resources: resourcesOf(task, context) } };
}

function dummy(task: Field, name: string, { findings }: TaskContext): Task {
  const spec = task.get('spec');
  if (spec.get('done').value === true && spec.get('wantErr').value !== true) {
    findings.add('conversion', task.place, 'a Dummy task that is done becomes an Assert that holds');
    return { name, kind: 'Assert', spec: { that: 'true' } };
  }
  findings.add(
    'conversion',
    task.place,
    'a Dummy task that fails or never ends becomes an Assert that fails',
  );
  return { name, kind: 'Assert', spec: { that: 'false', message: `The task ${name} always fails` } };
}

function pipe(task: Field, name: string, context: TaskContext): Task {
  const pod = context.template(task.get('spec').get('pod').text());
  const resource = addTemplate(`${name.replace(/\W+/g, '-')}.yaml`, pipeTemplate(task, pod.text), context);
  context.files[`files/${PIPE_SCRIPT.name}`] = PIPE_SCRIPT.text;
  context.findings.add(
    'conversion',
    task.place,
    `a Pipe task becomes a Job that stores its files, using the image ${PIPE_IMAGE.name}, in objects named INSTANCE-TASK-KEY`,
  );
  return { name, kind: 'Apply', spec: { resources: [resource] } };
}

function operator(task: Field, name: string, context: TaskContext): Task {
  const { parameters: parent, findings } = context;
  const child = context.children.get(name) ?? new Unconvertible('two tasks have this name');
  if (child instanceof Unconvertible) throw child;
  const fileName = task.get('spec').get('parameterFile').optionalText();
  const file = fileName ? context.template(fileName) : undefined;
  const parameters =
    file && childParameters(file.text, { parent, child: child.parameters, place: file.place, findings });
  const instanceName =
    task.get('spec').get('instanceName').optionalText() || `{{instance.name}}-${child.name}`;
  findings.add(
    'conversion',
    task.place,
    'a KudoOperator task becomes an Operator task, with its package imported under children/',
  );
  return { name, kind: 'Operator', spec: { package: `./${child.path}`, instanceName, parameters } };
}

const KINDS = new Map<string, (task: Field, name: string, context: TaskContext) => Task>([
  [
    'Apply',
    (task, name, context) => ({ name, kind: 'Apply', spec: { resources: resourcesOf(task, context) } }),
  ],
  [
    'Delete',
    (task, name, context) => ({ name, kind: 'Delete', spec: { resources: resourcesOf(task, context) } }),
  ],
  ['Toggle', toggle],
  ['Dummy', dummy],
  ['Pipe', pipe],
  ['KudoOperator', operator],
]);

export function convertTask(task: Field, context: TaskContext): Task {
  const name = task.get('name').text();
  const convert = KINDS.get(task.get('kind').text());
  if (!convert) throw task.get('kind').error(`kind must be one of ${[...KINDS.keys()].join(', ')}`);
  try {
    return convert(task, name, context);
  } catch (error) {
    if (!(error instanceof Unconvertible)) throw error;
    context.findings.add('error', task.place, `task ${name}: ${error.message}`);
    // There is no such kind, so the package fails `verify` here until someone rewrites the task.
    return { name, kind: 'Unconverted', spec: task.get('spec').value } as unknown as Task;
  }
}
