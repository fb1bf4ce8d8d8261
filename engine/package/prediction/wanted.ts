// This module tells which objects a package still wants: those that any of its plans can yield with the given values.
import type { InventoryGroup } from '../../api/kplan-objects.ts';
import { groupKind, groupOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { API_VERSION } from '../../api/labels.ts';
import type { TaskChild } from '../../tasks/definitions/definition.ts';
import {
  appliedBy,
  appliedTemplates,
  chartAppliedBy,
  childInstanceOf,
} from '../../tasks/definitions/queries.ts';
import type { Scope } from '../../template/scope.ts';
import { canonicalJson } from '../../util/json.ts';
import { chartNameOf, chartTemplate, isChartTemplate } from '../chart-tasks/releases.ts';
import { defaultChildName } from '../children.ts';
import type { Package, Task } from '../package.ts';
import { isKnownText, matches, patternOf, possibleObjects, possibleTexts, runRoots } from './rendering.ts';
import { possibleTasks } from './tasks.ts';

/** This is an object together with what the inventory knows of it, if anything. */
export type Recorded = ObjectRef & Partial<Pick<InventoryGroup, 'template' | 'namedBy'>>;

/** What one template, or one Operator task, can yield. */
interface Yields {
  /** By `namesOf`. */
  named: Set<string>;
  /** Objects with a kind, a namespace or a name that only a run can know. */
  unnamed: ObjectRef[];
  /** False if it could not be rendered in every branch, so that it might yield anything. */
  complete: boolean;
}

interface Source {
  /** Each gives the objects for one forEach item. */
  uses: Map<string, () => { refs: ObjectRef[]; complete: boolean }>;
  yields?: Yields;
}

/** Returns the name that the inventory records for a child Instance in place of a template's name. */
export function childTemplate(task: string): string {
  return `task:${task}`;
}

/** The names under which the inventory records what the task writes. */
export function inventoryTemplatesOf(task: Task): string[] {
  return [...appliedTemplates(task), ...(childInstanceOf(task) ? [childTemplate(task.name)] : [])];
}

/** Returns two keys, because a manifest does not say whether its kind is namespaced. */
function namesOf(ref: ObjectRef): [cluster: string, namespaced: string] {
  const name = `${groupKind(ref)}/${ref.name}`;
  return [name, `${name}/${ref.namespace ?? ''}`];
}

function keyIn(ref: ObjectRef): string {
  return namesOf(ref)[ref.namespace === undefined ? 0 : 1];
}

function isNamed({ apiVersion, kind, namespace = '', name }: ObjectRef): boolean {
  return [apiVersion, kind, namespace, name].every(isKnownText);
}

function couldBe(unnamed: ObjectRef, ref: ObjectRef): boolean {
  const fits = (marked: string, text: string): boolean => matches(patternOf(marked), text);
  // An unknown apiVersion with no slash in its known part may belong to any group.
  const anyGroup = !isKnownText(unnamed.apiVersion) && !unnamed.apiVersion.includes('/');
  return (
    (anyGroup || fits(groupOf(unnamed.apiVersion), groupOf(ref.apiVersion))) &&
    fits(unnamed.kind, ref.kind) &&
    (ref.namespace === undefined || fits(unnamed.namespace ?? '', ref.namespace)) &&
    fits(unnamed.name, ref.name)
  );
}

/** This answers whether an object is wanted. It renders a template only when a question needs it, and only once. */
export class Wanted {
  private sources?: Map<string, Source>;
  private releases?: string[];

  /**
   * Only the parts of `scope` that are the same in all runs are used. `charts` has the objects of the releases that have
   * been rendered, by `chartTemplate`. Any other release yields what the inventory records for it.
   */
  constructor(
    private readonly pkg: Package,
    private readonly scope: Scope,
    private readonly charts: ReadonlyMap<string, ObjectRef[]> = new Map(),
  ) {}

  /** Whether any plan can yield the object. It is true when in doubt. */
  has(object: Recorded): boolean {
    if (this.isOfRelease(object, (each, template) => matches(patternOf(each), template))) return true;
    return this.names(object) || this.templates().some((template) => this.mayYield(template, object));
  }

  /** Whether the values alone say that a plan can yield exactly this object. */
  names(object: Recorded): boolean {
    if (this.isOfRelease(object, (each, template) => each === template)) return true;
    const isNamedBy = (template: string): boolean => this.yieldsOf(template).named.has(keyIn(object));
    return (object.template !== undefined && isNamedBy(object.template)) || this.templates().some(isNamedBy);
  }

  /** Whether any plan can apply the template. */
  applies(template: string): boolean {
    if (!isChartTemplate(template)) return this.allSources().has(template);
    return this.allReleases().some((each) => matches(patternOf(each), template));
  }

  /** Whether any task names the template, even one that no plan gets to. */
  lists(template: string): boolean {
    return this.pkg.operator.tasks.some((task) =>
      appliedBy(task) ? appliedTemplates(task).includes(template) : childTemplate(task.name) === template,
    );
  }

  private isOfRelease({ template }: Recorded, fits: (release: string, template: string) => boolean): boolean {
    if (template === undefined || !isChartTemplate(template) || this.charts.has(template)) return false;
    return this.allReleases().some((each) => fits(each, template));
  }

  /** Returns the `chartTemplate` of each release that a plan can apply. Read it with `patternOf`. */
  private allReleases(): string[] {
    return (this.releases ??= [...possibleTasks(this.pkg, this.scope)].flatMap(({ task, scope }) => {
      const chart = chartAppliedBy(task);
      if (!chart) return [];
      const chartName = chartNameOf(this.pkg, chart);
      return possibleTexts(this.pkg, chart.releaseName ?? '', scope).map((name) =>
        chartTemplate({ chartName, releaseName: name || scope.instance.name }),
      );
    }));
  }

  private mayYield(template: string, object: Recorded): boolean {
    const { unnamed, complete } = this.yieldsOf(template);
    // A template whose result is unknown must not protect an object that is known to come from another template.
    const mayBeItsOwn = object.template === template || object.namedBy !== 'values';
    if (!complete && mayBeItsOwn) return true;
    return unnamed.some((each) => couldBe(each, object) && (mayBeItsOwn || this.isDistinctive(each.name)));
  }

  /** Whether the known part of a name has more in it than the Instance's name. */
  private isDistinctive(name: string): boolean {
    return patternOf(name).some((part) => /[a-z0-9]/i.test(part.replace(this.scope.instance.name, '')));
  }

  private templates(): string[] {
    return [...this.allSources().keys()];
  }

  private yieldsOf(template: string): Yields {
    const source = this.allSources().get(template);
    if (source?.yields) return source.yields;
    const results = [...(source?.uses.values() ?? [])].map((use) => use());
    const refs = results.flatMap((each) => each.refs);
    const yields = {
      named: new Set(refs.filter(isNamed).flatMap(namesOf)),
      unnamed: refs.filter((ref) => !isNamed(ref)),
      complete: results.every(({ complete }) => complete),
    };
    if (source) source.yields = yields;
    return yields;
  }

  private allSources(): Map<string, Source> {
    if (this.sources) return this.sources;
    const sources = new Map<string, Source>();
    const usesOf = (template: string): Source['uses'] => {
      const source = sources.get(template) ?? { uses: new Map() };
      sources.set(template, source);
      return source.uses;
    };
    for (const { task, scope } of possibleTasks(this.pkg, this.scope)) {
      const item = canonicalJson([scope.item ?? null, scope.unknown?.includes('item') ?? false]);
      const child = childInstanceOf(task);
      if (child) usesOf(childTemplate(task.name)).set(item, () => this.child(child, scope));
      for (const template of appliedTemplates(task)) {
        const use = runRoots(this.pkg, template).includes('item') ? item : '';
        usesOf(template).set(use, () => this.objects(template, scope));
      }
    }
    for (const [template, refs] of this.charts) usesOf(template).set('', () => ({ refs, complete: true }));
    return (this.sources = sources);
  }

  private objects(template: string, scope: Scope): { refs: ObjectRef[]; complete: boolean } {
    const { objects, complete } = possibleObjects(this.pkg, template, scope);
    const refs = objects.map(refOf).map((ref) => {
      const given = typeof ref.namespace === 'string' && ref.namespace;
      return { ...ref, namespace: given || scope.instance.namespace };
    });
    return { refs, complete };
  }

  private child(child: TaskChild, scope: Scope): { refs: ObjectRef[]; complete: boolean } {
    const { namespace } = scope.instance;
    const names =
      child.instanceName === undefined
        ? [defaultChildName(child, scope)]
        : possibleTexts(this.pkg, child.instanceName, scope);
    const refs = names.map((each) => ({ apiVersion: API_VERSION, kind: 'Instance', namespace, name: each }));
    return { refs, complete: true };
  }
}
