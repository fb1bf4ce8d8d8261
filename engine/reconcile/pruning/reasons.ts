// Says why an object is not pruned, in the same words for a rollout and for `diff`.
import { type RemovalDecision, fullNameOf } from '../../objects/dependencies/removal-decision.ts';
import type { Unwanted } from './unwanted.ts';

export function leftBehindLines(decisions: RemovalDecision[], home: string): string[] {
  return decisions
    .filter(({ is }) => is === 'deleted' || is === 'needed')
    .map(
      ({ ref }) =>
        `${fullNameOf(ref, home)} is no longer wanted. It is not pruned, because kplan 0.1.0 had left it in place: delete it if you do not need it`,
    );
}

export function doubtedLines({ doubted }: Unwanted, home: string): string[] {
  return doubted.map(
    (entry) =>
      `${fullNameOf(entry, home)} stays: these values no longer yield it, but a template whose names only a run can know might`,
  );
}

export function controlledLine(name: string): string {
  return `${name} is no longer wanted, but stays because another controller owns it`;
}
