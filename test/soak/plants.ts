// Bugs that are put into the soak's own bundle, to show that the checker sees them.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';
import { root } from '../../scripts/bundle.ts';

export const plants = {
  'false-complete': {
    file: 'engine/tasks/jobs/job.ts',
    line: "const succeeded = verdict.state === 'healthy';",
    bug: "const succeeded = verdict.state !== 'waiting';",
  },
  'second-job': {
    file: 'engine/tasks/jobs/job.ts',
    line: 'jobName(job, run.executionId)',
    bug: 'jobName(job, run.executionId + process.pid)',
  },
  'broken-order': {
    file: 'engine/plan/advance-phase.ts',
    line: "if (definition.strategy !== 'parallel' && !hasSucceeded(step.status)) break;",
    bug: '',
  },
  'lost-change': {
    file: 'engine/instance/owed-plans.ts',
    line: 'new Set([...(status.owed ?? []), ...plans])',
    bug: 'new Set(plans)',
  },
  'foreign-object': {
    file: 'engine/tasks/delete/run.ts',
    line: "owns(owner, live) ? 'deleted' : 'foreign'",
    bug: "'deleted'",
  },
  'wanted-object': {
    file: 'engine/tasks/delete/run.ts',
    line: 'isJob(ref) || !isWanted(ref)',
    bug: 'true',
  },
  'repeated-command': {
    file: 'engine/tasks/commands/runner.ts',
    line: 'if (mark && !repeatable) throw',
    bug: 'if (false) throw',
  },
  'repeated-run': {
    file: 'engine/records/restored-runs.ts',
    line: 'return mark !== undefined && mark.uid !== run.metadata.uid;',
    bug: 'return false;',
  },
  'hanging-run': {
    file: 'engine/plan/advance.ts',
    line: 'wakeAt: nearestDeadline(status, last)',
    bug: 'wakeAt: undefined',
  },
  'wrong-call': {
    file: 'engine/plan/advance-step.ts',
    line: 'pass.evaluator.call(plan, definition.args, frame)',
    bug: 'pass.evaluator.call(plan, undefined, frame)',
  },
  'wrong-undo': {
    file: 'engine/plan/advance-undo.ts',
    line: 'entries.slice(0, current < 0 ? undefined : current + 1).reverse()',
    bug: 'entries',
  },
  'wrong-firing': {
    file: 'engine/reconcile/runs/execute-run.ts',
    line: 'if (healed) return',
    bug: 'if (false) return',
  },
  'wrong-preemption': {
    file: 'engine/reconcile/runs/preempt.ts',
    line: 'heldRun?.pause.interrupt();',
    bug: 'heldRun?.pause.release();',
  },
  'lost-state': {
    file: 'engine/instance/saved-state.ts',
    line: 'const { fingerprints,',
    bug: 'const { state, fingerprints,',
  },
};

export type PlantName = keyof typeof plants;

/** The planted sources, by path. */
export async function plantedSources(names: PlantName[]) {
  const sources = new Map<string, string>();
  for (const name of names) {
    const { file, line, bug } = plants[name];
    const path = join(root, file);
    const parts = (sources.get(path) ?? (await readFile(path, 'utf8'))).split(line);
    if (parts.length !== 2) throw new Error(`the plant ${name} needs this exactly once in ${file}: ${line}`);
    sources.set(path, parts.join(bug));
  }
  return sources;
}

export async function plantPlugin(names: PlantName[]): Promise<Plugin> {
  const sources = await plantedSources(names);
  const load = ({ path }) =>
    sources.has(path) ? { contents: sources.get(path), loader: 'ts' as const } : undefined;
  return { name: 'plants', setup: (build) => build.onLoad({ filter: /\.ts$/ }, load) };
}
