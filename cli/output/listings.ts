// This module has the columns of `kplan get`.
import { examine } from '../../engine/api/explain/advice.ts';
import {
  adviceForCertificate,
  byUrgency,
  describeCertificate,
  dueAt,
} from '../../engine/api/explain/certificates.ts';
import { summaryOf } from '../../engine/api/explain/instance-summary.ts';
import type { Instance, OperatorVersion, PlanRun } from '../../engine/api/kplan-objects.ts';
import type { KubeObject } from '../../engine/api/kube-object.ts';
import { causeOf } from '../../engine/api/explain/run-cause.ts';
import { type Line, type Span, styled, widthOf } from './line.ts';
import { ageOf, durationOf, inState } from './states.ts';
import { adviceLines } from './suggestion.ts';
import { shortened, table } from './table.ts';

/** These functions fill the columns of a table. The keys are the headings. */
export type Columns<T> = Record<string, (object: T, now: number) => Span | undefined>;

const NAME = ({ metadata }: KubeObject): string => metadata.name;
const AGE = ({ metadata }: KubeObject, now: number): string => ageOf(metadata.creationTimestamp, now);

/** A terminal gets at most its width of each text. The deepest cause is at the end, so the start is cut. */
function fitted(text: string): string {
  const room = widthOf(process.stdout);
  return text.length > room ? `…${text.slice(1 - room).replace(/^[\udc00-\udfff]/, '')}` : text;
}

function troublesOf(instance: Instance, now?: number): string[] {
  const { cause, warnings } = summaryOf(instance, now);
  return [...(cause ? [cause] : []), ...warnings];
}

/** Says when the certificate that needs work first expires, and what renews it. */
function certificateLines(instances: Instance[], now: number): Line[] {
  const [first] = instances
    .flatMap((instance) => byUrgency(instance, now).map((certificate) => ({ instance, certificate })))
    .map((each) => ({
      ...each,
      time: Math.min(dueAt(each.certificate), Date.parse(each.certificate.notAfter)),
    }))
    .sort((a, b) => a.time - b.time);
  if (!first) return [];
  const { instance, certificate } = first;
  return [
    [`${instance.metadata.name}: ${describeCertificate(certificate, now)}.`],
    ...adviceLines([adviceForCertificate(instance, certificate, now)]),
  ];
}

/** Names the command that says what to do, for the first Instance that needs attention. */
export function attentionLines(instances: Instance[]): Line[] {
  const troubled = instances.find((instance) => troublesOf(instance).length > 0);
  return [
    ...certificateLines(instances, Date.now()),
    ...(troubled ? adviceLines([examine(troubled.metadata)]) : []),
  ];
}

export const instanceColumns: Columns<Instance> = {
  NAME,
  OPERATORVERSION: ({ spec }) => spec.operatorVersion,
  READY: (instance) => (summaryOf(instance).ready ? styled('green', 'True') : styled('yellow', 'False')),
  REASON: (instance) => summaryOf(instance).reason,
  AGE,
  MESSAGE: (instance, now) => troublesOf(instance, now).map(fitted).join('; '),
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
  MESSAGE: (run) => fitted(causeOf(run)?.message ?? shortened(run.status?.message)),
};

export function objectTable<T>(columns: Columns<T>, objects: T[], now: number): Line[] {
  const rows = objects.map((object) => Object.values(columns).map((fill) => fill(object, now) ?? ''));
  return table(Object.keys(columns), rows);
}
