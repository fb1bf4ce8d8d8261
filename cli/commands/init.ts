import type { Command } from 'commander';
import { customResourceDefinitions } from '../../engine/controller/crds.ts';
import { userRoles } from '../../engine/controller/roles.ts';
import { knowsSelectableFields, putInPlace, whenEstablished } from '../../engine/controller/set-up.ts';
import { Cluster } from '../../engine/kube/cluster.ts';
import { loadConnection } from '../../engine/kube/kubeconfig.ts';
import { nameOf } from '../../engine/values/kube-object.ts';
import { examples, type ClusterOptions } from '../options.ts';
import { print } from '../output/print.ts';

export function define(command: Command): void {
  command.addHelpText('after', examples('kplan init')).action(async (options: ClusterOptions) => {
    const cluster = Cluster.connect(await loadConnection(options));
    const definitions = customResourceDefinitions({ selectableFields: await knowsSelectableFields(cluster) });
    for (const object of [...definitions, ...userRoles()]) {
      print(`${nameOf(object)} ${await putInPlace(cluster, object)}`);
    }
    await Promise.all(definitions.map((definition) => whenEstablished(cluster, definition)));
  });
}
