// This module picks, from what a failed program printed, the line that says what went wrong.

// These lines only add to an error above them: stack frames, psql's excerpt and hints, and MySQL's arrows.
const ADDITION =
  /^\s+at\s|^\s+\.\.\. \d+ (?:more|common frames)|^\s+File "|^(?:LINE \d+|DETAIL|HINT|CONTEXT|QUERY|STATEMENT):|^Node\.js v\d/;
const ERROR = /\b(?:error|fatal|panic|ERR)\b|(?:Exception|Error)(?::|$)/i;
const NO_ERROR = /\b(?:no|0|without) errors?\b|\berror[=:] ?(?:0|nil|null|none)\b/i;
const FAILURE =
  /\b(?:fail(?:ed|ure|s)?|cannot|can't|could not|unable|denied|refus(?:ed|ing)|not found|no such|invalid|timed out)\b/i;

/**
 * Returns the last line that reports an error or a failure. Without one it is the last line that has words,
 * since scripts usually end with their reason.
 */
export function errorLine(lines: string[]): string | undefined {
  const worded = lines.filter((line) => /[\p{L}\p{N}]/u.test(line));
  const own = worded.filter((line) => !ADDITION.test(line));
  // An error far above the end is more likely one that the program survived.
  const recent = own.slice(-5).filter((line) => !NO_ERROR.test(line));
  const found = recent.findLast((line) => ERROR.test(line)) ?? recent.findLast((line) => FAILURE.test(line));
  return (found ?? own.at(-1) ?? worded.at(-1))?.trim();
}
