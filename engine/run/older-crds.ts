// Keeps a run from calling plans or relying on undo under CRDs that would drop its record of them.
import { callsOfPlan } from '../package/calls/call-graph.ts';
import { stepsOfPlan } from '../package/outline.ts';
import { abortable } from '../util/abort.ts';
import type { RunContext } from './run-context.ts';

/** The API server drops unknown fields in silence, and a resume would then run a called plan twice. */
export async function stopUnderOlderCrds(run: RunContext): Promise<void> {
  const { status, record } = run;
  const { plan } = run.object.spec;
  const hasUndo = stepsOfPlan(plan, run.plan).some(({ step }) => step.undo);
  if (status.undo || (!hasUndo && callsOfPlan(run.package.operator, plan).length === 0)) return;
  status.undo = [];
  await abortable(record.save(), [run.signal]);
  delete status.undo;
  if (record.store.gone || record.store.answered?.undo) return;
  const message =
    'the cluster has CRDs from an older kplan, which cannot record called plans and undo. Run kplan init';
  run.stop({ reason: 'Failed', message, force: true, includesFinally: true });
}
