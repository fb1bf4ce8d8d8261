import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { Instance } from '../../api/kplan-objects.ts';
import { refOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { Slots } from '../../kube/http/slots.ts';
import { timestamp } from '../../plan/pass.ts';

export interface Occurrence {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

const IN_FLIGHT = 4;
const BACKLOG = 500;

/** Writes Events in the background. They are a courtesy: what cannot be written, or not soon, is dropped. */
export class Events {
  private readonly slots = new Slots(IN_FLIGHT);
  private backlog = 0;

  constructor(private readonly cluster: Cluster) {}

  emit(instance: Instance, { type, reason, message }: Occurrence): void {
    // Room is left for warnings.
    if (this.backlog >= (type === 'Warning' ? 2 * BACKLOG : BACKLOG)) return;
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
    const done = (): number => this.backlog--;
    this.backlog++;
    this.slots.run('', () => this.cluster.create(event)).then(done, done);
  }
}
