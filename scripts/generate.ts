// Writes schemas/generated/: types for every schema, and precompiled validators for the package files.
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { compile, type JSONSchema } from 'json-schema-to-typescript';

const schemas = new URL('../schemas/', import.meta.url);
const generated = new URL('generated/', schemas);
// These need no validator, because the API server validates them.
const clusterObjects = new Set(['instance', 'operator-version', 'plan-run']);

async function write(name: string, text: string): Promise<void> {
  const temporary = new URL(`${name}.${process.pid}.tmp`, generated);
  await writeFile(temporary, text);
  await rename(temporary, new URL(name, generated));
}

/** Free-form parts of a schema hold JSON, not `unknown`. */
function markFreeForm(key: string, value: JSONSchema | null): unknown {
  // Keys that only hold YAML anchors are no part of the type.
  if (key === 'patternProperties') return undefined;
  if (typeof value !== 'object' || value === null) return value;
  if (value.discriminator) return { description: value.description, oneOf: value.oneOf };
  // What `kind` says about a step's `spec` is no part of the type either: the step becomes a Task.
  if (key === 'allOf' && (value as JSONSchema[])[0]?.if) return undefined;
  const open = value.type === 'object' && !value.properties && !value.additionalProperties && !value.oneOf;
  if (open) return { ...value, tsType: 'JsonObject' };
  const untyped = typeof value.description === 'string' && Object.keys(value).length === 1;
  return untyped || value['x-kubernetes-preserve-unknown-fields'] ? { ...value, tsType: 'Json' } : value;
}

async function writeTypes(name: string, text: string): Promise<void> {
  const types = await compile(JSON.parse(text, markFreeForm) as JSONSchema, name, {
    additionalProperties: false,
    bannerComment: "import type { Json, JsonObject } from '../json.ts';",
    format: false,
    ignoreMinAndMaxItems: true,
  });
  await write(`${name}.ts`, types.replaceAll(/\bunknown\b(?=[;\n[])/g, 'Json'));
}

async function writeValidator(name: string, text: string): Promise<void> {
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    discriminator: true,
    // A package then pays only for the task kinds that it uses.
    inlineRefs: false,
    strict: false,
    code: { source: true },
  });
  await write(`${name}-validator.cjs`, standalone(ajv, ajv.compile(JSON.parse(text) as object)));
  await write(
    `${name}-validator.d.cts`,
    "import type { ValidateFunction } from 'ajv';\ndeclare const validate: ValidateFunction;\nexport = validate;\n",
  );
}

await mkdir(generated, { recursive: true });
for (const file of await readdir(schemas)) {
  // The library's schema is for editors, and only refers to parts of the package's.
  if (!file.endsWith('.json') || file === 'library.json') continue;
  const name = file.slice(0, -'.json'.length);
  const text = await readFile(new URL(file, schemas), 'utf8');
  await writeTypes(name, text);
  if (!clusterObjects.has(name)) await writeValidator(name, text);
}
