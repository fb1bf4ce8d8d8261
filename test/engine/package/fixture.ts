import { Findings, formatFinding } from '../../../engine/package/findings.ts';
import { verifyFiles } from '../../../engine/package/verify/verify.ts';
import { toYaml } from '../../../engine/template/yaml/write.ts';

interface Parts {
  /** The text of templates/app.yaml, which the task `app` applies. */
  app?: string;
  tasks?: object[];
  /** Merged into the one step, which lists every task. */
  step?: object;
  operator?: object;
  parameters?: object[];
  rules?: object[];
  files?: Record<string, string>;
}

export function configMap(data = '{}') {
  return `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: ${data}\n`;
}

export function packageFiles({
  app = configMap(),
  tasks = [],
  step,
  operator,
  parameters,
  rules,
  files,
}: Parts = {}) {
  const all = [{ name: 'app', kind: 'Apply', spec: { resources: ['app.yaml'] } }, ...tasks] as {
    name: string;
  }[];
  const steps = [{ name: 'all', tasks: all.map(({ name }) => name), ...step }];
  const plans = { deploy: { phases: [{ name: 'main', steps }] } };
  return {
    'operator.yaml': toYaml({
      apiVersion: 'kplan.dev/v1',
      name: 'web',
      operatorVersion: '1.0.0',
      tasks: all,
      plans,
      ...operator,
    }),
    'params.yaml': toYaml({ apiVersion: 'kplan.dev/v1', parameters, rules }),
    'templates/app.yaml': app,
    ...files,
  } as Record<string, string>;
}

/** Each as `error file:line:col: message`. */
export async function findingsOf(files: Record<string, string>, options = { warnings: true }) {
  const findings = new Findings();
  await verifyFiles(files, findings, options);
  return findings.all.map((finding) => `${finding.severity} ${formatFinding(finding)}`);
}

export const within = (folder: string, files: object) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

export const parentOf = (reference: string, parameters?: object) =>
  packageFiles({ tasks: [{ name: 'child', kind: 'Operator', spec: { package: reference, parameters } }] });
