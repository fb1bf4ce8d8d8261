// Does the work of `kplan init`: it decides which objects to install, applies them, and upgrades what is stored.
import { customResourceDefinitions } from '../api/crds.ts';
import { type KubeObject, nameOf } from '../api/kube-object.ts';
import { CONTROLLER_NAMESPACE } from '../executor/controller-presence.ts';
import type { Cluster } from '../kube/cluster.ts';
import { deleteObjects } from '../objects/removing/remove.ts';
import { controllerManifests, type ControllerPlace, sharedManifests } from './manifests.ts';
import {
  installedMonitoring,
  monitoringManifests,
  monitoringWarnings,
  requireOperator,
} from './monitoring/monitoring.ts';
import { applyOwnObject, type Features, featuresOf } from './own-objects.ts';
import { policies } from './policy.ts';
import { type Output, upgradeStored } from './upgrade-stored.ts';

/** InstallSettings are the flags of `kplan init`. */
export interface InstallSettings {
  /** Without an image, no controller is installed. */
  image?: string;
  /** The namespace for the controller's pods. */
  namespace?: string;
  watchNamespace?: string[];
  shard?: string;
  allowServiceAccount?: string[];
  clusterDomain?: string;
  maxInstanceSeries?: number;
  controllerOnly?: boolean;
  /** True installs or updates the monitoring objects, false removes them, and undefined leaves them as they are. */
  monitoring?: boolean;
  /** Without these, the monitoring objects keep the labels that they have. */
  monitoringLabel?: Record<string, string>;
}

const ALL_FEATURES: Features = { selectableFields: true, admissionPolicies: true };

function placeOf({ namespace, watchNamespace = [], shard }: InstallSettings): ControllerPlace {
  return { home: namespace ?? watchNamespace[0] ?? CONTROLLER_NAMESPACE, shard };
}

function coreObjects(
  settings: InstallSettings,
  { selectableFields, admissionPolicies }: Features,
): KubeObject[] {
  const { image, watchNamespace: namespaces = [], allowServiceAccount: accounts = [] } = settings;
  const definitions = customResourceDefinitions({ selectableFields });
  const shared = settings.controllerOnly
    ? []
    : [...definitions, ...sharedManifests(), ...(admissionPolicies ? policies(definitions) : [])];
  if (image === undefined) return shared;
  return [
    ...shared,
    ...controllerManifests({ ...settings, ...placeOf(settings), image, namespaces, accounts }),
  ];
}

/** Returns what `install` would apply to a new cluster of a current version. */
export function objectsToInstall(settings: InstallSettings): KubeObject[] {
  const monitoring = settings.monitoring
    ? monitoringManifests(placeOf(settings), settings.monitoringLabel)
    : [];
  return [...coreObjects(settings, ALL_FEATURES), ...monitoring];
}

/** Returns the objects that it has applied. */
async function updateMonitoring(
  cluster: Cluster,
  settings: InstallSettings,
  output: Output,
): Promise<KubeObject[]> {
  const place = placeOf(settings);
  const installed = await installedMonitoring(cluster, place);
  if (!settings.monitoring) {
    const removes = settings.monitoring === false;
    if (removes) await deleteObjects(cluster, installed, { forGood: true });
    for (const object of installed)
      output.say(`${nameOf(object)} ${removes ? 'deleted' : 'kept; to update it, add --monitoring'}`);
    return [];
  }
  // Prometheus selects these objects by their labels, so dropping one would silence every alert.
  const objects = monitoringManifests(place, settings.monitoringLabel).map((object) => {
    const earlier = !settings.monitoringLabel && installed.find(({ kind }) => kind === object.kind);
    const labels = { ...(earlier ? earlier.metadata.labels : {}), ...object.metadata.labels };
    return { ...object, metadata: { ...object.metadata, labels } };
  });
  for (const object of objects) output.say(`${nameOf(object)} ${await applyOwnObject(cluster, object)}`);
  for (const warning of await monitoringWarnings(cluster, place, objects)) output.warn(warning);
  return objects;
}

/** Returns the objects that it has applied. `whenServed` must wait until a CRD is established. */
export async function install(
  cluster: Cluster,
  settings: InstallSettings,
  output: Output & { whenServed(definition: KubeObject): Promise<void> },
): Promise<KubeObject[]> {
  if (settings.monitoring) await requireOperator(cluster);
  const features = await featuresOf(cluster);
  const objects = coreObjects(settings, features);
  for (const object of objects) output.say(`${nameOf(object)} ${await applyOwnObject(cluster, object)}`);
  if (!features.admissionPolicies)
    output.warn(
      "before Kubernetes 1.30 nothing refuses the deletion of kplan's CRDs; remove kplan only with kplan uninit",
    );
  for (const object of objects.filter(({ kind }) => kind === 'CustomResourceDefinition'))
    await output.whenServed(object);
  for (const namespace of (settings.controllerOnly && settings.watchNamespace) || [undefined])
    await upgradeStored(cluster, output, namespace);
  return [...objects, ...(await updateMonitoring(cluster, settings, output))];
}
