// These are the health rules for the kinds of Crossplane. They follow its API reference and its CRDs.
import { allOf, type BuiltInRule, isFalse, isTrue, onlyExist } from '../rule.ts';

const CROSSPLANE_GROUPS = ['*.crossplane.io', '*.upbound.io'];
export const CROSSPLANE_RULES: BuiltInRule[] = [
  onlyExist(CROSSPLANE_GROUPS, [
    'ClusterProviderConfig',
    'Composition',
    'CompositionRevision',
    'ControllerConfig',
    'DeploymentRuntimeConfig',
    'EnvironmentConfig',
    'ImageConfig',
    'Lock',
    'ProviderConfig',
    'ProviderConfigUsage',
    'StoreConfig',
  ]),
  {
    groups: ['pkg.crossplane.io'],
    kinds: ['Configuration', 'Function', 'Provider'],
    healthy: allOf(isTrue('Installed'), isTrue('Healthy')),
    awaits: 'Installed=True and Healthy=True',
  },
  {
    groups: ['pkg.crossplane.io'],
    healthy: allOf(isTrue(['Healthy', 'RevisionHealthy']), `!${isFalse('RuntimeHealthy')}`),
    awaits: 'a healthy revision',
  },
  {
    groups: ['apiextensions.crossplane.io'],
    kinds: ['CompositeResourceDefinition', 'ManagedResourceDefinition'],
    existsWhen: "object.spec.state == 'Inactive'",
    healthy: allOf(isTrue('Established'), `!${isFalse('Offered')}`),
    awaits: 'Established=True',
  },
  {
    groups: ['apiextensions.crossplane.io'],
    kinds: ['ManagedResourceActivationPolicy'],
    healthy: isTrue('Healthy'),
    awaits: 'Healthy=True',
  },
  {
    groups: ['ops.crossplane.io'],
    healthy: allOf(isTrue(['Succeeded', 'Scheduling', 'Watching']), `!${isFalse('Synced')}`),
    awaits: 'Succeeded, Scheduling or Watching to be true',
  },
  {
    // A managed resource stays Ready when a change to it is refused. Only Synced shows the refusal.
    groups: CROSSPLANE_GROUPS,
    healthy: allOf(
      isTrue('Ready'),
      ...['Synced', 'LastAsyncOperation', 'AsyncOperation', 'UpToDate'].map((type) => `!${isFalse(type)}`),
    ),
    awaits: 'Ready=True and Synced=True',
  },
];
