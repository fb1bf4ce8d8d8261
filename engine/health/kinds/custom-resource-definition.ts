// Judges the health of a CustomResourceDefinition.
import type { KubeObject } from '../../api/kube-object.ts';
import { canonicalJson, type JsonObject } from '../../util/json.ts';
import { badConditions, conditionOf, describeCondition } from '../status/conditions.ts';
import type { Evidence } from '../evidence.ts';
import { wasChanged, waitForFreshStatus } from '../status/freshness.ts';
import { because, failed, healthy, waiting, type Verdict } from '../verdict.ts';

/** The fields of a CRD that this rule reads. */
export interface Definition extends KubeObject {
  spec?: { names?: JsonObject };
  status?: { acceptedNames?: JsonObject };
}

export function judgeDefinition(definition: Definition, { now }: Evidence): Verdict {
  const conflict = conditionOf(definition, 'NamesAccepted', 'False');
  if (conflict) return waitForFreshStatus(definition, now) ?? failed(describeCondition(conflict));
  const flaw = conditionOf(definition, 'NonStructuralSchema');
  if (flaw) return waiting(describeCondition(flaw));
  if (!conditionOf(definition, 'Established'))
    return waiting(because('not established yet', badConditions(definition)));
  return !wasChanged(definition) || hasItsNames(definition)
    ? healthy('established')
    : waiting('its new names are not accepted yet');
}

/** A CRD's conditions name no generation, and only a change of its names can make them false. */
function hasItsNames({ spec, status }: Definition): boolean {
  const accepted = status?.acceptedNames;
  if (!accepted) return true;
  return Object.entries(spec?.names ?? {}).every(
    ([key, name]) => canonicalJson(name) === canonicalJson(accepted[key] ?? []),
  );
}
