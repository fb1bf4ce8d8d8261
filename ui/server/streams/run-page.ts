// Streams the view of one run.
import { isFinished } from '../../../engine/api/kplan-objects.ts';
import type { InstanceSnapshot, PlanRun } from '../../../engine/index.ts';
import type { RunView } from '../../api/run-view.ts';
import type { RunId } from '../../api/views.ts';
import type { Executions } from '../actions/executions.ts';
import type { ServerContext } from '../context.ts';
import { runViewOf } from '../views/run.ts';
import type { Packages } from './packages.ts';
import { Page } from './page.ts';
import type { Sink } from './sink.ts';

interface Deps {
  context: ServerContext;
  packages: Packages;
  executions: Executions;
}

class RunPage extends Page {
  constructor(
    private readonly runId: RunId,
    sink: Sink,
    protected override readonly deps: Deps,
  ) {
    super({ namespace: runId.namespace, instance: runId.instance }, sink, deps);
  }

  protected show(snapshot: InstanceSnapshot | undefined): void {
    const run = snapshot?.runs.find(({ metadata }) => metadata.name === this.runId.run);
    let view: RunView | null = null;
    if (snapshot && run) {
      this.readPackage(run.status?.inputs?.values.operatorVersion ?? snapshot.instance.spec.operatorVersion);
      if (!isFinished(run.status?.state)) this.readController();
      // Without the package, parallel work would at first be drawn as serial.
      if (this.pkg.part.state === 'loading') return;
      view = runViewOf(
        run,
        { ...snapshot, pkg: this.pkg.value, executor: this.executorOf(run, snapshot) },
        this.deps.context,
      );
    }
    this.sink.replace({ type: 'run', view });
    this.sink.live();
  }

  private executorOf(run: PlanRun, { hasExecutor }: InstanceSnapshot): RunView['executor'] {
    if (isFinished(run.status?.state)) return undefined;
    if (this.deps.executions.executes(run)) return 'here';
    if (hasExecutor || this.controller.value) return 'elsewhere';
    return hasExecutor === false && this.controller.value === false ? 'nobody' : undefined;
  }
}

export function feedRun(id: RunId, sink: Sink, deps: Deps): Promise<void> {
  return new RunPage(id, sink, deps).feed();
}
