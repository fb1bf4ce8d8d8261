// Compiles the regular expressions that package authors write.
import { Limits } from '../api/limits.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { memoize } from '../util/memo.ts';
import { re2Library } from './libraries.ts';
import { excerpt } from './source.ts';

/** A compiled regular expression. */
export interface Pattern {
  test(text: string): boolean;
}

/** Uses RE2, as Kubernetes does. It matches in linear time, so no pattern can block the process. */
export const compilePattern = memoize(500, (pattern): Pattern => {
  if (pattern.length > Limits.patternLength) {
    throw new InputError(`a pattern may have at most ${Limits.patternLength} characters`);
  }
  try {
    return re2Library().RE2JS.compile(pattern);
  } catch (error) {
    const hint = /\(\?<?[=!]|\\[1-9]/.test(pattern) ? '; RE2 has no look-around or back-references' : '';
    throw new InputError(`invalid pattern ${excerpt(pattern)}: ${excerpt(messageOf(error))}${hint}`);
  }
});
