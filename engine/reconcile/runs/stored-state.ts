// Keeps an Instance's `state` for one run: it stores each change once, and keeps the pods' role labels in step.
import { shortHash } from '../../api/derived-name.ts';
import { instanceRef } from '../../api/instance-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { savedStateOf } from '../../instance/saved-state.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { labelPods, podRoles, type RoleSource } from '../../objects/roles/label-pods.ts';
import { labelChanges } from '../../objects/roles/role-rules.ts';
import type { Package } from '../../package/package.ts';
import { ofOtherRuns, wasStored, withChanges, withExecution } from '../../tasks/remember/changes.ts';
import type { StateServices } from '../../tasks/run-services.ts';
import type { Scope } from '../../template/scope.ts';
import { pause } from '../../util/abort.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import type { ReconcileContext } from '../context.ts';
import { saveState } from '../restore-status.ts';

const LABEL_RETRY_MS = 2000;

/** The runs of one reconcile share this, because a paused run must see what the run that preempts it has stored. */
interface Shared {
  /** As last stored. The status in memory is ahead of this while a write is under way. */
  state: JsonObject;
  last: Promise<unknown>;
}

const sharedByContext = new WeakMap<ReconcileContext, Shared>();

/** `scope` is the run's own. From now on, its `state` is always the one that was last stored. */
export class StoredState implements StateServices {
  private readonly source: RoleSource;
  private readonly run: string;
  private readonly shared: Shared;

  constructor(
    private readonly context: ReconcileContext,
    pkg: Package,
    scope: Scope,
  ) {
    const shared = sharedByContext.get(context) ?? {
      state: context.status.state ?? {},
      last: Promise.resolve(),
    };
    sharedByContext.set(context, shared);
    this.shared = shared;
    Object.defineProperty(scope, 'state', { get: () => shared.state, enumerable: true });
    this.source = { pkg, scope, owner: context.owner(pkg) };
    this.run = shortHash([scope.run.id], 6);
  }

  remember(execution: string, changesTo: (state: JsonObject) => JsonObject): Promise<void> {
    const { context, shared } = this;
    return this.inOrder(async () => {
      const { remembered = [] } = context.status;
      const own = { run: this.run, id: execution };
      // The execution is stored in the same write as its values, so a repeat after a crash changes nothing.
      if (!wasStored(remembered, own)) {
        const state = withChanges(shared.state, changesTo(shared.state));
        context.apply({ type: 'StateChanged', state, remembered: withExecution(remembered, own) });
        await context.save();
        if (remembered.length === 0) await this.assertServerKeptIt();
        shared.state = state;
      }
      await context.retryTransient(() =>
        saveState(context, savedStateOf(context.instance)?.status?.activeRun),
      );
    });
  }

  lastChangeByOthers(): string {
    return ofOtherRuns(this.context.status.remembered ?? [], this.run).at(-1) ?? '';
  }

  async labelPods(cluster: Cluster): Promise<void> {
    // A version that has no roles any more takes the labels off.
    if (this.source.pkg.operator.roles?.length || this.context.status.previous?.hasRoles)
      await this.inOrder(() => labelPods({ ...this.source, cluster }));
  }

  keepRoles(cluster: Cluster): void {
    if (!this.source.pkg.operator.roles?.length) return;
    const keep = async (): Promise<never> => {
      for (;;) {
        try {
          await cluster.until(async (view) => labelChanges(await podRoles(this.source, view))[0], {
            confirm: true,
          });
          await this.labelPods(cluster);
        } catch {
          // The tasks that need the labels, and the final check, meet the same error and show it.
          await pause(LABEL_RETRY_MS, cluster.signals);
        }
      }
    };
    // It ends when the pause is aborted.
    keep().catch(() => {});
  }

  /** Changes and labels take turns, so that no change is lost and no label follows from an older state. */
  private inOrder(action: () => Promise<void>): Promise<void> {
    const done = this.shared.last.then(action);
    this.shared.last = done.catch(() => {});
    return done;
  }

  /** The server drops a field that its CRD lacks, and reports no error. */
  private async assertServerKeptIt(): Promise<void> {
    const { context } = this;
    const stored = await context.retryTransient(() =>
      context.records.get<Instance>(instanceRef(context.instance.metadata)),
    );
    if (stored?.status?.remembered) return;
    context.apply({ type: 'StateChanged', state: undefined, remembered: [] });
    throw new InputError(
      'the cluster has CRDs from an older kplan, which cannot hold the state. Run kplan init',
    );
  }
}
