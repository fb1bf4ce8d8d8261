// This module parses the outputs that a Job or a command has written.
import { Limits } from '../../api/limits.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';
import { TaskFailure } from '../task.ts';

const ASSIGNMENT = /^([A-Za-z_][\w.-]*)=(.*)$/s;

/** Reads a JSON object (typed) or KEY=VALUE lines (strings). Other lines are not outputs. */
export function parseOutputs(text: string, source: string): JsonObject {
  if (Buffer.byteLength(text) > Limits.outputBytes) {
    throw new TaskFailure(`${source}: the outputs are larger than ${Limits.outputBytes} bytes`);
  }
  if (text.trimStart().startsWith('{')) {
    const outputs = parseObject(text, source);
    assertStorable(outputs, source, 1);
    return outputs;
  }
  const matches = text.split(/\r?\n/).map((line) => ASSIGNMENT.exec(line));
  return Object.fromEntries(matches.flatMap((match) => (match ? [[match[1], match[2]]] : []))) as JsonObject;
}

function parseObject(text: string, source: string): JsonObject {
  try {
    const value: unknown = JSON.parse(text);
    if (isJsonObject(value)) return value;
  } catch {
    // The parser's message quotes a piece of the text, which redaction could not recognise.
  }
  throw new TaskFailure(`${source}: the outputs begin with { but are not one whole JSON object`);
}

function assertStorable(value: Json, source: string, depth: number): void {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new TaskFailure(
      `${source}: a number in the outputs is too large to keep exactly; put it in quotes`,
    );
  }
  if (typeof value !== 'object' || value === null) return;
  if (depth > Limits.outputDepth)
    throw new TaskFailure(`${source}: the outputs are nested more than ${Limits.outputDepth} deep`);
  for (const inner of Object.values(value)) assertStorable(inner, source, depth + 1);
}
