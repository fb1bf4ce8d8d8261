// These are the health rules for the kinds of CloudNativePG. They follow its API reference and its CRDs.
import { allOf, type BuiltInRule, isAnnotated, isFalse, isTrue, onlyExist, or, phaseIn } from '../rule.ts';

const CNPG = ['postgresql.cnpg.io'];
export const CLOUD_NATIVE_PG_RULES: BuiltInRule[] = [
  onlyExist(CNPG, ['ClusterImageCatalog', 'FailoverQuorum', 'ImageCatalog']),
  {
    groups: CNPG,
    kinds: ['Cluster'],
    healthy: `${isTrue('cnpg.io/hibernation')} ? ${isAnnotated('cnpg.io/hibernation')} && object.metadata.annotations['cnpg.io/hibernation'] == 'on' : ${allOf(
      phaseIn('Cluster in healthy state'),
      `!has(object.spec.instances) || ${or('object.status.readyInstances', 0)} == object.spec.instances`,
      `!${isFalse('Ready')}`,
    )}`,
    failed: phaseIn('Cluster is unrecoverable and needs manual intervention'),
    awaits: 'the phase "Cluster in healthy state", with every instance ready',
    warnsWithout: 'ContinuousArchiving',
  },
  {
    groups: CNPG,
    kinds: ['Backup'],
    healthy: phaseIn('completed'),
    failed: phaseIn('failed'),
    awaits: 'the phase completed',
  },
  {
    groups: CNPG,
    kinds: ['ScheduledBackup'],
    existsWhen: 'object.spec.suspend',
    healthy: `has(object.status.lastCheckTime) && ${or('object.status.error', "''")} == ''`,
    awaits: 'its controller to check the schedule',
  },
  {
    // Older releases report no phase.
    groups: CNPG,
    kinds: ['Pooler'],
    healthy: allOf(
      `!has(object.status.phase) || ${phaseIn('active', 'paused')}`,
      `${or('object.status.instances', 0)} == ${or('object.spec.instances', 1)}`,
    ),
    awaits: 'all of its instances',
  },
  {
    groups: CNPG,
    kinds: ['Database', 'DatabaseRole', 'Publication', 'Subscription'],
    healthy: 'object.status.applied',
    awaits: 'applied to be true',
  },
];
