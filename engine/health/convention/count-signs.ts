// Compares the numbers of ready replicas with the number that is wanted.
import { isJsonObject, type JsonObject } from '../../util/json.ts';
import { pathTo, type StatusPart } from '../status/status-parts.ts';
import type { Sign } from './sign.ts';

const UNITS = '(?:Replicas|Instances|Nodes|Pods|Members|Machines)';
const WANTED_IN_SPEC = ['replicas', 'instances', 'size', 'count'];
const WANTED = new RegExp(`^(?:(?:desired|expected|total)${UNITS}?|desiredNumberScheduled)$`);
const PRESENT = ['replicas', 'instances', 'size'];
const READY = new RegExp(
  `^(?:(?:ready|available|healthy)${UNITS}?|number(?:Ready|Available)|currentHealthy)$`,
);
const UPDATED = new RegExp(`^(?:(?:updated|upToDate)${UNITS}|updatedNumberScheduled)$`);
const UNREADY = new RegExp(`^(?:(?:unavailable|unready|notReady|failed)${UNITS}|numberUnavailable)$`);

export function countSigns({ path, fields }: StatusPart, spec: unknown): Sign[] {
  const given = path === '' && isJsonObject(spec) ? spec : {};
  const numbers = Object.entries(fields).filter(
    (entry): entry is [string, number] => typeof entry[1] === 'number',
  );
  const present = firstNumber(fields, PRESENT);
  const asked = firstNumber(given, WANTED_IN_SPEC) ?? sizeOfPools(given);
  const wanted = numbers.find(([key]) => WANTED.test(key))?.[1] ?? present ?? asked;
  const signs = numbers.flatMap(([key, count]): Sign | [] => {
    const text = `${pathTo(path, key)} is ${count}`;
    if (UNREADY.test(key)) return count > 0 ? { says: 'bad', text } : [];
    if (wanted === undefined || !(READY.test(key) || UPDATED.test(key))) return [];
    // `size` and `count` in a spec can mean other things, so they count only where the status has no total.
    const needed = Math.max(wanted, firstNumber(given, ['replicas', 'instances']) ?? 0);
    if (count < needed) return { says: 'bad', text: `${text} of ${needed}` };
    // A status of zeros is also what a controller writes first.
    return READY.test(key) && (needed > 0 || asked === 0)
      ? { says: 'hint', text: `${text} of ${needed}` }
      : [];
  });
  return [...signs, ...scalingSigns(fields, given), ...fractionSigns({ path, fields })];
}

function firstNumber(fields: JsonObject, keys: string[]): number | undefined {
  return keys.map((key) => fields[key]).find((value) => typeof value === 'number');
}

/** Some databases list their nodes in groups, each with its own count. */
function sizeOfPools(spec: JsonObject): number | undefined {
  const pools = spec.nodeSets ?? spec.nodePools ?? spec.nodeGroups;
  if (!Array.isArray(pools) || pools.length === 0) return undefined;
  return pools.filter(isJsonObject).reduce((sum, pool) => sum + (firstNumber(pool, WANTED_IN_SPEC) ?? 0), 0);
}

function scalingSigns({ replicas }: JsonObject, spec: JsonObject): Sign[] {
  if (typeof replicas !== 'number' || typeof spec.replicas !== 'number') return [];
  const wanted = spec.replicas * (typeof spec.shards === 'number' ? spec.shards : 1);
  return replicas === wanted ? [] : [{ says: 'bad', text: `replicas is ${replicas}, and ${wanted} wanted` }];
}

/** Reads fields such as `ready: 2/3`. */
function fractionSigns({ path, fields }: StatusPart): Sign[] {
  return Object.entries(fields).flatMap(([key, value]): Sign | [] => {
    const match =
      typeof value === 'string' && /ready|available|healthy/i.test(key)
        ? /^(\d+) ?\/ ?(\d+)$/.exec(value)
        : null;
    if (!match || Number(match[2]) === 0) return [];
    return {
      says: Number(match[1]) < Number(match[2]) ? 'bad' : 'hint',
      text: `${pathTo(path, key)} is ${match[0]}`,
    };
  });
}
