// These are the health rules for the kinds of External Secrets. They follow its API reference and its CRDs.
import { allOf, type BuiltInRule, isTrue, onlyExist, or } from '../rule.ts';

export const EXTERNAL_SECRETS_RULES: BuiltInRule[] = [
  onlyExist(['generators.external-secrets.io']),
  {
    // syncedResourceVersion begins with the generation that was synced.
    groups: ['external-secrets.io'],
    kinds: ['ExternalSecret'],
    healthy: allOf(
      isTrue('Ready'),
      `!has(object.metadata.generation) || !${or('object.status.syncedResourceVersion', "''")}.contains('-')
        || object.status.syncedResourceVersion.startsWith(string(object.metadata.generation) + '-')
        || ${or('object.spec.refreshPolicy', "''")} == 'CreatedOnce'
        || ${or('object.spec.refreshInterval', "''")} in ['0', '0s', '0m', '0h']`,
    ),
    awaits: 'Ready=True for its present spec',
  },
  {
    groups: ['external-secrets.io'],
    healthy: allOf(isTrue('Ready'), `size(${or('object.status.failedNamespaces', '[]')}) == 0`),
    awaits: 'Ready=True',
  },
];
