// Evaluates and formats Kubernetes label selectors.

/** One entry of `matchExpressions`. */
export interface LabelRequirement {
  key: string;
  operator: string;
  values?: string[];
}

/** A label selector as it is written in a spec. */
export interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: LabelRequirement[];
}

/** As in Kubernetes, an empty selector selects everything and an absent one nothing. */
export function selects(
  selector: LabelSelector | null | undefined,
  labels: Record<string, string> | undefined,
): boolean {
  if (!selector) return false;
  const present = new Map(Object.entries(labels ?? {}));
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => present.get(key) === value) &&
    (selector.matchExpressions ?? []).every((requirement) => meets(requirement, present.get(requirement.key)))
  );
}

function meets({ operator, values }: LabelRequirement, value: string | undefined): boolean {
  const listed = value !== undefined && (values ?? []).includes(value);
  if (operator === 'In') return listed;
  if (operator === 'NotIn') return !listed;
  if (operator === 'Exists') return value !== undefined;
  return operator === 'DoesNotExist' && value === undefined;
}

/** Formats the selector for a list request. It is sorted, so that equal selectors share a watch. */
export function selectorText({ matchLabels, matchExpressions }: LabelSelector): string {
  const equalities = Object.entries(matchLabels ?? {}).map(([key, value]) => `${key}=${value}`);
  return [...equalities, ...(matchExpressions ?? []).map(requirementText)].sort().join(',');
}

function requirementText({ key, operator, values }: LabelRequirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  return `${key} ${operator.toLowerCase()} (${(values ?? []).toSorted().join(',')})`;
}
