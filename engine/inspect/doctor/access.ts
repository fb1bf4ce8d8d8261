// This module asks the server whether it serves each kind that is needed, and whether an identity may use it.
import { kubectlText } from '../../api/explain/command.ts';
import { groupKind, groupOf } from '../../api/kube-object.ts';
import { accountUser } from '../../executor/service-account.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError, isForbidden, UnservedKindError } from '../../kube/errors.ts';
import { PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import type { Demand } from './demand.ts';
import { escalationDemands, type Grant } from './escalation.ts';
import type { Finding } from './finding.ts';
import type { Need } from './needs.ts';

/** Who would make the requests: a ServiceAccount in the cluster's namespace, or else the user. */
export interface Identity {
  account?: string;
  /** The user's name, if the server tells. */
  user?: string;
}

interface Question {
  demand: Demand;
  verb: string;
}

const AUTHORIZATION = 'authorization.k8s.io/v1';

function apiFinding(error: unknown, need: Need, defines: string[], clusterFlags: string[]): Finding[] {
  const subject = `${need.kind} in ${need.apiVersion}, which ${need.why} needs`;
  if (error instanceof UnservedKindError) {
    if (defines.includes(groupKind(need))) return [];
    const fix = ['Install its CRD, or use a version of the package that is made for this cluster.'];
    return [{ check: 'api', severity: 'error', message: `the cluster does not serve ${subject}`, mend: fix }];
  }
  if (!(error instanceof ApiError)) throw error;
  const message = `${subject}, is unavailable: ${error.serverMessage}`;
  return [
    {
      check: 'api',
      severity: 'error',
      message,
      mend: [`Find what is down with: ${kubectlText(['get', 'apiservices'], clusterFlags)}`],
    },
  ];
}

export async function locateNeeds(
  cluster: Cluster,
  needs: Need[],
  clusterFlags: string[],
  defines: string[] = [],
): Promise<{ demands: Demand[]; findings: Finding[] }> {
  const demands = new Map<string, Demand>();
  const failures = new Map<string, Finding[]>();
  for (const need of needs) {
    const { apiVersion, kind, subresource, why } = need;
    if (failures.has(`${apiVersion}/${kind}`)) continue;
    try {
      const { plural, namespaced } = await cluster.resource(apiVersion, kind);
      const namespace = namespaced ? need.namespace || cluster.namespace : undefined;
      const access = { group: groupOf(apiVersion), resource: plural, subresource, namespace };
      const demand = demands.get(JSON.stringify(access)) ?? { ...access, verbs: new Map<string, string>() };
      demands.set(JSON.stringify(access), demand);
      for (const verb of need.verbs.filter((each) => !demand.verbs.has(each))) demand.verbs.set(verb, why);
    } catch (error) {
      if (need.ifServed && error instanceof UnservedKindError) continue;
      failures.set(`${apiVersion}/${kind}`, apiFinding(error, need, defines, clusterFlags));
    }
  }
  return { demands: [...demands.values()], findings: [...failures.values()].flat() };
}

async function review(cluster: Cluster, kind: string, spec: object): Promise<boolean> {
  const { status } = await cluster.request<{ status: { allowed: boolean } }>({
    method: 'POST',
    path: `/apis/${AUTHORIZATION}/${kind.toLowerCase()}s`,
    body: { apiVersion: AUTHORIZATION, kind, spec },
    action: { verb: 'create', target: `a ${kind}` },
    retry: 'safe',
  });
  return status.allowed;
}

/** Administrators of a namespace may impersonate its accounts; others may have the right to ask about them. */
async function isAllowed(
  cluster: Cluster,
  { account }: Identity,
  { demand, verb }: Question,
): Promise<boolean> {
  const { verbs: _all, url: path, ...access } = demand;
  const attributes = path
    ? { nonResourceAttributes: { path, verb } }
    : { resourceAttributes: { ...access, verb } };
  if (!account) return review(cluster, 'SelfSubjectAccessReview', attributes);
  const user = accountUser(cluster.namespace, account);
  try {
    return await review(cluster.as(user), 'SelfSubjectAccessReview', attributes);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    const groups = [
      'system:serviceaccounts',
      `system:serviceaccounts:${cluster.namespace}`,
      'system:authenticated',
    ];
    return review(cluster, 'SubjectAccessReview', { ...attributes, user, groups });
  }
}

function refusal(
  demand: Demand,
  verbs: string[],
  identity: Identity,
  { home, clusterFlags }: { home: string; clusterFlags: string[] },
): Finding {
  const { group, resource, subresource, name: only, namespace, url } = demand;
  const target = url ?? `${resource}${group && `.${group}`}${subresource ? `/${subresource}` : ''}`;
  const { account, user = 'YOUR-NAME' } = identity;
  const who = account ? `ServiceAccount ${account}` : 'you';
  const why = [...new Set(verbs.map((verb) => demand.verbs.get(verb)))].join(' and ');
  const where = namespace ? `in namespace ${namespace}` : 'in the cluster';
  const role = namespace ? 'role' : 'clusterrole';
  const holder = (account ? `${home}-${account}` : user).toLowerCase().replaceAll(/[^a-z0-9]+/g, '-');
  const name = [holder, ...verbs, target, only ?? []]
    .flat()
    .join('-')
    .replaceAll('*', 'all')
    .replaceAll(/[/%]/g, '-');
  const what = url
    ? [`--non-resource-url=${url}`]
    : [`--resource=${target}`, ...(only ? [`--resource-name=${only}`] : [])];
  const subject = account ? `--serviceaccount=${home}:${account}` : `--user=${user}`;
  const commands = [
    [role, name, `--verb=${verbs.join(',')}`, ...what],
    [`${role}binding`, name, `--${role}=${name}`, subject],
  ].map((words) => kubectlText([...(namespace ? ['-n', namespace] : []), 'create', ...words], clusterFlags));
  const message = `${who} may not ${verbs.join(', ')} ${target}${only ? ` ${only}` : ''} ${where} (for ${why})`;
  return { check: 'permission', severity: 'error', message, mend: commands };
}

/** One for each verb. Demands for the same access become one, so that each is asked and reported once. */
function questionsOf(demands: Demand[]): Question[] {
  const merged = new Map<string, Demand>();
  for (const demand of demands) {
    const { group, resource, subresource, name, namespace, url } = demand;
    const key = JSON.stringify([group, resource, subresource, name, namespace, url]);
    const earlier = [...(merged.get(key)?.verbs ?? [])];
    merged.set(key, { ...demand, verbs: new Map([...earlier, ...demand.verbs, ...earlier]) });
  }
  return [...merged.values()].flatMap((demand) => [...demand.verbs.keys()].map((verb) => ({ demand, verb })));
}

/** `grants` are the roles and bindings that the identity is to apply. */
export async function checkAccess(
  cluster: Cluster,
  identity: Identity,
  { demands, grants = [] }: { demands: Demand[]; grants?: Grant[] },
  clusterFlags: string[],
): Promise<Finding[]> {
  const who = identity.account ? `ServiceAccount ${identity.account}` : 'you';
  const ask = (all: Question[]): Promise<boolean[]> =>
    mapBounded(all, PARALLEL_REQUESTS, (question) => isAllowed(cluster, identity, question));
  const holds = async (some: Demand[]): Promise<boolean> => (await ask(questionsOf(some))).every(Boolean);
  let questions: Question[];
  let answers: boolean[];
  try {
    questions = questionsOf([...demands, ...(await escalationDemands(cluster, grants, holds))]);
    answers = await ask(questions);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    const message = `you may not ask what ${who} may do, so that was not checked`;
    return [
      {
        check: 'permission',
        severity: 'warning',
        message,
        mend: ["Have the namespace's administrator run this."],
      },
    ];
  }
  const denied = questions.filter((_question, index) => !answers[index]);
  if (denied.length === 0) {
    const message = `${who} ${identity.account ? 'has' : 'have'} all ${questions.length} permissions that are needed`;
    return [{ check: 'permission', severity: 'ok', message }];
  }
  return [...new Set(denied.map(({ demand }) => demand))].map((demand) => {
    const verbs = denied.filter((each) => each.demand === demand).map(({ verb }) => verb);
    return refusal(demand, verbs, identity, { home: cluster.namespace, clusterFlags });
  });
}
