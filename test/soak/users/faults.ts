// The faults that a user raises for an Instance's triggers to repair. Each is a ConfigMap with a number.
import { faultNameOf } from '../checker/firings.ts';
import type { Network } from '../network.ts';
import type { TriggerName } from '../plans.ts';

export class Faults {
  private readonly raised = new Map<TriggerName, number>();

  constructor(
    private readonly asUser: Network['asUser'],
    private readonly namespace: string,
    private readonly instance: string,
  ) {}

  private pathOf(trigger: TriggerName) {
    return `/api/v1/namespaces/${this.namespace}/configmaps/${faultNameOf(this.instance, trigger)}`;
  }

  /** The ConfigMap stays after its repair, so a trigger fires again if the state is lost. */
  async raise(trigger: TriggerName) {
    const path = `/apis/kplan.dev/v1/namespaces/${this.namespace}/instances/${this.instance}`;
    const { status } = await this.asUser((api) => api.get(path));
    const number = (status?.state?.[trigger] ?? 0) + 1;
    const metadata = { name: faultNameOf(this.instance, trigger), annotations: { 'soak/foreign': 'true' } };
    const fault = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { number: String(number) } };
    await this.asUser((api) => api.apply(this.pathOf(trigger), fault));
    this.raised.set(trigger, number);
  }

  async heal(trigger: TriggerName) {
    await this.asUser((api) => api.delete(this.pathOf(trigger)));
    this.raised.delete(trigger);
  }

  /** No repair is due before the first rollout is complete. */
  areRepaired({ status }) {
    return !status.previous || [...this.raised].every(([name, number]) => status.state?.[name] >= number);
  }
}
