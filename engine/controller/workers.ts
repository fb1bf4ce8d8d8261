// Keeps one worker for each Instance, and passes it the events of the controller's watches.
import type { InstanceName } from '../api/instance-name.ts';
import { onAbort } from '../util/abort.ts';
import { InstanceWorker } from './instance-worker.ts';
import type { LeaderSession } from './leader-session.ts';
import { instanceOfRun } from './records.ts';

/** The session's records must be listed already. The workers stop when the session ends. */
export function startWorkers(session: LeaderSession): void {
  const { instances, runs, versions, accounts } = session.records;
  /** By namespace, and then by name. */
  const workers = new Map<string, Map<string, InstanceWorker>>();
  const inNamespace = (namespace = ''): Iterable<InstanceWorker> => workers.get(namespace)?.values() ?? [];

  const forget = (worker: InstanceWorker): void => {
    const { namespace, name } = worker.which;
    const byName = workers.get(namespace);
    if (byName?.get(name) === worker) byName.delete(name);
    if (byName?.size === 0) workers.delete(namespace);
  };
  const workerOf = ({ namespace, name }: InstanceName): InstanceWorker => {
    const byName = workers.get(namespace) ?? new Map<string, InstanceWorker>();
    const worker = byName.get(name) ?? new InstanceWorker({ namespace, name }, session, forget);
    workers.set(namespace, byName.set(name, worker));
    return worker;
  };
  onAbort([session.signal], () => {
    for (const byName of workers.values()) byName.forEach((worker) => worker.close());
  });

  for (const instance of instances.list()) workerOf(instance.metadata).sawInstance(instance, false);
  for (const run of runs.list()) workerOf(instanceOfRun(run)).sawRun(run, false);
  instances.subscribe((instance, change, previous) => {
    if (change === 'MODIFIED') session.reporter.conditions(instance, previous);
    workerOf(instance.metadata).sawInstance(instance, change === 'DELETED');
  });
  runs.subscribe((run, change, previous) => {
    const replaced = previous && previous.metadata.uid !== run.metadata.uid;
    if (replaced) workerOf(instanceOfRun(previous)).sawRun(previous, true);
    workerOf(instanceOfRun(run)).sawRun(run, change === 'DELETED');
  });
  versions.subscribe(({ metadata }) => {
    for (const worker of inNamespace(metadata.namespace)) {
      const { namespace, name } = worker.which;
      if (instances.get(name, namespace)?.spec.operatorVersion === metadata.name)
        worker.surroundingsChanged();
    }
  });
  accounts.subscribe(({ metadata }, change) => {
    if (change !== 'MODIFIED')
      for (const worker of inNamespace(metadata.namespace)) worker.surroundingsChanged();
  });
}
