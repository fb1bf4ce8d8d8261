// A volume provisioner: each claim gets a folder. Sizes are recorded and can grow. Only the class `sized` enforces them.
import { chmod, mkdir, rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { ObjectMeta } from '../../../engine/api/kube-object.ts';
import { type Api, ignoreNotFound } from '../api.ts';
import { run } from '../command.ts';
import type { Settings } from '../settings.ts';
import { follow } from './follow.ts';

interface Claim {
  metadata: ObjectMeta;
  spec: {
    volumeName?: string;
    storageClassName?: string;
    accessModes: string[];
    resources: { requests: Size };
  };
  status: { phase?: string; capacity?: Size };
}
interface Size {
  storage: string;
}
interface Volume {
  metadata: ObjectMeta;
  spec: { persistentVolumeReclaimPolicy: string };
  status: { phase?: string };
}

const provisioner = 'test.kplan.dev/folder';
const provisionedBy = 'pv.kubernetes.io/provisioned-by';
const volumes = '/api/v1/persistentvolumes';
const isDefault = { 'storageclass.kubernetes.io/is-default-class': 'true' };
const late = { volumeBindingMode: 'WaitForFirstConsumer' };

function classesFor({ nodes }: Settings) {
  // Among several nodes, a volume is made on the one that its first pod is given.
  const onNode = { allowVolumeExpansion: true, ...(nodes > 1 && late) };
  return [
    { metadata: { name: 'local', annotations: isDefault }, ...onNode },
    { metadata: { name: 'sized' }, ...onNode },
    { metadata: { name: 'fixed' } },
    { metadata: { name: 'late' }, allowVolumeExpansion: true, ...late },
  ];
}

function bytesOf({ storage }: Size) {
  const [, number, prefix, binary] = /^(.*?)(?:([kKMGTPE])(i)?)?$/.exec(storage)!;
  const power = prefix ? 'KMGTPE'.indexOf(prefix.toUpperCase()) + 1 : 0;
  return Math.ceil(Number(number) * (binary ? 1024 : 1000) ** power);
}

/** The volumes that are a tmpfs, by name. Each is mounted once, however often its claim is seen. */
const mounts = new Map<string, Promise<unknown>>();

function nodeAffinityOf({ metadata }: Claim) {
  const node = metadata.annotations?.['volume.kubernetes.io/selected-node'];
  const matchExpressions = [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }];
  return node ? { required: { nodeSelectorTerms: [{ matchExpressions }] } } : undefined;
}

async function provision(api: Api, claim: Claim, settings: Settings) {
  const { metadata, spec } = claim;
  const name = `pvc-${metadata.uid}`;
  const path = resolve('volumes', name);
  await mkdir(path, { recursive: true });
  // Only a real node has a mount namespace of its own, and pods that could fill a volume.
  if (spec.storageClassName === 'sized' && settings.node === 'real' && !mounts.has(name)) {
    const size = `size=${bytesOf(spec.resources.requests)}`;
    mounts.set(name, run(['mount', '-t', 'tmpfs', '-o', size, 'tmpfs', path]));
  }
  await mounts.get(name);
  await chmod(path, 0o777);
  await api.apply(`${volumes}/${name}`, {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, annotations: { [provisionedBy]: provisioner } },
    spec: {
      storageClassName: spec.storageClassName,
      accessModes: spec.accessModes,
      capacity: spec.resources.requests,
      persistentVolumeReclaimPolicy: 'Delete',
      hostPath: { path },
      nodeAffinity: settings.nodes > 1 ? nodeAffinityOf(claim) : undefined,
      claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
    },
  });
}

async function grow(api: Api, { metadata, spec }: Claim) {
  const capacity = spec.resources.requests;
  if (mounts.has(spec.volumeName!)) {
    await run(['mount', '-o', `remount,size=${bytesOf(capacity)}`, resolve('volumes', spec.volumeName!)]);
  }
  await api.patch(`${volumes}/${spec.volumeName}`, { spec: { capacity } });
  await api.patch(`/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${metadata.name}/status`, {
    metadata: { resourceVersion: metadata.resourceVersion },
    status: { capacity },
  });
}

export async function provideVolumes(api: Api, settings: Settings) {
  for (const storageClass of classesFor(settings)) {
    await api.post('/apis/storage.k8s.io/v1/storageclasses', { ...storageClass, provisioner });
  }
  follow<Claim>(api, '/api/v1/persistentvolumeclaims', async (claim) => {
    const { metadata, spec, status } = claim;
    // Kubernetes sets this once the claim is due: for a late class, when a pod needs it.
    if (metadata.annotations?.['volume.kubernetes.io/storage-provisioner'] !== provisioner) return;
    if (!spec.volumeName) await provision(api, claim, settings);
    else if (status.phase === 'Bound' && status.capacity?.storage !== spec.resources.requests.storage) {
      await grow(api, claim).catch(ignoreNotFound);
    }
  });
  follow<Volume>(api, volumes, async ({ metadata, spec, status }) => {
    if (metadata.annotations?.[provisionedBy] !== provisioner || metadata.deletionTimestamp) return;
    if (status.phase !== 'Released' || spec.persistentVolumeReclaimPolicy !== 'Delete') return;
    const path = resolve('volumes', metadata.name);
    if (mounts.delete(metadata.name)) await run(['umount', '--lazy', path]);
    await rm(path, { recursive: true, force: true });
    await api.delete(`${volumes}/${metadata.name}`);
  });
}
