// What the controller's tests share: a namespace as a GitOps tool would fill it, and a controller process for it.
import { expect, type TestContext } from 'vitest';
import { stringify } from 'yaml';
import { controllerManifests } from '../../../engine/setup/manifests.ts';
import { appFiles, type AppSpec } from '../../support/app.ts';
import { ensureInitialized } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { testNamespace, type TestNamespace } from '../../support/namespace.ts';

const apiVersion = 'kplan.dev/v1';
const apiGroup = 'rbac.authorization.k8s.io';

export const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'kplan' } };
export const adminBinding = {
  apiVersion: `${apiGroup}/v1`,
  kind: 'RoleBinding',
  metadata: { name: 'kplan-admin' },
  roleRef: { apiGroup, kind: 'ClusterRole', name: 'admin' },
  subjects: [{ kind: 'ServiceAccount', name: 'kplan' }],
};

export function operatorVersion(spec: AppSpec, name = 'app-1') {
  const asText = (content: unknown) => (typeof content === 'string' ? content : stringify(content));
  const files = Object.fromEntries(
    Object.entries(appFiles(spec)).map(([path, content]) => [path, asText(content)]),
  );
  return {
    apiVersion,
    kind: 'OperatorVersion',
    metadata: { name },
    spec: { name: 'app', version: '1.0.0', files },
  };
}

export function instance(spec = {}, metadata = {}) {
  return {
    apiVersion,
    kind: 'Instance',
    metadata: { name: 'app', ...metadata },
    spec: { operatorVersion: 'app-1', ...spec },
  };
}

export function planRun(name: string, plan: string, of = 'app') {
  return { apiVersion, kind: 'PlanRun', metadata: { name }, spec: { instance: of, plan } };
}

export function tenantIn(ns: TestNamespace) {
  const condition = async (type: string, name = 'app') => {
    const { metadata, status } = await ns.get('Instance', name);
    const current = status?.observedGeneration === metadata.generation || !status?.observedGeneration;
    return current ? status?.conditions?.find((each) => each.type === type) : undefined;
  };
  const whenCondition = (type: string, wanted: object, name?: string) =>
    eventually(async () => expect(await condition(type, name)).toMatchObject(wanted));
  return {
    ns,
    condition,
    whenCondition,
    whenReady: (name?: string) => whenCondition('Ready', { status: 'True' }, name),
    runs: async (plan: string) => (await ns.list('PlanRun')).filter(({ spec }) => spec.plan === plan),
    /** Resolves with the run, of that name or else that plan, once its status as JSON matches. */
    whenRun: (name: string, pattern: RegExp) =>
      eventually(async () => {
        const all = await ns.list('PlanRun');
        const run =
          all.find(({ metadata }) => metadata.name === name) ?? all.find(({ spec }) => spec.plan === name);
        expect(JSON.stringify(run?.status)).toMatch(pattern);
        return run;
      }),
  };
}

export const COMPLETE = /"reason":"\w+","status":"True","type":"Complete"/;

/** A controller for that namespace alone, as a process with the shipped Role. */
export async function startController(ns: TestNamespace, flags: string[] = []) {
  await ensureInitialized(ns.kubeconfig);
  const manifests = controllerManifests({
    image: 'none',
    home: ns.name,
    namespaces: [ns.name],
    accounts: [],
  });
  await ns.apply(manifests.filter(({ kind }) => kind !== 'Deployment'));
  const env = { KUBECONFIG: await ns.kubeconfigFor('kplan-controller') };
  const process = ns.start(
    ['controller', '--watch-namespace', ns.name, '--address=127.0.0.1', '--port=0', ...flags],
    { env },
  );
  const [, port] = await process.waitFor(/"port":(\d+)/);
  await process.waitFor(/"leading"|"standby"/);
  return { process, get: (path: string) => fetch(`http://127.0.0.1:${port}${path}`) };
}

/** A namespace with its account, a package and a controller. */
export async function served(context: TestContext, spec: AppSpec, flags?: string[]) {
  const ns = await testNamespace(context);
  const controller = await startController(ns, flags);
  await ns.apply([account, adminBinding, operatorVersion(spec)]);
  return { ...tenantIn(ns), controller };
}
