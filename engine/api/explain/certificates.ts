// This module says when an Instance's certificates need work, and what to tell the user of them. It is pure.
import { formatDuration } from '../../util/duration.ts';
import type { Instance, InstanceStatus } from '../kplan-objects.ts';
import type { Advice } from './command.ts';

/** What an Instance's status says of one certificate. */
export type CertificateStatus = NonNullable<InstanceStatus['certificates']>[number];

const LONGEST_WARNING = 30 * 86_400_000;

/** When a stage of a CA's replacement ends. It never does before its rollout is complete. */
export function endOfStage({ notAfter, rolledOutAt, graceSeconds = 0 }: CertificateStatus): number {
  if (rolledOutAt === undefined) return Infinity;
  const start = Date.parse(rolledOutAt);
  // The next rollout needs time too, before the CA in use expires.
  return start + Math.min(graceSeconds * 1000, Math.max(0, Date.parse(notAfter) - start) / 2);
}

/** When kplan next changes the certificate. It is Infinity if only the user can. */
export function dueAt(certificate: CertificateStatus): number {
  const { stage, given, renewAt } = certificate;
  const renewal = given || stage === 'Trusting' ? Infinity : Date.parse(renewAt);
  return Math.min(renewal, stage ? endOfStage(certificate) : Infinity);
}

/** When a renewal should start by itself. None does after a failed rollout, because it would repeat that unasked. */
export function renewalAt({ metadata, spec, status = {} }: Instance): number {
  const { certificates = [], owed = [], specError } = status;
  if (owed.length > 0 || specError || spec.suspend || metadata.deletionTimestamp) return Infinity;
  return Math.min(...certificates.map(dueAt));
}

/** Whether half of the time for its renewal has passed, and at most 30 days are left. */
export function isCloseToExpiry({ notAfter, renewAt }: CertificateStatus, now: number): boolean {
  const end = Date.parse(notAfter);
  return end - now <= Math.min((end - Date.parse(renewAt)) / 2, LONGEST_WARNING);
}

export function needsAttention(certificate: CertificateStatus, now: number): boolean {
  return dueAt(certificate) <= now || isCloseToExpiry(certificate, now);
}

/** Returns the certificates with the most pressing first. */
export function byUrgency({ status }: Instance, now: number): CertificateStatus[] {
  const keysOf = (each: CertificateStatus): number[] => [
    Number(!isCloseToExpiry(each, now)),
    Number(!needsAttention(each, now)),
    Math.min(dueAt(each), Date.parse(each.notAfter)),
  ];
  return (status?.certificates ?? []).toSorted((a, b) => {
    const [first, second] = [keysOf(a), keysOf(b)];
    return first.map((key, index) => key - (second[index] ?? 0)).find(Boolean) ?? 0;
  });
}

function moment(time: number, now: number): string {
  const distance = formatDuration(Math.abs(time - now));
  const date = `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  return `${date} (${time > now ? `in ${distance}` : `${distance} ago`})`;
}

const NEXT_STEPS = { Trusting: 'the switch to the new CA', Switched: 'the removal of the old CA' };

export function describeCertificate(certificate: CertificateStatus, now: number): string {
  const { parameter, notAfter, stage, given } = certificate;
  const [end, due] = [Date.parse(notAfter), dueAt(certificate)];
  const expiry = `certificate ${parameter} ${end > now ? 'expires' : 'expired'} on ${moment(end, now)}`;
  if (given && !stage) return `${expiry}, and kplan cannot renew it, because it was given`;
  const when =
    due === Infinity ? 'waits for the rollout' : `is due${due > now ? ` on ${moment(due, now)}` : ''}`;
  return `${expiry}, and ${stage ? NEXT_STEPS[stage] : 'its renewal'} ${when}`;
}

export function adviceForCertificate(
  instance: Instance,
  certificate: CertificateStatus,
  now: number,
): Advice {
  const { name, namespace } = instance.metadata;
  const update = (text: string, ...flags: string[]): Advice => ({
    text,
    command: { program: 'kplan', words: ['update', '--instance', name, ...flags], namespace },
  });
  if (certificate.given && !certificate.stage)
    return update('To give a new one', '--value-from', `${certificate.parameter}=SECRET:tls.crt`);
  if (renewalAt(instance) === Infinity)
    return update('Once the Instance is rolled out and not suspended, renew it');
  return update(
    dueAt(certificate) <= now ? 'To renew it' : 'If no controller runs, renew it after that date',
  );
}
