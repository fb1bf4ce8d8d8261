// Says what a resume would continue or run again.
import { hasNewSpec, isFinished } from '../../../engine/api/kplan-objects.ts';
import type { Diff, PlanRun, Status } from '../../../engine/index.ts';
import { isJsonObject } from '../../../engine/util/json.ts';
import type { InstanceId } from '../../api/views.ts';
import type { ServerContext } from '../context.ts';

/** A run that only continues has no key `diff`. If the key has no value, the effects cannot be worked out. */
export interface ResumedWork {
  summary: string;
  dangers: string[];
  diff?: Diff;
}

const STARTS_AGAIN =
  'The plan starts from its first step, so the Jobs and commands that have succeeded run again.';

/** The prediction does not read an argument that is kept in a Secret or ConfigMap. */
async function repeat(
  { metadata, spec }: PlanRun,
  { client, clusterDomain }: ServerContext,
): Promise<ResumedWork> {
  const { instance, plan, args = {} } = spec;
  const request = { namespace: metadata.namespace, instance, plan, args };
  const hasReference = Object.values(args).some((value) => isJsonObject(value) && 'valueFrom' in value);
  const preview = hasReference
    ? undefined
    : await client.previewTrigger(request, { clusterDomain }).catch(() => undefined);
  return { summary: `Run plan ${plan} on ${instance} again.`, dangers: [STARTS_AGAIN], diff: preview?.diff };
}

function hasEndedBadly(run: PlanRun | undefined): run is PlanRun {
  return run?.status?.state === 'FAILED' || run?.status?.state === 'CANCELLED';
}

/** Without a name, `run` is the active run or else the latest. That may be of any plan, and a rollout goes before it. */
function resumesRollout(isNamed: boolean, { instance, run }: Status): boolean {
  if (!instance.status?.owed?.length && !hasNewSpec(instance)) return false;
  return run?.status?.inputs?.lifecycle === true || (!isNamed && (!run || isFinished(run.status?.state)));
}

/** A repair must be possible while the prediction does not work, so its errors only leave the diff out. */
export async function resumedWork(
  request: InstanceId & { run?: string },
  status: Status,
  context: ServerContext,
): Promise<ResumedWork> {
  const { namespace, instance } = request;
  const {
    run,
    instance: { status: { failedRun } = {} },
  } = status;
  if (resumesRollout(request.run !== undefined, status)) {
    const { client, clusterDomain } = context;
    const diff = await client.diff({ namespace, instance }, { clusterDomain }).catch(() => undefined);
    // If a new spec calls for no plan, the command goes on to the latest run.
    if (diff?.plans.length !== 0)
      return {
        summary: `Continue the rollout of ${instance}.`,
        dangers: failedRun ? [STARTS_AGAIN] : [],
        diff,
      };
  }
  if (run && !isFinished(run.status?.state))
    return {
      summary: `Continue run ${run.metadata.name}.`,
      dangers: [`The run goes on with the remaining steps of plan ${run.spec.plan}.`],
    };
  if (hasEndedBadly(run)) return repeat(run, context);
  return { summary: `Continue the unfinished work on ${instance}.`, dangers: [], diff: undefined };
}
