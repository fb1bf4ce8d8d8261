// This module checks a pod against the `restricted` Pod Security Standard.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { podTemplatePath } from '../../api/pod-template-path.ts';
import { valueAt, type Path } from '../../template/data.ts';
import { isPlaceholder } from '../../template/scope.ts';
import { isJsonObject, type Json } from '../../util/json.ts';

const VOLUME_KEYS = new Set([
  'name',
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
]);
const SAFE_SYSCTL =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_port_range|ip_local_reserved_ports|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)|[rw]mem)))$/;
const SELINUX_TYPES: (Json | undefined)[] = [
  undefined,
  '',
  'container_t',
  'container_init_t',
  'container_kvm_t',
  'container_engine_t',
];

export function podSpecPath(object: KubeObject): Path | undefined {
  const template = groupKind(object) === 'Pod' ? [] : podTemplatePath(object);
  return template && [...template, 'spec'];
}

export function listAt(value: Json | undefined, path: Path): Json[] {
  const list = valueAt(value, path);
  return Array.isArray(list) ? list : [];
}

/** Returns the containers, with their paths in the pod's spec. */
export function containersOf(pod: Json | undefined): [Path, Json][] {
  return ['initContainers', 'containers'].flatMap((field) =>
    listAt(pod, [field]).map((container, index): [Path, Json] => [[field, index], container]),
  );
}

function failing(demands: Record<string, unknown>): string[] {
  return Object.keys(demands).filter((demand) => !demands[demand]);
}

/**
 * Returns what the pod must change in order to pass. It is empty if the pod passes, or if that depends on unknown
 * values.
 */
export function restrictedDemands(pod: Json | undefined): string[] {
  const containers = containersOf(pod).map(([, container]) => container);
  const podContext = valueAt(pod, ['securityContext']);
  if (
    [podContext, ...containers, ...containers.map((each) => valueAt(each, ['securityContext']))].some(
      isPlaceholder,
    )
  )
    return [];
  const demands = failing({
    'no hostNetwork, hostPID or hostIPC': !['hostNetwork', 'hostPID', 'hostIPC'].some(
      (field) => valueAt(pod, [field]) === true,
    ),
    'no hostPath or other node-level volume': listAt(pod, ['volumes']).every(
      (volume) => !isJsonObject(volume) || Object.keys(volume).every((key) => VOLUME_KEYS.has(key)),
    ),
    'only safe sysctls': listAt(podContext, ['sysctls']).every((sysctl) => {
      const name = valueAt(sysctl, ['name']);
      return typeof name !== 'string' || SAFE_SYSCTL.test(name);
    }),
  });
  return [
    ...new Set([
      ...demands,
      ...sharedDemands(podContext),
      ...containers.flatMap((container) => containerDemands(container, podContext)),
    ]),
  ];
}

/** Checks the settings that are forbidden in both a pod's and a container's security context. */
function sharedDemands(context: Json | undefined): string[] {
  const at = (...path: string[]): Json | undefined => valueAt(context, path) ?? undefined;
  return failing({
    'a runAsUser other than 0': at('runAsUser') !== 0,
    'runAsNonRoot: true': at('runAsNonRoot') !== false,
    'seccompProfile: {type: RuntimeDefault}': at('seccompProfile', 'type') !== 'Unconfined',
    'a confined appArmorProfile': at('appArmorProfile', 'type') !== 'Unconfined',
    'default seLinuxOptions':
      SELINUX_TYPES.includes(at('seLinuxOptions', 'type')) &&
      !at('seLinuxOptions', 'user') &&
      !at('seLinuxOptions', 'role'),
    'no hostProcess': at('windowsOptions', 'hostProcess') !== true,
  });
}

function containerDemands(container: Json, podContext: Json | undefined): string[] {
  const context = valueAt(container, ['securityContext']);
  const inherited = (...path: string[]): Json | undefined =>
    valueAt(context, path) ?? valueAt(podContext, path);
  return [
    ...failing({
      'runAsNonRoot: true': inherited('runAsNonRoot') === true,
      'allowPrivilegeEscalation: false': valueAt(context, ['allowPrivilegeEscalation']) === false,
      'capabilities: {drop: [ALL]}': listAt(context, ['capabilities', 'drop']).includes('ALL'),
      'no added capability but NET_BIND_SERVICE': listAt(context, ['capabilities', 'add']).every(
        (name) => name === 'NET_BIND_SERVICE',
      ),
      'seccompProfile: {type: RuntimeDefault}': inherited('seccompProfile', 'type'),
      'no privileged container': valueAt(context, ['privileged']) !== true,
      'the default procMount': (valueAt(context, ['procMount']) ?? 'Default') === 'Default',
      'no hostPort': listAt(container, ['ports']).every((port) => !valueAt(port, ['hostPort'])),
    }),
    ...sharedDemands(context),
  ];
}
