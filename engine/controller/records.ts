// Keeps watched copies of the objects that the controller reads under its own identity.
import type { InstanceName } from '../api/instance-name.ts';
import { type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { Annotation, API_VERSION, Label } from '../api/labels.ts';
import { accountNameOf, accountUser, DEFAULT_ACCOUNT } from '../executor/service-account.ts';
import type { Cluster } from '../kube/cluster.ts';
import { NotYetError } from '../kube/retry.ts';
import type { Informer } from '../kube/watch/informer.ts';
import { type VersionStub, versionStub } from './packages.ts';

/** The Instances that one leader serves: those of a shard, or of none, in one namespace or in all. */
export interface WatchScope {
  namespace?: string;
  shard?: string;
}

const ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount' };

export function instanceKey({ namespace, name }: InstanceName): string {
  return `${namespace}/${name}`;
}

export function instanceOfRun({ metadata, spec }: PlanRun): InstanceName {
  return { namespace: metadata.namespace, name: spec.instance };
}

/** Drops the parts of a finished run that the controller does not need. Most cached runs are finished. */
export function slimRun(run: PlanRun): PlanRun {
  if (!run.status || !isFinished(run.status.state)) return run;
  const { state, startedAt, finishedAt, queuedAs, jobs } = run.status;
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, labels, ownerReferences } =
    run.metadata;
  const mark = run.metadata.annotations?.[Annotation.begun];
  return {
    apiVersion: API_VERSION,
    kind: 'PlanRun',
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      generation,
      creationTimestamp,
      labels,
      annotations: mark === undefined ? undefined : { [Annotation.begun]: mark },
      ownerReferences,
    },
    spec: run.spec,
    status: { state, startedAt, finishedAt, queuedAs, jobs: jobs?.map(({ log, outputs, ...job }) => job) },
  };
}

/** The informers of one leader. */
export class Records {
  readonly instances: Informer<Instance>;
  readonly runs: Informer<PlanRun>;
  readonly versions: Informer<VersionStub>;
  readonly accounts: Informer;

  constructor(cluster: Cluster, { namespace, shard }: WatchScope) {
    const query = { apiVersion: API_VERSION, namespace };
    const labelSelector = shard ? `${Label.shard}=${shard}` : `!${Label.shard}`;
    this.instances = cluster.informer({ ...query, kind: 'Instance', labelSelector });
    // Watch all runs, because a run that someone else created has no shard label.
    this.runs = cluster.informer({ ...query, kind: 'PlanRun' }, { name: 'slim', of: slimRun });
    this.versions = cluster.informer(
      { ...query, kind: 'OperatorVersion' },
      { name: 'stub', of: versionStub },
    );
    this.accounts = cluster.informer({
      ...ACCOUNT,
      namespace,
      fieldSelector: `metadata.name=${DEFAULT_ACCOUNT}`,
    });
  }

  get all(): Informer<unknown>[] {
    return [this.instances, this.runs, this.versions, this.accounts] as Informer<unknown>[];
  }

  /** The server lets even a deleted ServiceAccount be impersonated, so its existence is checked here. */
  async actAs(cluster: Cluster, instance: Instance): Promise<Cluster> {
    const { namespace } = instance.metadata;
    const name = accountNameOf(instance);
    const account =
      this.accounts.get(name, namespace) ?? (await cluster.get({ ...ACCOUNT, namespace, name }));
    if (!account) {
      throw new NotYetError(
        `ServiceAccount ${name} does not exist in namespace ${namespace}; create it, and bind a role to it`,
      );
    }
    return cluster.as(userOf(instance));
  }
}

export function userOf(instance: Instance): string {
  return accountUser(instance.metadata.namespace, accountNameOf(instance));
}
