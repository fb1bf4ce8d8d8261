import { stringify } from 'yaml';
import { convertPackage } from '../../../../engine/authoring/kudo/convert-package.ts';
import { Findings } from '../../../../engine/authoring/kudo/findings.ts';
import { Field } from '../../../../engine/authoring/kudo/field.ts';
import { offlineScope } from '../../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';

/** Three lines, so that a template's own text begins at line 4. */
export const HEAD = 'apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: thing}\n';

export function kudoOperator(tasks: { name: string; [key: string]: unknown }[], more: object = {}) {
  const steps = tasks.map(({ name }) => ({ name, tasks: [name] }));
  const plans = { deploy: { strategy: 'serial', phases: [{ name: 'main', strategy: 'serial', steps }] } };
  return {
    apiVersion: 'kudo.dev/v1beta1',
    name: 'op',
    operatorVersion: '1.0.0',
    appVersion: '2.0',
    tasks,
    plans,
    ...more,
  };
}

export function applyTask(name: string, ...resources: string[]) {
  return { name, kind: 'Apply', spec: { resources } };
}

type Loose = ReturnType<typeof JSON.parse>;

interface Sources {
  operator?: object;
  parameters?: object[] | string;
  templates: Record<string, string>;
}

/** Converts a KUDO package in memory. By default one task applies all its templates. */
export function convert({ templates, parameters = [], operator }: Sources) {
  const findings = new Findings();
  const operatorText = stringify(operator ?? kudoOperator([applyTask('app', ...Object.keys(templates))]));
  const paramsText =
    typeof parameters === 'string' ? parameters : stringify({ parameters }, { version: '1.1' });
  const converted = convertPackage(
    {
      folder: '.',
      operator: Field.parse('operator.yaml', operatorText),
      params: Field.parse('params.yaml', paramsText),
      templates: new Map(Object.entries(templates).map(([file, text]) => [file, { file, text }])),
    },
    new Map(),
    findings,
  );
  const messages = (...severities: string[]) =>
    findings.all
      .filter(({ severity }) => severities.includes(severity))
      .map(({ file, line, message }) => `${file}:${line}: ${message}`);
  return {
    ...converted,
    problems: messages('error', 'warning'),
    conversions: messages('conversion'),
    parsed: () => parsePackage(converted.files),
    render: (template: string, options: Parameters<typeof offlineScope>[1] = {}) => {
      const pkg = parsePackage(converted.files);
      const scope = offlineScope(pkg, { instance: { name: 'demo', namespace: 'ns' }, ...options });
      return pkg.templates.renderObjects(template, scope) as Loose[];
    },
  };
}

/** Converts what follows HEAD in one template, and renders its fields. */
export function convertBody(body: string, parameters: object[] = []) {
  const result = convert({ parameters, templates: { 't.yaml': HEAD + body } });
  return {
    ...result,
    handlebars: result.files['templates/t.yaml']!.slice(HEAD.length),
    fields: (params = {}) => {
      const [{ apiVersion, kind, metadata, ...fields }] = result.render('t.yaml', { params });
      return fields;
    },
  };
}
