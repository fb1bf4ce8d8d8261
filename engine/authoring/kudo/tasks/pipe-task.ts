// Converts KUDO's Pipe task, which runs a pod and stores the files that it writes in Secrets and ConfigMaps.
// Task outputs would put private keys into the PlanRun, so kplan applies the objects empty and a Job fills them
// in.
import type { Parameter } from '../../../package/package.ts';
import { childOf, valueAt } from '../../../template/data.ts';
import type { Json } from '../../../util/json.ts';
import type { Field } from '../field.ts';
import { Unconvertible } from '../findings.ts';
import { concatenate, type Expression, literal, path } from '../templates/expression.ts';
import { readAllBranches, skeletonOf } from '../templates/skeleton.ts';

export const PIPE_IMAGE: Parameter = {
  name: 'PIPE_IMAGE',
  description: 'An image with sh, sed, base64 and curl, which stores the files that a Job has made',
  default: 'buildpack-deps:bookworm-curl',
};

export const PIPE_SCRIPT = {
  name: 'store-files.sh',
  text: String.raw`# Stores files in Secrets and ConfigMaps. Each takes three arguments: secrets/NAME or configmaps/NAME,
# "file" (one entry, named like the file) or "envFile" (an entry for each KEY=VALUE line), and the path.
set -eu
account=/var/run/secrets/kubernetes.io/serviceaccount
api=https://kubernetes.default.svc/api/v1/namespaces/$(cat $account/namespace)

encoded() { base64 | tr -d '\n'; }
escaped() { sed 's/[\\"]/\\&/g; s/\t/\\t/g'; }

entries() {
  if [ "$1" = file ]; then
    printf '"%s":"%s"' "$(basename "$2")" "$(encoded <"$2")"
    return
  fi
  comma=
  sed 's/\r$//; s/^[[:space:]]*//; /^#/d; /^$/d' "$2" | while IFS= read -r line || [ -n "$line" ]; do
    printf '%s"%s":"%s"' "$comma" "${'$'}{line%%=*}" "$(printf %s "${'$'}{line#*=}" | $3)"
    comma=,
  done
}

while [ $# -gt 0 ]; do
  [ -r "$3" ] || { echo "cannot read $3" >&2; exit 1; }
  case $1:$2 in
    configmaps/*:file) field=binaryData form=encoded ;;
    configmaps/*) field=data form=escaped ;;
    *) field=data form=encoded ;;
  esac
  printf '[{"op":"add","path":"/%s","value":{%s}}]' $field "$(entries "$2" "$3" $form)" |
    curl --fail --silent --show-error --output /dev/null --max-time 30 --retry 5 --retry-all-errors \
      --cacert $account/ca.crt --header "Authorization: Bearer $(cat $account/token)" \
      --request PATCH --header 'Content-Type: application/json-patch+json' --data-binary @- "$api/$1"
  echo "stored $3 in $1"
  shift 3
done
`,
};

interface Artifact {
  kind: 'Secret' | 'ConfigMap';
  name: string;
  mode: 'file' | 'envFile';
  file: string;
}

function suffix(...names: string[]): string {
  return names
    .map(
      (name) =>
        `-${name
          .toLowerCase()
          .replace(/[^a-z\d]+/g, '-')
          .replace(/^-|-$/g, '')}`,
    )
    .join('');
}

/** Returns the expression that replaces `.Pipes.KEY`. */
export function artifactName(task: string, key: string): Expression {
  return concatenate([path('string', 'instance', 'name'), literal(suffix(task, key))]);
}

function artifactOf(task: string, pipe: Field): Artifact {
  const kind = pipe.get('kind').text();
  if (kind !== 'Secret' && kind !== 'ConfigMap')
    throw pipe.get('kind').error('kind must be Secret or ConfigMap');
  const mode = pipe.get('envFile').value ? 'envFile' : 'file';
  return {
    kind,
    mode,
    name: `{{instance.name}}${suffix(task, pipe.get('key').text())}`,
    file: pipe.get(mode).text(),
  };
}

/** A double-quoted scalar of a template. */
function quoted(text: string): string {
  return JSON.stringify(text).replaceAll('{{', '\\{{');
}

function resourceOf({ kind }: Artifact): string {
  return `${kind.toLowerCase()}s`;
}

function accessDocuments(name: string, account: string, artifacts: Artifact[]): string[] {
  const head = (apiVersion: string, kind: string, objectName = name): string =>
    `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${objectName}\n`;
  const rules = artifacts.map(
    (artifact) =>
      `  - apiGroups: ['']\n    resources: [${resourceOf(artifact)}]\n    resourceNames: ["${artifact.name}"]\n    verbs: [patch]\n`,
  );
  const rbac = 'rbac.authorization.k8s.io';
  return [
    ...artifacts.map(
      (artifact) => `# The Job below fills this in.\n${head('v1', artifact.kind, artifact.name)}`,
    ),
    ...(account === name ? [head('v1', 'ServiceAccount')] : []),
    `${head(`${rbac}/v1`, 'Role')}rules:\n${rules.join('')}`,
    `${head(`${rbac}/v1`, 'RoleBinding')}roleRef:\n  apiGroup: ${rbac}\n  kind: Role\n  name: ${name}\n` +
      `subjects:\n  - kind: ServiceAccount\n    name: ${account}\n    namespace: {{instance.namespace}}\n`,
  ];
}

function sharedMount(pod: Json | undefined): { name: string; mountPath: string } {
  const listAt = (...steps: (string | number)[]): Json[] => [valueAt(pod, ['spec', ...steps]) ?? []].flat();
  const volume = listAt('volumes').find((candidate) => childOf(candidate, 'emptyDir') !== undefined);
  const name = childOf(volume, 'name');
  const mount = listAt('initContainers', 0, 'volumeMounts').find(
    (candidate) => childOf(candidate, 'name') === name,
  );
  const mountPath = childOf(mount, 'mountPath');
  if (typeof name === 'string' && typeof mountPath === 'string') return { name, mountPath };
  throw new Unconvertible("a Pipe task's pod needs an init container that mounts an emptyDir");
}

/**
 * The storing container must read the init container's files, so it runs as the same user if the pod names
 * one.
 */
function securityContext(pod: Json | undefined): string[] {
  const ofContainer = (field: string): Json | undefined =>
    valueAt(pod, ['spec', 'initContainers', 0, 'securityContext', field]);
  const inherited = (field: string): Json | undefined =>
    ofContainer(field) ?? valueAt(pod, ['spec', 'securityContext', field]);
  const identity = ['runAsUser', 'runAsGroup', 'runAsNonRoot'].flatMap((field) => {
    const value = ofContainer(field);
    return typeof value === 'string' ? [`${field}: ${value}`] : [];
  });
  const unlessAssigned = (line: string): string[] => [
    '{{#unless platform.assignsUids}}',
    line,
    '{{/unless}}',
  ];
  const common = [
    ...identity,
    'allowPrivilegeEscalation: false',
    'seccompProfile: {type: RuntimeDefault}',
    'capabilities:',
    '  drop: [ALL]',
  ];
  if (inherited('runAsUser') !== undefined) return common;
  // The image's own user is root.
  if ((inherited('runAsNonRoot') ?? 'false') !== 'false')
    return [...common, ...unlessAssigned('runAsUser: 65534')];
  // Such a pod is not restricted in any case, and its files may be private to any user.
  return [...common, ...unlessAssigned('  add: [DAC_OVERRIDE]')];
}

function storingContainer(pod: Json | undefined, artifacts: Artifact[]): string[] {
  const { name, mountPath } = sharedMount(pod);
  return [
    'containers:',
    '  - name: store',
    `    image: {{params.${PIPE_IMAGE.name}}}`,
    '    command:',
    '      - sh',
    '      - -c',
    `      - {{file "${PIPE_SCRIPT.name}"}}`,
    `      - ${PIPE_SCRIPT.name}`,
    '    args:',
    ...artifacts.flatMap((artifact) =>
      [`${resourceOf(artifact)}/${artifact.name}`, artifact.mode, quoted(artifact.file)].map(
        (arg) => `      - ${arg}`,
      ),
    ),
    '    securityContext:',
    ...securityContext(pod).map((line) => `      ${line}`),
    '    volumeMounts:',
    `      - name: ${name}`,
    `        mountPath: ${mountPath}`,
  ];
}

/** Returns the template that replaces a Pipe task. `podTemplate` is the task's pod, already converted. */
export function pipeTemplate(task: Field, podTemplate: string): string {
  const taskName = task.get('name').text();
  const artifacts = task
    .get('spec')
    .get('pipe')
    .items()
    .map((pipe) => artifactOf(taskName, pipe));
  const name = `{{instance.name}}${suffix(taskName)}-pipe`;
  const pod = skeletonOf(podTemplate, readAllBranches);
  const [specLine, margin] = /^spec: *\n(?=(?: *(?:#.*|\{\{.*)?\n)*( +)\w)/m.exec(podTemplate) ?? [];
  if (!specLine || !margin) throw new Unconvertible("a Pipe task's pod needs a spec, written in block style");

  const ownAccount = valueAt(pod, ['spec', 'serviceAccountName']);
  const account = typeof ownAccount === 'string' ? ownAccount : name;
  const added = [
    'restartPolicy: Never',
    ...(account === name ? [`serviceAccountName: ${name}`] : []),
    ...storingContainer(pod, artifacts),
  ];
  const template = podTemplate
    .replace(
      new RegExp(
        `^(---|apiVersion:|kind:|${margin}(restartPolicy|automountServiceAccountToken):).*\n?`,
        'gm',
      ),
      '',
    )
    .replace(/^spec: *\n/m, () => `spec:\n${added.map((line) => `${margin}${line}\n`).join('')}`)
    .replace(/^(?=.)/gm, '    ');
  const job = `apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: ${name}\nspec:\n  template:\n${template}`;
  return [...accessDocuments(name, account, artifacts), job].join('---\n');
}
