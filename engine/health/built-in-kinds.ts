// The parts of Kubernetes' own kinds that kplan reads, as raw JSON: times are strings.
import type { KubeObject, ObjectMeta } from '../api/kube-object.ts';
import type { Condition } from './conditions.ts';
import type { LabelSelector } from './label-selector.ts';

export interface Termination {
  exitCode: number;
  reason?: string;
  message?: string;
  startedAt?: string;
  finishedAt?: string;
}

export interface ContainerState {
  waiting?: { reason?: string; message?: string };
  running?: { startedAt?: string };
  terminated?: Termination;
}

export interface ContainerStatus {
  name: string;
  image?: string;
  imageID?: string;
  ready?: boolean;
  restartCount?: number;
  state?: ContainerState;
  lastState?: ContainerState;
}

interface Container {
  name: string;
  image?: string;
  restartPolicy?: string;
  env?: { valueFrom?: Partial<Record<'secretKeyRef' | 'configMapKeyRef', { name: string; key: string }>> }[];
}

export interface PodSpec {
  containers?: Container[];
  initContainers?: Container[];
  nodeName?: string;
  restartPolicy?: string;
  volumes?: { name: string; persistentVolumeClaim?: { claimName: string } }[];
}

export interface PodTemplate {
  metadata?: Pick<ObjectMeta, 'labels' | 'annotations'>;
  spec?: PodSpec;
}

export interface Pod extends KubeObject {
  spec?: PodSpec;
  status?: {
    phase?: string;
    reason?: string;
    message?: string;
    conditions?: Condition[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

export interface ClaimSpec {
  storageClassName?: string;
  resources?: { requests?: { storage?: string } };
}

export interface VolumeClaim extends KubeObject {
  spec?: ClaimSpec;
  status?: {
    phase?: string;
    capacity?: { storage?: string };
    conditions?: Condition[];
    allocatedResources?: { storage?: string };
    allocatedResourceStatuses?: { storage?: string };
  };
}

export interface StorageClass extends KubeObject {
  volumeBindingMode?: string;
}

/** What Deployments, ReplicaSets and StatefulSets all report. */
export interface ReplicaStatus {
  observedGeneration?: number;
  replicas?: number;
  readyReplicas?: number;
  availableReplicas?: number;
  updatedReplicas?: number;
}

export interface StatefulSet extends KubeObject {
  spec: {
    replicas?: number;
    selector?: LabelSelector;
    template?: PodTemplate;
    minReadySeconds?: number;
    ordinals?: { start?: number };
    podManagementPolicy?: string;
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
    volumeClaimTemplates?: { metadata: ObjectMeta; spec: ClaimSpec }[];
    persistentVolumeClaimRetentionPolicy?: { whenDeleted?: string; whenScaled?: string };
  };
  status?: ReplicaStatus & { currentRevision?: string; updateRevision?: string };
}

export interface KubeEvent extends KubeObject {
  involvedObject: { uid?: string; fieldPath?: string };
  type?: string;
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { lastObservedTime?: string };
}
