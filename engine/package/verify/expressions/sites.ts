// This module lists every CEL expression and every template string in operator.yaml and params.yaml.
import type { TemplateField } from '../../../tasks/definitions/fields.ts';
import { childInstanceOf } from '../../../tasks/definitions/queries.ts';
import { definitionOf } from '../../../tasks/definitions/registry.ts';
import { celTexts, templateTexts } from '../../../tasks/definitions/spec-texts.ts';
import type { Path } from '../../../template/data.ts';
import type { YamlDocument } from '../../../template/yaml/read.ts';
import { allSteps } from '../../outline.ts';
import type { Phase, Step, Task } from '../../package.ts';
import { scheduleTextSites } from '../../schedules/check-schedules.ts';
import { argumentTexts } from './call-sites.ts';
import type { Verification } from '../context.ts';
import { generateCelSites, generateTextSites } from '../generated.ts';
import { triggerCelSites, triggerTextSites } from '../triggers.ts';
import { isGuard, useOf, usesOf, type Use } from './uses.ts';

/** A site is one string, with its position and the places in the plans where it is evaluated. */
export interface Site {
  file: YamlDocument;
  path: Path;
  text: string;
  uses: Use[];
}

/** This site holds a CEL expression. */
export interface CelSite extends Site {
  gives: 'condition' | 'list' | 'value';
  /** The names that it can read, besides those of the scope. */
  names: readonly string[];
  /** The variable that it defines, if any. */
  variable?: string;
}

/** The names that only some expressions can read. A variable can read one if the expression that names it can. */
export const LOCAL_NAMES: readonly string[] = ['object', 'objects', 'exitCode', 'stdout', 'pod'];

/** This site holds a template. */
export interface TextSite extends Site {
  takesSecrets: boolean;
}

export function celSites(verification: Verification): CelSite[] {
  const { operator, rules, operatorFile: file, paramsFile } = verification.definition;
  const condition = { file, gives: 'condition' as const, names: [], uses: [] };
  const control = ({ when, forEach }: Phase | Step, path: Path, use: Use): CelSite[] => [
    ...(when === undefined
      ? []
      : [
          {
            ...condition,
            path: [...path, 'when'],
            text: when,
            uses: [{ ...use, guarded: use.guarded || isGuard(verification, forEach) }],
          },
        ]),
    ...(forEach === undefined
      ? []
      : [
          {
            ...condition,
            gives: 'list' as const,
            path: [...path, 'forEach'],
            text: forEach,
            uses: [{ ...use, inLoop: use.undoes?.forEach !== undefined }],
          },
        ]),
  ];
  return [
    ...rules.map(({ that }, index) => ({
      ...condition,
      file: paramsFile,
      path: ['rules', index, 'that'],
      text: that,
    })),
    ...(operator.health ?? []).flatMap((rule, index) =>
      (['healthy', 'failed'] as const).flatMap((field) => {
        const text = rule[field];
        return text === undefined
          ? []
          : [{ ...condition, names: ['object'], path: ['health', index, field], text }];
      }),
    ),
    ...(operator.roles ?? []).map(({ role }, index) => ({
      ...condition,
      gives: 'value' as const,
      names: ['pod'],
      path: ['roles', index, 'role'],
      text: role,
    })),
    ...triggerCelSites(verification.definition),
    ...generateCelSites(verification),
    ...operator.tasks.flatMap((task, index) =>
      celTexts(task).map(({ path, text, field }): CelSite => ({
        file,
        path: ['tasks', index, 'spec', ...path],
        text,
        uses: usesOf(verification, task),
        gives: field.gives,
        names: definitionOf(task).celNames(task),
      })),
    ),
    ...Object.entries(operator.plans).flatMap(([plan, { phases }]) =>
      phases.flatMap((phase, index) =>
        control(phase, ['plans', plan, 'phases', index], {
          plan,
          inLoop: phase.forEach !== undefined,
          inFinally: false,
          position: [index, -1, -1],
          guarded: false,
        }),
      ),
    ),
    ...allSteps(operator).flatMap((placed) => control(placed.step, placed.path, useOf(verification, placed))),
  ];
}

export function textSites(verification: Verification): TextSite[] {
  const { operator, rules, operatorFile: file, paramsFile } = verification.definition;
  const sites = [
    ...rules.map(({ message = '' }, index) => ({
      file: paramsFile,
      path: ['rules', index, 'message'],
      text: message,
      uses: [],
      takesSecrets: false,
    })),
    ...Object.entries(operator.plans).map(([plan, { message = '' }]) => ({
      file,
      path: ['plans', plan, 'message'],
      text: message,
      uses: [{ plan, inLoop: false, inFinally: false, position: [Infinity, 0, 0] as const, guarded: false }],
      takesSecrets: false,
    })),
    ...(operator.roles ?? []).map(({ statefulSet }, index) => ({
      file,
      path: ['roles', index, 'statefulSet'],
      text: statefulSet,
      uses: [],
      takesSecrets: false,
    })),
    ...triggerTextSites(verification.definition),
    ...scheduleTextSites(verification.definition),
    ...generateTextSites(verification),
    ...argumentTexts(verification).map((site) => ({ ...site, file })),
    ...operator.tasks.flatMap((task, index) =>
      templateTexts(task).map(({ path, text, field }) => ({
        file,
        path: ['tasks', index, 'spec', ...path],
        text,
        uses: usesOf(verification, task),
        takesSecrets: takesSecrets(verification, task, field, path),
      })),
    ),
  ];
  return sites.filter(({ text }) => text.includes('{{'));
}

function takesSecrets({ pkg }: Verification, task: Task, { secrets }: TemplateField, [, key]: Path): boolean {
  const child = childInstanceOf(task);
  if (secrets !== 'ifChildSecret' || !child) return secrets === 'allowed';
  // If the child's parameter is not known here, the run checks it.
  const declaration = pkg.children.get(child.package)?.parameters.find(({ name }) => name === key);
  return !declaration || declaration.secret === true;
}
