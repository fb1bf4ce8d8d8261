import {
  hasNewSpec,
  type Instance,
  type OperatorVersion,
  type PlanRun,
} from '../../engine/api/kplan-objects.ts';
import type { KubeObject } from '../../engine/api/kube-object.ts';
import { type Line, type Span, styled } from './line.ts';
import { ageOf, durationOf, inState } from './states.ts';
import { shortened, table } from './table.ts';

/** How to fill each column, by its heading. */
export type Columns<T> = Record<string, (object: T, now: number) => Span | undefined>;

const NAME = ({ metadata }: KubeObject): string => metadata.name;
const AGE = ({ metadata }: KubeObject, now: number): string => ageOf(metadata.creationTimestamp, now);

/** A condition that is about an older spec says nothing of this one. */
function readiness(instance: Instance): { ready: boolean; reason: string; message?: string } {
  const { metadata, status } = instance;
  const condition = status?.conditions?.find(({ type }) => type === 'Ready');
  if (metadata.deletionTimestamp && !status?.deleting) return { ready: false, reason: 'Deleting' };
  if (!condition || (!status?.deleting && hasNewSpec(instance))) {
    return {
      ready: false,
      reason: 'Pending',
      message: condition?.reason === 'Waiting' ? condition.message : 'no executor has read this spec yet',
    };
  }
  const ready = condition.status === 'True';
  return { ready, reason: condition.reason, message: ready ? undefined : condition.message };
}

export const instanceColumns: Columns<Instance> = {
  NAME,
  OPERATORVERSION: ({ spec }) => spec.operatorVersion,
  READY: (instance) => (readiness(instance).ready ? styled('green', 'True') : styled('yellow', 'False')),
  REASON: (instance) => readiness(instance).reason,
  AGE,
  MESSAGE: (instance) => shortened(readiness(instance).message),
};

export const versionColumns: Columns<OperatorVersion> = {
  NAME,
  OPERATOR: ({ spec }) => spec.name,
  VERSION: ({ spec }) => spec.version,
  APPVERSION: ({ spec }) => spec.appVersion ?? '-',
  AGE,
};

export const runColumns: Columns<PlanRun> = {
  NAME,
  INSTANCE: ({ spec }) => spec.instance,
  PLAN: ({ spec }) => spec.plan,
  STATE: ({ status }) => inState(status?.state ?? 'PENDING'),
  DURATION: ({ status }, now) => durationOf(status ?? {}, now) || '-',
  AGE,
};

function jobCount({ status }: PlanRun): string {
  const jobs = status?.jobs ?? [];
  return jobs.length === 0
    ? '-'
    : `${jobs.filter(({ result }) => result === 'Succeeded').length}/${jobs.length}`;
}

export function objectTable<T>(columns: Columns<T>, objects: T[], now: number): Line[] {
  const rows = objects.map((object) => Object.values(columns).map((fill) => fill(object, now) ?? ''));
  return table(Object.keys(columns), rows);
}

export function historyTable(runs: PlanRun[], now: number): Line[] {
  const { INSTANCE: _same, ...columns } = runColumns;
  return objectTable(
    { ...columns, JOBS: jobCount, MESSAGE: ({ status }) => shortened(status?.message) },
    runs,
    now,
  );
}
