// This module draws a unified diff.
import { unifiedDiff } from '../../engine/util/unified-diff.ts';
import { type Line, type Style, styled } from './line.ts';

const STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

/** The hunks of a unified diff. */
export function diffLines(before: string, after: string): Line[] {
  return unifiedDiff(before, after).map((line) => {
    const style = STYLES[line.charAt(0)];
    return [style ? styled(style, line) : line];
  });
}
