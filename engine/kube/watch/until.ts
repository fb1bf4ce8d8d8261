// Waits for a condition without polling: it runs a check again whenever an object that the check read changes.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { KubeObject, ObjectRef } from '../../api/kube-object.ts';
import { abortable, type Signals } from '../../util/abort.ts';
import type { ListQuery, View } from '../view.ts';
import type { Informer } from './informer.ts';

/** Reads objects through the view, and returns a result, or undefined to keep waiting. */
export type Check<T> = (view: View) => Promise<T | undefined>;

/** What `waitUntil` needs from a client. */
export interface WatchSource extends Pick<View, 'resource' | 'now'> {
  signals: Signals;
  /** Returns the object's namespace, or undefined if its kind is cluster-scoped. */
  namespaceOf(ref: ObjectRef): Promise<string | undefined>;
  informer(query: ListQuery): Informer;
}

// When the check passes on the caches but not on the server, a watch event should follow. In case that event
// was missed, the check runs again after this many milliseconds.
const DISAGREEMENT_RECHECK = 2000;

export function queryKey({ apiVersion, kind, namespace, labelSelector, fieldSelector }: ListQuery): string {
  return [apiVersion, kind, namespace, labelSelector, fieldSelector].join('\n');
}

/** Returns the field selector that matches one name. */
export function nameSelector(name: string): string {
  return `metadata.name=${name.replaceAll(/[\\,=]/g, '\\$&')}`;
}

/** Runs `check` on the caches until it returns a value. With `live`, it must also do so against the server. */
export async function waitUntil<T>(check: Check<T>, source: WatchSource, live?: View): Promise<T> {
  const first = live && (await abortable(check(live), source.signals));
  if (first !== undefined) return first;
  let previous: Pass | undefined;
  let pass: Pass | undefined;
  try {
    for (;;) {
      pass = new Pass(source);
      const cached = await abortable(check(pass), source.signals);
      // The previous pass ends only now, so that the watches which both passes use stay open.
      previous?.end();
      previous = pass;
      const value = live && cached !== undefined ? await abortable(check(live), source.signals) : cached;
      if (value !== undefined) return value;
      if (cached !== undefined) pass.expireIn(DISAGREEMENT_RECHECK);
      await abortable(pass.outdated, source.signals);
      // Changes come in bursts, so let the rest of this one arrive first.
      await yieldToEventLoop();
    }
  } finally {
    previous?.end();
    pass?.end();
  }
}

/** One run of a check. Each read subscribes in the same tick, so no later change can be missed. */
class Pass implements View {
  private outdate = (): void => {};
  readonly outdated = new Promise<void>((resolve) => (this.outdate = resolve));
  private readonly informers = new Map<string, Informer>();
  private readonly timers: NodeJS.Timeout[] = [];
  private ended = false;

  constructor(private readonly source: WatchSource) {}

  async get<T = KubeObject>(ref: ObjectRef, within?: string): Promise<T | undefined> {
    const { apiVersion, kind, name } = ref;
    const namespace = await this.source.namespaceOf(ref);
    const selector = within ? { labelSelector: within } : { fieldSelector: nameSelector(name) };
    const informer = await this.informer({ apiVersion, kind, namespace, ...selector });
    if (!this.ended) informer.subscribe(this.outdate, { name, namespace });
    return informer.get(name, namespace) as T | undefined;
  }

  async list<T = KubeObject>(query: ListQuery): Promise<T[]> {
    const informer = await this.informer(query);
    if (!this.ended) informer.subscribe(this.outdate);
    return informer.list() as T[];
  }

  resource(apiVersion: string, kind: string): ReturnType<View['resource']> {
    return this.source.resource(apiVersion, kind);
  }

  now(): number {
    return this.source.now();
  }

  expireIn(milliseconds: number): void {
    if (!this.ended) this.timers.push(setTimeout(this.outdate, milliseconds));
  }

  end(): void {
    this.ended = true;
    for (const timer of this.timers) clearTimeout(timer);
    for (const informer of this.informers.values()) informer.release();
  }

  private async informer(query: ListQuery): Promise<Informer> {
    if (this.ended) throw new Error('a View was read after its check had ended');
    const key = queryKey(query);
    const held = this.informers.get(key);
    const informer = held ?? this.source.informer(query);
    this.informers.set(key, informer);
    let listed = informer.synced;
    // A check may catch a refused read and continue. It should run again on recovery, but not on each new
    // refusal.
    if (!held) {
      let failed = false;
      informer.onFailure((error) => {
        if (error === undefined ? failed : listed) this.outdate();
        failed = error !== undefined;
      });
    }
    if (!listed) await informer.ready;
    listed = true;
    return informer;
  }
}
