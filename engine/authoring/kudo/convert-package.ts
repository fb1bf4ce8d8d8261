// Converts one KUDO package in memory: its parameters, templates, tasks and plans.
import { API_VERSION } from '../../api/labels.ts';
import type { PackageFiles, Parameter, Task } from '../../package/package.ts';
import { commentedYaml } from './commented-yaml.ts';
import type { Field } from './field.ts';
import { Findings } from './findings.ts';
import { parseGoTemplate } from './go/parser.ts';
import type { GoTemplate } from './go/syntax.ts';
import { kudoNames } from './kudo-names.ts';
import { upgradeCrds } from './manifests/crd-version.ts';
import { crossCheck } from './manifests/cross-check.ts';
import { convertManifestLines } from './manifests/manifest-lines.ts';
import { convertParameter, kplanName, untypedParameter } from './parameters/convert-parameter.ts';
import { ParameterUses } from './parameters/uses.ts';
import { convertPlans } from './plans.ts';
import { type KudoPackage, templateFields } from './read-package.ts';
import { type ConvertedTemplate, convertTask, type TaskContext } from './tasks/convert-task.ts';
import { PIPE_IMAGE } from './tasks/pipe-task.ts';
import { handlebarsOf, piecesOf } from './templates/convert-template.ts';

interface Source {
  text: string;
  template: GoTemplate;
  /** How the tasks that name the template use it. */
  role: 'manifest' | 'pipePod' | 'parameterFile';
}

const OPERATOR_KEYS =
  'apiVersion name description operatorVersion appVersion kubernetesVersion maintainers url';
const WORKLOAD = /^kind: *["']?(Deployment|StatefulSet|DaemonSet|ReplicaSet|Job|Pod)\b/m;

function tasksOfKind({ operator }: KudoPackage, kind: string): Field[] {
  return operator
    .get('tasks')
    .items()
    .filter((task) => task.get('kind').value === kind);
}

function templatesOfKind(kudo: KudoPackage, kind: string): string[] {
  return tasksOfKind(kudo, kind)
    .flatMap(templateFields)
    .map((field) => field.text());
}

function parseSources(kudo: KudoPackage, findings: Findings): Map<string, Source> {
  const [pods, parameterFiles] = [templatesOfKind(kudo, 'Pipe'), templatesOfKind(kudo, 'KudoOperator')];
  return new Map(
    [...kudo.templates].map(([name, { file, text }]): [string, Source] => {
      const role = pods.includes(name)
        ? 'pipePod'
        : parameterFiles.includes(name)
          ? 'parameterFile'
          : 'manifest';
      return [
        name,
        { text, role, template: parseGoTemplate(file, convertManifestLines(file, text, findings)) },
      ];
    }),
  );
}

/** Indexes the items by their name in kplan. A second item of the same name is an error. */
function byName(list: Field, rename = (name: string): string => name): Map<string, Field> {
  const fields = new Map<string, Field>();
  for (const field of list.items()) {
    const name = rename(field.get('name').text());
    if (fields.has(name))
      throw field.error(`the name ${name} is taken by line ${fields.get(name)?.place.line}`);
    fields.set(name, field);
  }
  return fields;
}

/** The templates are translated twice: first as KUDO saw them, to learn what each parameter is used for. */
function convertParameters(kudo: KudoPackage, sources: Map<string, Source>, findings: Findings): Parameter[] {
  const fields = byName(kudo.params.get('parameters'), kplanName);
  const untyped = [...fields.values()].map(untypedParameter);
  const uses = new ParameterUses();
  for (const [name, { template, role }] of sources) {
    const pieces = piecesOf(template, kudoNames(kudo.operator, name, untyped), new Findings());
    uses.record(template.file, pieces, role !== 'parameterFile');
  }
  for (const task of tasksOfKind(kudo, 'Toggle'))
    uses.of(kplanName(task.get('spec').get('parameter').text())).toggles = true;
  const plans = kudo.operator.get('plans').keys();
  const parameters = [...fields].map(([name, field]) =>
    convertParameter(field, uses.of(name), plans, findings),
  );
  findings.dropUnknownKeys(kudo.params, ['apiVersion', 'parameters']);
  if (tasksOfKind(kudo, 'Pipe').length === 0) return parameters;
  const taken = fields.get(PIPE_IMAGE.name);
  if (taken)
    findings.add('error', taken.place, `rename this parameter: Pipe tasks need the name ${PIPE_IMAGE.name}`);
  return taken ? parameters : [...parameters, PIPE_IMAGE];
}

function convertSource(
  [name, { text, template, role }]: [string, Source],
  operator: Field,
  parameters: Parameter[],
  findings: Findings,
): ConvertedTemplate {
  const { file } = template;
  const place = { file, line: 1 };
  const pieces = piecesOf(template, kudoNames(operator, name, parameters), findings);
  const converted = handlebarsOf(file, pieces, parameters, findings);
  const problem =
    role === 'manifest' && !converted.includes('{{unconverted ') && crossCheck(pieces, converted, parameters);
  if (problem) findings.add('warning', place, `with the default parameters, ${problem}`);
  return { place, text: upgradeCrds(converted, { file, text }, findings) };
}

/** KUDO left a finished Job alone, so one that no task deletes ran only once. */
function warnOfUndeletedJobs(kudo: KudoPackage, findings: Findings): void {
  const deleted = templatesOfKind(kudo, 'Delete');
  for (const [name, { file, text }] of kudo.templates) {
    const line = text.split('\n').findIndex((candidate) => /^kind: *["']?Job\b/.test(candidate)) + 1;
    if (line > 0 && !deleted.includes(name))
      findings.add(
        'warning',
        { file, line },
        'this Job now runs in every run that applies it, where KUDO ran it once',
      );
  }
}

function describe(operator: Field, findings: Findings): object {
  const manifest = operator.get('namespaceManifest');
  if (manifest.value)
    findings.add('warning', manifest.place, 'kplan does not create the namespace: apply this manifest first');
  findings.dropUnknownKeys(operator, [...OPERATOR_KEYS.split(' '), 'tasks', 'plans', 'namespaceManifest']);
  const least = operator.get('kubernetesVersion').spelling;
  const maintainers = operator
    .get('maintainers')
    .items()
    .map((one) => ({
      name: one.get('name').optionalText(),
      email: one.get('email').optionalText(),
    }));
  return {
    apiVersion: API_VERSION,
    name: operator.get('name').text(),
    description: operator.get('description').optionalText(),
    // KUDO also took v1.2.3 and 1.2.
    operatorVersion: operator
      .get('operatorVersion')
      .spelling?.replace(/^v/, '')
      .replace(/^\d+\.\d+$/, '$&.0'),
    appVersion: operator.get('appVersion').optionalText(),
    kubernetesVersion: least && `>=${least.replace(/^v/, '')}`,
    url: operator.get('url').optionalText(),
    maintainers: maintainers.length > 0 ? maintainers : undefined,
  };
}

function commentsOf(fields: Map<string, Field>): Map<string, string | undefined> {
  return new Map([...fields].map(([name, field]) => [name, field.comment]));
}

/** Converts one package. Its children must have been converted first. */
export function convertPackage(
  kudo: KudoPackage,
  children: TaskContext['children'],
  findings: Findings,
): { files: PackageFiles; parameters: Parameter[] } {
  const { operator } = kudo;
  const sources = parseSources(kudo, findings);
  const parameters = convertParameters(kudo, sources, findings);
  const templates = new Map(
    [...sources].map((entry) => [entry[0], convertSource(entry, operator, parameters, findings)]),
  );
  const template = (name: string): ConvertedTemplate =>
    templates.get(name) ?? { place: operator.place, text: '' };

  warnOfUndeletedJobs(kudo, findings);

  const files: PackageFiles = {};
  const taskFields = byName(operator.get('tasks'));
  const tasks = new Map(
    [...taskFields].map(([name, field]) => [
      name,
      convertTask(field, { parameters, template, children, files, findings }),
    ]),
  );
  const runsPods = (task: Task): boolean =>
    task.kind === 'Operator' ||
    (task.kind === 'Apply' &&
      task.spec.resources.some((name) => WORKLOAD.test(files[`templates/${name}`] ?? '')));
  const plans = convertPlans(operator.get('plans'), { tasks, runsPods, findings });

  const content = { ...describe(operator, findings), tasks: [...tasks.values()], plans };
  files['operator.yaml'] = commentedYaml(content, 'tasks', commentsOf(taskFields));
  const comments = commentsOf(byName(kudo.params.get('parameters'), kplanName));
  if (parameters.length > 0)
    files['params.yaml'] = commentedYaml({ apiVersion: API_VERSION, parameters }, 'parameters', comments);
  return { files, parameters };
}
