// Writes the package that stands for a bare chart. `import-helm` writes the same one, for people to add plans to.
import { derivedName, shortHash } from '../../api/derived-name.ts';
import {
  type ChartMetadata,
  type ChartReference,
  chartPath,
  encodeChart,
} from '../../package/charts/chart.ts';
import type { PackageFiles } from '../../package/package.ts';
import type { ReadChart } from './read-chart.ts';

// The default Instance is NAME-instance, and Helm takes 53 characters as the name of a release.
const LONGEST_NAME = 44;
const LONGEST_VERSION = 63;
const LENIENT_VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(-[\dA-Za-z.-]+)?(\+[\dA-Za-z.-]+)?$/;

const PARAMS = `apiVersion: kplan.dev/v1
parameters:
  - name: VALUES
    description: The chart's values. Give them with -f and --set, and read them with kplan get values.
    chartValues: true
    secret: true
    required: false
`;

/** A chart's name may have capitals, dots and more. It must always give the same name, or no upgrade would be possible. */
export function operatorNameOf({ name }: Pick<ChartMetadata, 'name'>): string {
  const label = name
    .toLowerCase()
    .replaceAll(/[^a-z0-9-]+/g, '-')
    .replaceAll(/^-+|-+$/g, '');
  return label && label.length <= LONGEST_NAME
    ? label
    : derivedName(label || `chart-${name}`, [], LONGEST_NAME);
}

/** Helm also takes versions such as v1.14.2, 1.2 and 2024.01.05. */
export function operatorVersionOf({ version }: Pick<ChartMetadata, 'version'>): string {
  const [, major = '0', minor = '0', patch = '0', prerelease = '', build = ''] =
    LENIENT_VERSION.exec(version) ?? [];
  const core = [major, minor, patch].map((part) => BigInt(part)).join('.');
  const whole = core + prerelease + build;
  if (LENIENT_VERSION.test(version) && whole.length <= LONGEST_VERSION) return whole;
  return `${(core + prerelease).slice(0, LONGEST_VERSION - 9)}+${shortHash([version])}`;
}

/** Returns where the package's task finds the chart. */
export function wrappedReference(operatorName: string): ChartReference {
  return { chart: `charts/${operatorName}` };
}

/** Text in double quotes, as JSON writes it, is YAML too. */
function line(key: string, text: string | undefined): string {
  return text === undefined ? '' : `${key}: ${JSON.stringify(text)}\n`;
}

/** Returns operator.yaml and params.yaml. */
export function filesAround(metadata: ChartMetadata): PackageFiles {
  const name = operatorNameOf(metadata);
  const header = [
    line('name', name),
    line('operatorVersion', operatorVersionOf(metadata)),
    line('appVersion', metadata.appVersion),
    line('description', metadata.description),
    line('url', metadata.home),
  ];
  const operator = `apiVersion: kplan.dev/v1
${header.join('')}
tasks:
  - name: chart
    kind: Helm
    spec:
      chart: ${wrappedReference(name).chart}
      # What users give with -f and --set. It is laid over any "values" that you write here.
      userValues: VALUES

plans:
  deploy:
    steps:
      - name: chart
        tasks: [chart]
`;
  return { 'operator.yaml': operator, 'params.yaml': PARAMS };
}

export function packageAround(chart: ReadChart): PackageFiles {
  const path = chartPath(wrappedReference(operatorNameOf(chart.metadata)));
  return { ...filesAround(chart.metadata), [path]: encodeChart(chart) };
}
