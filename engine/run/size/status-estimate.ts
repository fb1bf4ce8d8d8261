// Works out before a run whether its status would outgrow the limit.
import { Limits } from '../../api/limits.ts';
import type { OperatorFile, Plan } from '../../package/package.ts';
import { allSteps } from '../../plan/conclude.ts';
import { initialStatus } from '../../plan/initial-status.ts';
import { timestamp } from '../../plan/pass.ts';
import type { Scope } from '../../template/scope.ts';
import { RunLimitError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { BUDGET, sizeOf } from './status-size.ts';

/** Recorded lists what a run is sure to put in its status. */
export interface Recorded {
  /** The name of each distinct object that it applies. */
  objects: readonly string[];
  /** One entry for each start of a Job. */
  jobs: readonly { name: string; task: string }[];
}

const UID = '00000000-0000-0000-0000-000000000000';

function withoutSecrets(values: JsonObject | null, secrets: readonly string[]): unknown {
  return Object.fromEntries(Object.entries(values ?? {}).filter(([name]) => !secrets.includes(name)));
}

/** It counts only what every such run records, so a run that would fit is never refused. */
export function assertStatusFits(
  plan: Plan,
  tasks: OperatorFile['tasks'],
  { params, previous, args, secrets }: Scope,
  { objects, jobs }: Recorded,
): void {
  const time = timestamp(0);
  const times = { startedAt: time, finishedAt: time };
  const status = initialStatus(plan, tasks, 0);
  if (plan.phases.every(({ when, forEach }) => when === undefined && forEach === undefined)) {
    const steps = [...plan.phases.flatMap((phase) => phase.steps), ...(plan.finally ?? [])];
    for (const [index, step] of allSteps(status).entries()) {
      if (steps[index]?.when !== undefined || steps[index]?.forEach !== undefined) continue;
      for (const entry of [step, ...step.tasks]) Object.assign(entry, times);
    }
  }
  const job = { uid: UID, step: '', attempt: 1, result: 'Succeeded', execution: '', ...times };
  const parts = Object.entries({
    'parameter values': sizeOf([
      withoutSecrets(params, secrets.params),
      withoutSecrets(previous, secrets.params),
      withoutSecrets(args, secrets.args),
    ]),
    'steps and tasks': sizeOf(status),
    objects: objects.reduce((sum, name) => sum + sizeOf({ [name]: `${UID}/0` }) - 1, 0),
    Jobs: sizeOf(jobs.map((each) => ({ ...job, ...each, name: each.name.slice(0, 56) }))),
  }).map(([what, bytes]) => ({ what, bytes }));
  const total = parts.reduce((sum, { bytes }) => sum + bytes, 0);
  if (total <= BUDGET) return;
  const shares = parts
    .filter(({ bytes }) => bytes >= 1024)
    .map(({ what, bytes }) => `${Math.round(bytes / 1024)} KiB for ${what}`);
  throw new RunLimitError(
    `the run's status would pass ${Limits.runStatusBytes / 1024} KiB, which is the limit: it needs ${shares.join(', ')} and ${(Limits.runStatusBytes - BUDGET) / 1024} KiB for messages`,
  );
}
