// Writes Kubernetes Events about Instances.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import pLimit from 'p-limit';
import type { Instance } from '../../api/kplan-objects.ts';
import { refOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { timestamp } from '../../plan/pass.ts';

/** An Occurrence is the content of one Event. */
export interface Occurrence {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

const IN_FLIGHT = 4;
const BACKLOG = 500;
/** An Event waits this many milliseconds, so that it does not compete with the writes of the run that it reports. */
const DELAY = 100;

/** Events writes in the background. Nothing depends on an Event, so it drops those that fail or pile up. */
export class Events {
  private readonly limit = pLimit(IN_FLIGHT);

  constructor(private readonly cluster: Cluster) {}

  emit(instance: Instance, occurrence: Occurrence): void {
    setTimeout(() => this.send(instance, occurrence), DELAY).unref();
  }

  private send(instance: Instance, { type, reason, message }: Occurrence): void {
    const backlog = this.limit.activeCount + this.limit.pendingCount;
    // Normal Events are dropped first, which leaves room for warnings.
    if (backlog >= (type === 'Warning' ? 2 * BACKLOG : BACKLOG)) return;
    const { name, namespace, uid } = instance.metadata;
    const now = timestamp(this.cluster.now());
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: `${name}.${randomBytes(8).toString('hex')}`, namespace },
      involvedObject: { ...refOf(instance), uid },
      type,
      reason,
      message: message.slice(0, 1024),
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
      source: { component: 'kplan' },
      reportingComponent: 'kplan.dev/controller',
      reportingInstance: hostname(),
    };
    this.limit(() => this.cluster.create(event)).catch(() => {});
  }
}
