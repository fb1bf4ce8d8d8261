// This module finds spellings in operator.yaml and params.yaml that YAML changes, apart from the values of parameters.
import { formatPath, type Path } from '../../template/data.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import { isJsonObject, type Json } from '../../util/json.ts';
import type { Findings } from '../findings.ts';
import { hasLeadingZero, leadingZero } from '../parameters/spelling.ts';
import { declarationLists } from '../parse.ts';
import type { Verification } from './context.ts';

// These keys hold anchors, or values of parameters, which are checked by their declared types.
const CHECKED_ELSEWHERE = /^(default|enum|const|x-.*)$/;
const FREE_TEXT = new Set<string | number>(['command', 'stdin', 'message']);

export function checkSpellings({ findings, definition }: Verification): void {
  for (const file of new Set([definition.operatorFile, definition.paramsFile]))
    visit(file, file.value, [], findings);
  for (const { declarations, file, path } of declarationLists(definition)) {
    for (const [index, { name, type, enum: choices }] of declarations.entries()) {
      const at = [...path, index, 'default'];
      if (type !== undefined || choices || !/^(true|false)$/i.test(file.written(at)?.raw ?? '')) continue;
      const problem = `parameter ${name} has no type, so it is text: declare type: boolean, or type: string if text is meant`;
      if (!findings.hasError(file.place(at))) findings.warn('spelling', file.place(at), problem);
    }
  }
}

function visit(file: YamlDocument, value: Json, path: Path, findings: Findings): void {
  if (Array.isArray(value) || isJsonObject(value)) {
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      const isChildValues = key === 'parameters' && path.at(-1) === 'spec';
      if (!isChildValues && !CHECKED_ELSEWHERE.test(String(key))) visit(file, item, [...path, key], findings);
    }
  } else checkScalar(file, value, path, findings);
}

function checkScalar(file: YamlDocument, value: Json, path: Path, findings: Findings): void {
  const field = path.slice(typeof path.at(-1) === 'number' ? -2 : -1);
  if (typeof value === 'number') {
    const text = file.spelling(path) ?? '';
    const doubt = hasLeadingZero(text) && leadingZero(text).detailed;
    if (doubt) findings.error('spelling', file.place(path), `${formatPath(field)} ${doubt}`);
  } else if (FREE_TEXT.has(field[0] ?? '') && file.written(path)?.isCutAtHash) {
    const problem = `${formatPath(field)} is cut off at "#", which begins a comment: put it in quotes, or put a space after the "#"`;
    findings.warn('spelling', file.place(path), problem);
  }
}
