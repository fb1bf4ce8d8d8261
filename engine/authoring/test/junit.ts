// Writes test results as JUnit XML.
import type { TestResult } from './run-test.ts';

// XML 1.0 has no way to write these.
const UNWRITABLE = /(?![\n\t])[\p{Cc}\p{Cs}\ufffe\uffff]/gu;

function escape(text: string): string {
  return text.replace(UNWRITABLE, '\ufffd').replaceAll(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function totals(results: TestResult[]): string {
  const count = (wanted: TestResult['state']): number =>
    results.filter(({ state }) => state === wanted).length;
  const time = results.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3);
  return `tests="${results.length}" failures="${count('FAILED')}" skipped="${count('SKIPPED')}" time="${time}"`;
}

function testCase({ file, name, state, message = '', seconds }: TestResult): string {
  const opening = `    <testcase classname="${escape(file)}" name="${escape(name)}" time="${seconds}"`;
  if (state === 'PASSED') return `${opening}/>`;
  const summary = `message="${escape(message.split('\n', 1).join(''))}"`;
  const detail =
    state === 'FAILED' ? `<failure ${summary}>${escape(message)}</failure>` : `<skipped ${summary}/>`;
  return `${opening}>\n      ${detail}\n    </testcase>`;
}

/** Writes one suite for each test file. */
export function toJunit(name: string, results: TestResult[]): string {
  const suites = [...new Set(results.map(({ file }) => file))].flatMap((file) => {
    const own = results.filter((result) => result.file === file);
    return [`  <testsuite name="${escape(file)}" ${totals(own)}>`, ...own.map(testCase), '  </testsuite>'];
  });
  const root = `<testsuites name="${escape(name)}" ${totals(results)}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', root, ...suites, '</testsuites>\n'].join('\n');
}
