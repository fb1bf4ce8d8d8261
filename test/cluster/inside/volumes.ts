// A volume provisioner: each claim gets a folder. Sizes are recorded and can grow, but are not enforced.
import { chmod, mkdir, rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { ObjectMeta } from '../../../engine/api/kube-object.ts';
import { type Api, ignoreNotFound } from '../api.ts';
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
const classes = [
  { metadata: { name: 'local', annotations: isDefault }, allowVolumeExpansion: true },
  { metadata: { name: 'fixed' } },
  { metadata: { name: 'late' }, allowVolumeExpansion: true, volumeBindingMode: 'WaitForFirstConsumer' },
];

async function provision(api: Api, { metadata, spec }: Claim) {
  const name = `pvc-${metadata.uid}`;
  const path = resolve('volumes', name);
  await mkdir(path, { recursive: true });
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
      claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
    },
  });
}

async function grow(api: Api, { metadata, spec }: Claim) {
  const capacity = spec.resources.requests;
  await api.patch(`${volumes}/${spec.volumeName}`, { spec: { capacity } });
  await api.patch(`/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${metadata.name}/status`, {
    metadata: { resourceVersion: metadata.resourceVersion },
    status: { capacity },
  });
}

export async function provideVolumes(api: Api) {
  for (const storageClass of classes) {
    await api.post('/apis/storage.k8s.io/v1/storageclasses', { ...storageClass, provisioner });
  }
  follow<Claim>(api, '/api/v1/persistentvolumeclaims', async (claim) => {
    const { metadata, spec, status } = claim;
    // Kubernetes sets this once the claim is due: for a late class, when a pod needs it.
    if (metadata.annotations?.['volume.kubernetes.io/storage-provisioner'] !== provisioner) return;
    if (!spec.volumeName) await provision(api, claim);
    else if (status.phase === 'Bound' && status.capacity?.storage !== spec.resources.requests.storage) {
      await grow(api, claim).catch(ignoreNotFound);
    }
  });
  follow<Volume>(api, volumes, async ({ metadata, spec, status }) => {
    if (metadata.annotations?.[provisionedBy] !== provisioner || metadata.deletionTimestamp) return;
    if (status.phase !== 'Released' || spec.persistentVolumeReclaimPolicy !== 'Delete') return;
    await rm(resolve('volumes', metadata.name), { recursive: true, force: true });
    await api.delete(`${volumes}/${metadata.name}`);
  });
}
