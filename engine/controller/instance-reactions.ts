// Keeps an Instance's triggers and role labels. Both follow the cluster even while the Instance has no work.
import type { Instance } from '../api/kplan-objects.ts';
import type { Executor } from '../executor/executor.ts';
import { storeEvents } from '../records/instance-status.ts';
import { targetPackage } from '../triggers/render.ts';
import type { LeaderSession } from './leader-session.ts';
import { RoleLabels } from './roles/role-labels.ts';
import { InstanceTriggers, type TriggerHost } from './triggers/instance-triggers.ts';

/** This is what the triggers and the role labels need from the Instance's worker. */
export interface ReactionHost extends TriggerHost {
  /** A pod may need another label. */
  rolesChanged(): void;
}

/** Each part is created when it is first needed, so that an Instance without it needs no memory for it. */
export class InstanceReactions {
  triggers?: InstanceTriggers;
  private roleLabels?: RoleLabels;

  constructor(
    private readonly host: ReactionHost,
    private readonly session: LeaderSession,
  ) {}

  /** Triggers begin at the end of the first rollout. */
  sawInstance(options?: { recheck: boolean }): void {
    const { host, session } = this;
    if (!host.instance?.status?.previous || session.signal.aborted) return;
    (this.triggers ??= new InstanceTriggers(host, session)).sawInstance(host.instance, options);
  }

  /** It also works after a failed rollout and while the Instance is suspended, because pods come and go then too. */
  async keepRoleLabels(executor: Executor): Promise<void> {
    const { instance } = this.host;
    if (!instance?.status?.target || instance.metadata.deletionTimestamp) return;
    // The idle checks report a package that cannot be read.
    const pkg = await targetPackage(instance, executor).catch(() => undefined);
    if (!pkg?.operator.roles?.length) return this.roleLabels?.close();
    this.roleLabels ??= new RoleLabels(this.session, () => this.host.rolesChanged());
    await this.roleLabels.check(instance, pkg, executor);
  }

  /** Another executor would overwrite the records, so they wait until it has released the lock. */
  async storeTriggerRecords({ cluster }: Executor): Promise<Instance | undefined> {
    const { instance } = this.host;
    const event = instance && !instance.status?.claim && this.triggers?.unstored(instance);
    return event ? storeEvents(cluster, instance, [event]) : undefined;
  }

  close(): void {
    this.triggers?.close();
    this.triggers = undefined;
    this.roleLabels?.close();
  }
}
