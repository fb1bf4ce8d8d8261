// Implements the client. Each method loads its code on first use, so that a command starts with only what it needs.
import { refOf } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Outcome, RunOptions } from '../operations/outcome.ts';
import { InputError } from '../util/errors.ts';
import type { Client } from './client.ts';
import type { ChangeRequest, ReadOptions } from './types/requests.ts';

const changes = (): Promise<typeof import('./changes.ts')> => import('./changes.ts');
const lists = (): Promise<typeof import('./lists.ts')> => import('./lists.ts');
const runs = (): Promise<typeof import('./runs.ts')> => import('./runs.ts');
const schedules = (): Promise<typeof import('./schedules.ts')> => import('./schedules.ts');

function checkedNamespace(namespace: string): string {
  if (namespace && /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(namespace)) return namespace;
  throw new InputError(
    `${JSON.stringify(namespace)} is not a namespace's name: use up to 63 lower-case letters, digits and "-"`,
  );
}

export function clientOn(connection: Cluster): Client {
  /** Methods that run plans pass no options here, because an abort must give them an outcome and not an error. */
  const at = ({ namespace }: { namespace?: string }, { signal }: ReadOptions = {}): Cluster => {
    const cluster =
      namespace === undefined ? connection : connection.inNamespace(checkedNamespace(namespace));
    return signal ? cluster.with({ signal }) : cluster;
  };
  const change = async (request: ChangeRequest, options?: RunOptions): Promise<Outcome> =>
    (await (await changes()).prepare(at(request), request, { clusterDomain: options?.clusterDomain })).apply(
      options,
    );

  return {
    namespace: connection.namespace,
    context: connection.context,
    now: () => connection.now(),

    install: (request, options) => change({ ...request, action: 'install' }, options),
    update: (request, options) => change({ ...request, action: 'update' }, options),
    rollback: (request, options) => change({ ...request, action: 'rollback' }, options),
    prepare: async (request, options) => (await changes()).prepare(at(request), request, options),
    prepareFleet: async (request, options) =>
      (await import('./fleets.ts')).prepareFleet(at(request), request, options),
    async diff(request, options) {
      const prepared = await (
        await changes()
      ).prepare(at(request, options), { ...request, action: 'update' }, options);
      return prepared.diff({ drift: true });
    },
    uninstall: async (request, options) =>
      (await import('../operations/uninstall/uninstall.ts')).uninstall(at(request), request, options),
    async previewPurge(request, options) {
      const { planUninstall } = await import('../operations/uninstall/uninstall-plan.ts');
      return (await planUninstall(at(request, options), { ...request, purge: true })).purged.map(refOf);
    },

    trigger: async (request, options) =>
      (await import('../operations/trigger.ts')).triggerPlan(at(request), request, options),
    previewTrigger: async (request, options) =>
      (await import('./preview-trigger.ts')).previewTrigger(at(request, options), request, options),
    resume: async (request, options) => (await runs()).resume(at(request), request, options),
    cancel: async (request, options) => (await runs()).cancel(at(request), request, options),
    approve: async (request) => (await import('../operations/approve.ts')).approveRun(at(request), request),

    status: async (request, options) => (await runs()).status(at(request, options), request),
    chartValues: async (request, options) =>
      (await import('../operations/changes/chart-values.ts')).readChartValues(
        at(request, options),
        request.instance,
      ),
    history: async (request, options) => (await runs()).history(at(request, options), request),
    follow: async (request, options) => (await runs()).follow(at(request), request, options),
    async *logs(request, options) {
      yield* (await runs()).logs(at(request, options), request, options);
    },

    list: async (request = {}, options) => (await lists()).listInstances(at(request, options), request),
    listRuns: async (request = {}, options) => (await lists()).listRuns(at(request, options), request),
    listVersions: async (request = {}, options) =>
      (await lists()).listVersions(at(request, options), request),
    async *watch(request = {}, options) {
      yield* (await lists()).watchInstances(at(request, options), request);
    },
    async *watchRuns(request = {}, options) {
      yield* (await lists()).watchRuns(at(request, options), request);
    },
    async *watchInstance(request, options) {
      yield* (await import('./live/instance.ts')).watchInstance(at(request, options), request);
    },
    async *watchObjects(request, options) {
      yield* (await import('./live/objects.ts')).watchObjects(at(request, options), request, options);
    },
    async *watchLogs(request, options) {
      yield* (await import('./live/job-logs.ts')).watchLogs(at(request, options), request);
    },
    visibleNamespaces: async ({ also = [] } = {}, options) =>
      (await import('./live/namespaces.ts')).visibleNamespaces(at({}, options), also.map(checkedNamespace)),
    describeVersion: async (request, options) =>
      (await import('./package-info.ts')).describeVersion(at(request, options), request.operatorVersion),
    hasController: async (request, options) => (await runs()).hasController(at(request, options), request),

    listTriggers: async (request = {}, options) =>
      (await import('./triggers.ts')).listTriggers(at(request, options), request),
    listSchedules: async (request = {}, options) =>
      (await schedules()).listSchedules(at(request, options), request),
    controllerWarnings: async (instances, options) =>
      (await import('../executor/without-controller.ts')).controllerWarnings(at({}, options), instances),
    setSchedule: async (request) => (await schedules()).setSchedule(at(request), request),
    removeSchedule: async (request) => (await schedules()).removeSchedule(at(request), request),

    close: () => connection.close(),
  };
}
