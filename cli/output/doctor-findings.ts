// This module draws what `kplan doctor` has found.
import type { Finding } from '../../engine/entry-points/inspect.ts';
import { type Line, type Span, styled } from './line.ts';

const MARKS: Record<Finding['severity'], Span> = {
  ok: styled('green', '✓'),
  warning: styled('yellow', '!'),
  error: styled('red', '✗'),
};

const LABEL_WIDTH = 12;

export function findingLines(findings: Finding[]): Line[] {
  const indent = ' '.repeat(LABEL_WIDTH + 2);
  return findings.flatMap(({ check, severity, message, log = [], mend: fix = [] }) => [
    [MARKS[severity], ` ${check.padEnd(LABEL_WIDTH)}`, message],
    ...log.map((line) => [indent, styled('dim', '│ '), line]),
    ...fix.map((advice, index) => [indent, styled('dim', index === 0 ? 'fix: ' : '     '), advice]),
  ]);
}
