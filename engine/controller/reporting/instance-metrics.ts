// Writes the metrics of each Instance and plan, up to a limit. Nothing is kept between scrapes.
import { setImmediate } from 'node:timers/promises';
import { isCloseToExpiry } from '../../api/explain/certificates.ts';
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import { compareText } from '../../util/compare.ts';
import { instanceKey, instanceOfRun } from '../records.ts';
import { factsOf, type InstanceFacts } from './instance-facts.ts';

const HELP = {
  kplan_instance_ready: '1 if the Instance is Ready, else 0.',
  kplan_instance_suspended: '1 while the Instance is suspended, else absent.',
  kplan_instance_schedule_invalid: "1 while one of the Instance's schedules is invalid, else absent.",
  kplan_instance_trigger_trouble:
    "1 while one of the Instance's triggers cannot see or backs off, else absent.",
  kplan_certificate_expiration_timestamp_seconds: "When the first of the Instance's certificates expires.",
  kplan_certificate_expiring: '1 while one of its certificates is close to its expiry, else absent.',
  kplan_plan_last_success_timestamp_seconds: "When the plan's last successful run ended.",
  kplan_plan_last_failure_timestamp_seconds: "When the plan's last failed run ended.",
  kplan_plan_failed: "1 until a success or a later rollout resolves the plan's last failure, then 0.",
  kplan_plan_next_run_timestamp_seconds: 'When the next scheduled run of the plan should start.',
  kplan_run_age_seconds: 'How long the active run has run, or else how long the first queued run has waited.',
  kplan_run_awaiting_approval: '1 if that run waits for an approval, else 0.',
};

const BATCH = 500;

type Sample = [metric: keyof typeof HELP, value: number, plan?: string];

/** Omitted counts the Instances that have no series. `unhealthy` are those that an alert could be about. */
export type Omitted = Record<'healthy' | 'unhealthy', number>;

// When the limit is reached, Instances get their series in this order. A rollout of a whole fleet makes many
// Instances not Ready for a while, and those must not push out a failed backup.
const Rank = { failed: 0, notReady: 1, running: 2, healthy: 3 };

function hasExpiringCertificate({ certificates }: InstanceFacts, now: number): boolean {
  return certificates.some((each) => isCloseToExpiry(each, now));
}

function rankOf(facts: InstanceFacts, now: number): number {
  const { ready, hasInvalidSchedule, hasTriggerTrouble, results, nextRuns, run } = facts;
  const isDue = [...nextRuns.values()].some((time) => time < now);
  if (
    hasInvalidSchedule ||
    hasTriggerTrouble ||
    isDue ||
    run?.awaitsApproval ||
    results.some(({ failed }) => failed)
  )
    return Rank.failed;
  if (hasExpiringCertificate(facts, now)) return Rank.failed;
  if (!ready) return Rank.notReady;
  return run ? Rank.running : Rank.healthy;
}

function samplesOf(facts: InstanceFacts, now: number): Sample[] {
  const samples: Sample[] = [['kplan_instance_ready', Number(facts.ready)]];
  if (facts.suspended) samples.push(['kplan_instance_suspended', 1]);
  if (facts.hasInvalidSchedule) samples.push(['kplan_instance_schedule_invalid', 1]);
  if (facts.hasTriggerTrouble) samples.push(['kplan_instance_trigger_trouble', 1]);
  const expiries = facts.certificates.map(({ notAfter }) => Date.parse(notAfter) / 1000);
  if (expiries.length > 0)
    samples.push(['kplan_certificate_expiration_timestamp_seconds', Math.min(...expiries)]);
  if (hasExpiringCertificate(facts, now)) samples.push(['kplan_certificate_expiring', 1]);
  for (const { plan, lastSuccess, lastFailure, failed } of facts.results) {
    if (lastSuccess) samples.push(['kplan_plan_last_success_timestamp_seconds', lastSuccess / 1000, plan]);
    if (!lastFailure) continue;
    samples.push(['kplan_plan_last_failure_timestamp_seconds', lastFailure / 1000, plan]);
    samples.push(['kplan_plan_failed', Number(failed), plan]);
  }
  for (const [plan, time] of facts.nextRuns)
    samples.push(['kplan_plan_next_run_timestamp_seconds', time / 1000, plan]);
  if (facts.run) {
    const { plan, since, awaitsApproval } = facts.run;
    samples.push(['kplan_run_age_seconds', Math.max(0, Math.round((now - since) / 1000)), plan]);
    samples.push(['kplan_run_awaiting_approval', Number(awaitsApproval), plan]);
  }
  return samples;
}

function runsByInstance(runs: PlanRun[]): Map<string, PlanRun[]> {
  const groups = new Map<string, PlanRun[]>();
  for (const run of runs) {
    const key = instanceKey(instanceOfRun(run));
    if (!groups.get(key)?.push(run)) groups.set(key, [run]);
  }
  return groups;
}

/**
 * Returns Prometheus's text format. An Instance has all of its series or none. The text is written here, because
 * prom-client would keep every series in memory between scrapes.
 */
export async function instanceMetrics(
  { instances, runs, now }: { instances: Instance[]; runs: PlanRun[]; now: number },
  maxSeries: number,
): Promise<{ text: string; omitted: Omitted }> {
  const runsOf = runsByInstance(runs);
  const all: { key: string; labels: string; rank: number; samples: Sample[] }[] = [];
  for (const instance of instances) {
    // Runs and Leases must not wait for the scrape of a large fleet.
    if (all.length % BATCH === BATCH - 1) await setImmediate();
    const key = instanceKey(instance.metadata);
    const facts = factsOf(instance, runsOf.get(key) ?? []);
    // Prometheus sets `instance` and `namespace` itself, to the controller's pod. The API server allows no
    // character in these names, or in a plan's, that would need escaping.
    const labels = `kplan_namespace="${facts.namespace}",kplan_instance="${facts.name}"`;
    all.push({ key, labels, rank: rankOf(facts, now), samples: samplesOf(facts, now) });
  }
  // A fixed order gives the same Instances their series in each scrape, and on each leader.
  all.sort((a, b) => a.rank - b.rank || compareText(a.key, b.key));

  const lines = new Map(
    Object.entries(HELP).map(([name, help]) => [name, [`# HELP ${name} ${help}`, `# TYPE ${name} gauge`]]),
  );
  const omitted = { unhealthy: 0, healthy: 0 };
  let room = maxSeries;
  for (const { labels, rank, samples } of all) {
    if (samples.length > room) {
      omitted[rank === Rank.healthy ? 'healthy' : 'unhealthy'] += 1;
      continue;
    }
    room -= samples.length;
    for (const [name, value, plan] of samples)
      lines.get(name)?.push(`${name}{${labels}${plan ? `,plan="${plan}"` : ''}} ${value}`);
  }
  return { text: `${[...lines.values()].map((family) => family.join('\n')).join('\n')}\n`, omitted };
}
