// Reads a KUDO package from a folder.
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { readFolder } from '../../sources/folder.ts';
import { plainText } from '../../template/source.ts';
import { InputError } from '../../util/errors.ts';
import { Field } from './field.ts';

/** The files of a KUDO package, before conversion. */
export interface KudoPackage {
  folder: string;
  operator: Field;
  params: Field;
  /** The templates that its tasks name. */
  templates: Map<string, { file: string; text: string }>;
}

export async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isFile() ?? false;
}

/** The fields of a task that name templates. */
export function templateFields(task: Field): Field[] {
  const spec = task.get('spec');
  const kind = task.get('kind').text();
  if (kind === 'Pipe') return [spec.get('pod')];
  if (kind === 'KudoOperator') return spec.get('parameterFile').value ? [spec.get('parameterFile')] : [];
  return kind === 'Dummy' ? [] : spec.get('resources').items();
}

async function requireOperatorFile(folder: string): Promise<void> {
  if (await isFile(join(folder, 'operator.yaml'))) return;
  const nested = join(folder, 'operator');
  const guess = (await isFile(join(nested, 'operator.yaml'))) ? `; did you mean ${nested}?` : '';
  const hint = (await isFile(folder)) ? '; unpack an archive first' : guess;
  throw new InputError(`${folder} is not a folder with an operator.yaml${hint}`);
}

export async function readKudoPackage(folder: string): Promise<KudoPackage> {
  await requireOperatorFile(folder);
  const files = readFolder(folder);
  const parse = (name: string): Field => Field.parse(join(folder, name), files[name] ?? '');
  const operator = parse('operator.yaml');
  const version = operator.get('apiVersion');
  if (version.value !== null && version.value !== 'kudo.dev/v1beta1')
    throw version.error(`a KUDO package has apiVersion kudo.dev/v1beta1, not ${version.optionalText()}`);

  const templates: KudoPackage['templates'] = new Map();
  for (const field of operator.get('tasks').items().flatMap(templateFields)) {
    const path = `templates/${field.text()}`;
    const text = files[path];
    if (text === undefined) throw field.error(`there is no ${path}`);
    templates.set(field.text(), { file: join(folder, path), text: plainText(text) });
  }
  return { folder, operator, params: parse('params.yaml'), templates };
}
