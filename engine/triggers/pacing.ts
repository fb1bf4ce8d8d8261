// Says when a trigger may fire again. It reads only stored records, so every leader says the same.
import { type Instance, type InstanceStatus, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import type { EventOf } from '../instance/events.ts';
import { belongsTo, runName } from '../instance/run-queue.ts';
import { timestamp } from '../plan/pass.ts';

/** What an Instance's status keeps of one trigger: its last firing that has ended, and its trouble. */
export type TriggerRecord = NonNullable<InstanceStatus['triggers']>[number];

/** The times of a trigger that decide how soon it can fire, in milliseconds. */
export interface Pace {
  cooldown: number;
  /** How long it needs to notice its condition: `for`, and a probe's interval. */
  reaction: number;
}

const BACK_OFF = { after: 3, first: 5000, most: 900_000 };
/** A firing that comes this much later than it could have is not in a row with the last one. */
const ROW_GAP = 60_000;
/** A condition that stays false for this long has been repaired, which ends the back-off. */
export const REPAIRED_AFTER = 30_000;

/** The number is part of the name, so two leaders cannot both create the same firing. */
export function firingName(instance: Instance, trigger: string, plan: string, number: number): string {
  return runName(instance, plan, `trigger ${trigger} ${number}`);
}

/** Returns the run of the trigger's latest firing, if that is later than the record. */
export function unrecordedFiring(
  instance: Instance,
  runs: PlanRun[],
  { name, firings = 0 }: TriggerRecord,
): PlanRun | undefined {
  const numberOf = ({ spec }: PlanRun): number => spec.trigger?.number ?? 0;
  const isLater = (run: PlanRun): boolean =>
    run.spec.trigger?.name === name &&
    numberOf(run) > firings &&
    run.metadata.name === firingName(instance, name, run.spec.plan, numberOf(run)) &&
    belongsTo(instance, run);
  return runs.filter(isLater).sort((a, b) => numberOf(b) - numberOf(a))[0];
}

/** Whether the run has ended, and the Instance shows the state that it left. */
export function isOver({ status }: Instance, run: PlanRun): boolean {
  return isFinished(run.status?.state) && status?.activeRun !== run.metadata.name;
}

/** Returns the record of a firing that is over. A run that was deleted before its end counts as ended `now`. */
export function recordOf({ metadata, spec, status }: PlanRun, cooldown: number, now: number): TriggerRecord {
  const { name = '', number, inARow = 1 } = spec.trigger ?? {};
  const ended = Date.parse(status?.finishedAt ?? '') || now;
  const dropped = status?.state === 'SKIPPED';
  const backOff = Math.min(BACK_OFF.first * 2 ** (inARow - BACK_OFF.after), BACK_OFF.most);
  return {
    name,
    firings: number,
    inARow,
    lastRun: metadata.name,
    endedAt: timestamp(ended),
    dropped: dropped || undefined,
    backsOffUntil:
      inARow >= BACK_OFF.after ? timestamp(ended + (dropped ? 0 : cooldown) + backOff) : undefined,
  };
}

/** A firing that did nothing starts no cooldown, because a real failure may follow it. */
export function notBefore({ endedAt, dropped, backsOffUntil }: TriggerRecord, cooldown: number): number {
  if (endedAt === undefined) return 0;
  return Math.max(Date.parse(endedAt) + (dropped ? 0 : cooldown), Date.parse(backsOffUntil ?? endedAt));
}

/** Returns `inARow` for a firing at this time. */
export function nextInARow(record: TriggerRecord, { cooldown, reaction }: Pace, now: number): number {
  const isClose = now < notBefore(record, cooldown) + reaction + ROW_GAP;
  return isClose ? (record.inARow ?? 0) + 1 : 1;
}

/** An enabled trigger that has neither fired nor any trouble is left out, so that it costs no write. */
export function triggersChecked(records: TriggerRecord[]): EventOf<'TriggersChecked'> {
  const triggers = records.filter(({ firings, problem, off }) => (firings ?? problem ?? off) !== undefined);
  const message = triggers.flatMap((record) => troubleOf(record) ?? []).join('; ');
  const reason = triggers.some(({ problem }) => problem) ? 'CannotSee' : 'BackingOff';
  return {
    type: 'TriggersChecked',
    triggers: triggers.length > 0 ? triggers : undefined,
    trouble: message ? { reason, message } : undefined,
  };
}

export function troubleOf({ name, problem, inARow, backsOffUntil }: TriggerRecord): string | undefined {
  if (problem) return `trigger ${name} cannot see, so it does not fire: ${problem}`;
  if (!backsOffUntil) return undefined;
  return `trigger ${name} has fired ${inARow} times in a row, so it backs off until ${backsOffUntil}`;
}
