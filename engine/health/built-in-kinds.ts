// Defines the fields of the built-in Kubernetes kinds that kplan reads. They are raw JSON, so times are
// strings.
import type { KubeObject, ObjectMeta } from '../api/kube-object.ts';
import type { Condition } from './status/conditions.ts';
import type { LabelSelector } from './pods/label-selector.ts';

/** Describes how a container ended. */
export interface Termination {
  exitCode: number;
  reason?: string;
  message?: string;
  startedAt?: string;
  finishedAt?: string;
}

/** The state of a container: waiting, running or terminated. */
export interface ContainerState {
  waiting?: { reason?: string; message?: string };
  running?: { startedAt?: string };
  terminated?: Termination;
}

/** One container's entry in a pod's status. */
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
  readinessProbe?: object;
  startupProbe?: object;
  env?: { valueFrom?: Partial<Record<'secretKeyRef' | 'configMapKeyRef', { name: string; key: string }>> }[];
}

/** The spec of a pod. */
export interface PodSpec {
  containers?: Container[];
  initContainers?: Container[];
  nodeName?: string;
  restartPolicy?: string;
  volumes?: { name: string; persistentVolumeClaim?: { claimName: string } }[];
}

/** The pod template of a workload. */
export interface PodTemplate {
  metadata?: Pick<ObjectMeta, 'labels' | 'annotations'>;
  spec?: PodSpec;
}

/** A Pod. */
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

/** The spec of a PersistentVolumeClaim. */
export interface ClaimSpec {
  storageClassName?: string;
  resources?: { requests?: { storage?: string } };
}

/** A PersistentVolumeClaim. */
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

/** A StorageClass. */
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

/** A StatefulSet. */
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

/** A Kubernetes Event. */
export interface KubeEvent extends KubeObject {
  involvedObject: { uid?: string; fieldPath?: string };
  type?: string;
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { lastObservedTime?: string };
}
