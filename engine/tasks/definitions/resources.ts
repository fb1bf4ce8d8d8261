// This module checks the `resources` field, for the kinds that have one.
import { didYouMean } from '../../util/suggest.ts';
import type { CheckContext } from './definition.ts';

export function checkResources({ spec }: { spec: { resources: string[] } }, context: CheckContext): void {
  const { templateNames } = context;
  for (const [index, name] of spec.resources.entries()) {
    if (!templateNames.has(name))
      context.refuse(['resources', index], `unknown template ${name}${templateHint(name, templateNames)}`);
    else if (spec.resources.indexOf(name) < index)
      context.refuse(['resources', index], `duplicate template ${name}`);
  }
}

function templateHint(name: string, templates: ReadonlySet<string>): string {
  if (name.includes('{{')) return ': resources are not templated; use when, or #if inside the file';
  const isManifest = name.startsWith('manifests/');
  if (!isManifest && /(^|\/)_[^/]*$/.test(name)) return ': a file whose name begins with _ is a partial';
  const bare = name.replace(/^(\.\/)?(templates\/|manifests\/)?/, '');
  const meant = [bare, `manifests/${bare}`, `${name}.yaml`].find((other) => templates.has(other));
  return meant
    ? ` (did you mean ${meant}?)`
    : didYouMean(name, templates) || `: there is no ${isManifest ? '' : 'templates/'}${name}`;
}
