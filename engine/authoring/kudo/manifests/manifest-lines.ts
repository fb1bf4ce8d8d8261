// Makes the changes that a manifest needs whatever its values are: removed API versions, KUDO's labels and
// namespaces. No line moves, so later findings keep their line numbers.
import { Label } from '../../../api/labels.ts';
import type { Findings, Severity } from '../findings.ts';

/** Removed versions whose successor takes the same fields. */
const SUCCESSORS: Record<string, { apiVersion: string; kinds: RegExp }> = {
  'policy/v1beta1': { apiVersion: 'policy/v1', kinds: /^PodDisruptionBudget$/ },
  'rbac.authorization.k8s.io/v1beta1': { apiVersion: 'rbac.authorization.k8s.io/v1', kinds: /Role/ },
  'batch/v1beta1': { apiVersion: 'batch/v1', kinds: /^CronJob$/ },
  'apps/v1beta2': { apiVersion: 'apps/v1', kinds: /Set$|^Deployment$/ },
  'autoscaling/v2beta2': { apiVersion: 'autoscaling/v2', kinds: /^HorizontalPodAutoscaler$/ },
  'scheduling.k8s.io/v1beta1': { apiVersion: 'scheduling.k8s.io/v1', kinds: /^PriorityClass$/ },
  'storage.k8s.io/v1beta1': { apiVersion: 'storage.k8s.io/v1', kinds: /^StorageClass$/ },
};

const REMARKS: [RegExp, Severity, string][] = [
  [
    /^apiVersion: *["']?kudo\.dev\//,
    'error',
    "KUDO's own objects cannot be applied; use an Operator task for a child",
  ],
  [
    /\bheritage["']? *[:=] *["']?kudo\b/,
    'warning',
    'kplan does not add the label heritage: kudo; select by kplan.dev/instance',
  ],
  [
    /kudo\.dev\/skip-hash-calculation/,
    'warning',
    'this has no effect now; name the object in the annotation kplan.dev/hash-ignore of the pod template',
  ],
  [
    /(?<![\w.-])kudo\.dev\/(plan|phase|step|operator-version|last-plan-execution-uid)\b/,
    'warning',
    'kplan does not add this annotation',
  ],
  [/^ +initializers: *$/, 'warning', 'Kubernetes no longer has this field, and refuses it: remove it'],
  [/\bkubectl[ -]kudo\b|\binstances?\.kudo\.dev\b/, 'warning', 'this needs KUDO in the cluster'],
];

const KUDO_LABEL = /(?<![\w.-])kudo(\\?)\.dev\/(instance|operator)(?![\w-])/g;
const OWN_NAMESPACE = /\.Namespace\b/;

type Report = (severity: Severity, message: string) => void;

function upgradeApi(line: string, kind: string, report: Report): string {
  const old = /^apiVersion: *["']?([\w./]+)/.exec(line)?.[1] ?? '';
  const successor = Object.hasOwn(SUCCESSORS, old) ? SUCCESSORS[old] : undefined;
  if (!successor?.kinds.test(kind)) return line;
  report('conversion', `${old} becomes ${successor.apiVersion}`);
  return line.replace(old, successor.apiVersion);
}

function renameLabels(line: string, report: Report): string {
  return line.replace(KUDO_LABEL, (_all, escape: string, name: 'instance' | 'operator') => {
    report('conversion', `the label kudo.dev/${name} becomes ${Label[name]}`);
    return Label[name].replace('.', `${escape}.`);
  });
}

/** The numbers of the lines that set `metadata.namespace`. */
function namespaceLines(lines: string[]): Set<number> {
  const found = new Set<number>();
  let indent: string | undefined;
  let inMetadata = false;
  for (const [at, line] of lines.entries()) {
    const [, spaces, key] = /^( *)([\w-]+):/.exec(line) ?? [];
    if (spaces === '') [inMetadata, indent] = [key === 'metadata', undefined];
    else if (spaces !== undefined && inMetadata && spaces === (indent ??= spaces) && key === 'namespace')
      found.add(at);
  }
  return found;
}

function pinNamespace(line: string, report: Report): string {
  if (OWN_NAMESPACE.test(line)) return line;
  if (/\{\{-? *(if|with|range|else|end)\b/.test(line)) {
    report('warning', "KUDO put every object into the Instance's namespace, but kplan obeys this line");
    return line;
  }
  report('conversion', "the namespace is the Instance's, since KUDO ignored any other");
  return line.replace(/namespace:.*/, 'namespace: {{ $.Namespace }}');
}

export function convertManifestLines(file: string, source: string, findings: Findings): string {
  let line = 0;
  const report: Report = (severity, message) => findings.add(severity, { file, line }, message);
  const documents = source.split(/\n(?=---)/).map((document) => {
    const kind = /^kind: *["']?(\w+)/m.exec(document)?.[1] ?? '';
    const lines = document.split('\n');
    const namespaces = namespaceLines(lines);
    return lines.map((text, at) => {
      line++;
      for (const [pattern, severity, message] of REMARKS) if (pattern.test(text)) report(severity, message);
      return namespaces.has(at)
        ? pinNamespace(text, report)
        : renameLabels(upgradeApi(text, kind, report), report);
    });
  });
  return documents.flat().join('\n');
}
