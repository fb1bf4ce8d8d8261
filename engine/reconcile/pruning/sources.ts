// Keeps `status.sources`: the other owners' Secrets and ConfigMaps whose changes call for a rollout.
import type { Source } from '../../api/kplan-objects.ts';
import type { ObjectRef } from '../../api/kube-object.ts';
import { compareText } from '../../util/compare.ts';

/** A source keeps its digest until every workload that uses it has been applied with a newer one. */
export function withSources(
  sources: readonly Source[] = [],
  workload: string,
  used: Omit<Source, 'users'>[],
): Source[] | undefined {
  const same = (a: Omit<Source, 'users'>, b: Omit<Source, 'users'>): boolean =>
    a.kind === b.kind && a.name === b.name;
  const others = sources
    .map((source) => ({ ...source, users: source.users.filter((user) => user !== workload) }))
    .filter(({ users }) => users.length > 0);
  const merged = [
    ...others.filter((source) => !used.some((each) => same(each, source))),
    ...used.map((each) => {
      const shared = others.find((source) => same(each, source));
      return { ...(shared ?? each), users: [...(shared?.users ?? []), workload].sort() };
    }),
  ];
  merged.sort((a, b) => compareText(a.kind, b.kind) || compareText(a.name, b.name));
  return merged.length > 0 ? merged : undefined;
}

function keepingUsers(
  sources: readonly Source[] = [],
  stays: (user: string) => boolean,
): Source[] | undefined {
  const used = sources
    .map((source) => ({ ...source, users: source.users.filter(stays) }))
    .filter(({ users }) => users.length > 0);
  return used.length > 0 ? used : undefined;
}

/** Only workloads in the Instance's own namespace, `home`, have sources. */
function usersAmong(refs: ObjectRef[], home: string): Set<string> {
  return new Set(
    refs.filter(({ namespace }) => namespace === home).map(({ kind, name }) => `${kind}/${name}`),
  );
}

export function withoutUsers(
  sources: readonly Source[] | undefined,
  gone: ObjectRef[],
  home: string,
): Source[] | undefined {
  const users = usersAmong(gone, home);
  return keepingUsers(sources, (user) => !users.has(user));
}

export function withOnlyUsers(
  sources: readonly Source[] | undefined,
  left: ObjectRef[],
  home: string,
): Source[] | undefined {
  const users = usersAmong(left, home);
  return keepingUsers(sources, (user) => users.has(user));
}
