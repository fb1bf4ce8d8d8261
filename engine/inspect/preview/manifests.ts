// This module writes an Instance and its OperatorVersion as manifests, for someone else to apply.
import type { KubeObject } from '../../api/kube-object.ts';
import { toOperatorVersion } from '../../records/operator-versions.ts';
import type { Draft } from '../../operations/changes/change.ts';
import { offlineScope } from '../../package/offline-scope.ts';
import { isRequired, isSecretParameter } from '../../package/parameters/parameters.ts';
import { checkedSource, secretReference } from '../../parameters/value-from.ts';

/** These are the objects to apply, and the Secret that they need. */
export interface Manifests {
  objects: KubeObject[];
  /** The Secret that the user must create, since its values must not be committed. */
  secret?: { name: string; keys: string[] };
}

/** The OperatorVersion and the Instance, for someone else to apply. It needs no cluster. */
export function manifestsOf({ package: pkg, instance, before, secrets }: Draft): Manifests {
  const { apiVersion, kind, metadata, spec } = instance;
  const { name, labels } = metadata;
  const given = { ...spec.parameters, ...secrets };
  // A change to an existing Instance has been checked against the cluster, which knows more.
  if (!before) offlineScope(pkg, { params: given, instance: { name }, revealSecrets: true });
  const lacking = pkg.parameters.filter(
    (each) =>
      isSecretParameter(each) && isRequired(each) && !each.generate && (given[each.name] ?? null) === null,
  );
  const secret = {
    name: `${name}-parameters`,
    keys: [...Object.keys(secrets), ...lacking.map((each) => each.name)],
  };
  const references = secret.keys.map((key) => [key, secretReference(secret.name, key)] as const);
  const parameters = { ...spec.parameters, ...Object.fromEntries(references) };
  for (const declaration of pkg.parameters) checkedSource(declaration, parameters[declaration.name] ?? null);
  const namespace = metadata.namespace || undefined;
  const version = toOperatorVersion(pkg, metadata.namespace);
  const objects = [
    { ...version, metadata: { ...version.metadata, name: spec.operatorVersion, namespace } },
    {
      apiVersion,
      kind,
      metadata: { name, namespace, labels },
      spec: { ...spec, parameters: Object.keys(parameters).length > 0 ? parameters : undefined },
    },
  ];
  return { objects, secret: secret.keys.length > 0 ? secret : undefined };
}
