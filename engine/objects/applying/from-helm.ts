// Handles the objects that an Instance takes over from a Helm release, so that this restarts none of their pods.
import { shortHash } from '../../api/derived-name.ts';
import { type KubeObject, refOf } from '../../api/kube-object.ts';
import { Annotation, Label } from '../../api/labels.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { canonicalJson, omitting } from '../../util/json.ts';
import { configHashOf } from '../config-hash.ts';
import { holds, type Manager } from '../fields/managed-fields.ts';
import { inheritedLabels, type Owner } from '../owner.ts';
import { claimTemplatesOf } from '../stamp.ts';

const RELEASE_NAME = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';
export const HELM_ANNOTATIONS = [RELEASE_NAME, RELEASE_NAMESPACE];

// A workload from Helm has the annotation `Annotation.fromHelm`. Between these two states, its value is
// CONFIG_HASH/TEMPLATE_HASH: the pods run that configuration and that template, but lack kplan's marks.
export const FIRST_APPLY = 'unmarked';
export const MARKED = 'marked';

const INHERITED: string[] = [Label.instance, Label.operator, Label.instanceNamespace];

/** Whether Helm has marked the object as this release's, and no Instance has it. */
export function belongsToRelease(
  { metadata: { annotations, labels } }: KubeObject,
  { releaseName, namespace }: { releaseName: string; namespace: string },
): boolean {
  return (
    annotations?.[RELEASE_NAME] === releaseName &&
    annotations[RELEASE_NAMESPACE] === namespace &&
    !labels?.[Label.instance]
  );
}

/** Before 3.2, Helm did not mark its objects. */
export function hasNoOwnerMark({ metadata: { annotations, labels } }: KubeObject): boolean {
  return !annotations?.[RELEASE_NAME] && !labels?.[Label.instance];
}

/** Returns one of Helm's objects as it is once it has been taken over. */
export function asOurs(live: KubeObject, owner: Owner): KubeObject {
  const { labels, namespace } = live.metadata;
  const managers = live.metadata.managedFields as Manager[] | undefined;
  // Helm writes under the name of its program, which may be helm3, Terraform or Flux. An apply knows only `helm`.
  const writer = managers?.some(({ manager }) => manager === 'helm')
    ? undefined
    : managers?.find((each) => holds(each, ['f:metadata', 'f:annotations', `f:${RELEASE_NAME}`]));
  const managedFields = managers?.map((each) =>
    writer && each.manager === writer.manager ? { ...each, manager: 'helm' } : each,
  );
  return {
    ...live,
    metadata: {
      ...live.metadata,
      labels: { ...labels, ...inheritedLabels(owner, namespace) },
      managedFields,
    },
  };
}

/** Returns the hash of the configuration that a workload's pods began with, if its template does not have it. */
export function unwrittenHashOf({ metadata }: KubeObject): string | undefined {
  return /^([\da-f]+)\//.exec(metadata.annotations?.[Annotation.fromHelm] ?? '')?.[1];
}

/**
 * kplan's labels and hash in a pod template would restart the pods. So this takes them out of `desired`, in place,
 * until the template or its configuration changes for another reason.
 */
export function leaveUnmarked(desired: KubeObject, live: KubeObject, isStillHelms: boolean): void {
  const state = isStillHelms ? FIRST_APPLY : live.metadata.annotations?.[Annotation.fromHelm];
  const [template, liveTemplate] = [podTemplateOf(desired), podTemplateOf(live)];
  if (!state || !template?.metadata || !liveTemplate) return;
  const { annotations: own } = template.metadata;
  const bare = withoutMarks(template.metadata);
  const hash = configHashOf(template) ?? '';
  const now = `${hash}/${shortHash([canonicalJson({ ...template, metadata: bare })], 16)}`;
  // Once the hash alone has been written, as for a changed ConfigMap, only the labels are still held back.
  const liveHash = configHashOf(liveTemplate);
  const running = liveHash === undefined ? state : state.replace(/^[\da-f]*\//, `${liveHash}/`);
  const isHeldBack = [FIRST_APPLY, now].includes(running) && !hasLabels(liveTemplate.metadata);
  if (isHeldBack) template.metadata = liveHash === undefined ? bare : { ...bare, annotations: own };
  desired.metadata.annotations = {
    ...desired.metadata.annotations,
    [Annotation.fromHelm]: isHeldBack ? now : MARKED,
  };
}

type Metadata = Pick<KubeObject['metadata'], 'labels' | 'annotations'>;

function hasLabels(metadata: Metadata | undefined): boolean {
  return metadata?.labels?.[Label.instance] !== undefined;
}

function withoutMarks({ labels, annotations, ...rest }: Metadata): Metadata {
  const maps = Object.entries({
    labels: omitting(labels, (key) => INHERITED.includes(key)),
    annotations: omitting(annotations, (key) => key === Annotation.configHash),
  });
  return { ...rest, ...Object.fromEntries(maps.filter(([, map]) => Object.keys(map).length > 0)) };
}

/** The claim templates of a StatefulSet cannot be given kplan's labels later, so its claims get them directly. */
export async function labelClaims(cluster: Cluster, set: KubeObject, owner: Owner): Promise<void> {
  const { name, namespace } = set.metadata;
  const prefixes = claimTemplatesOf(set).map((each) => `${(each as KubeObject).metadata?.name}-${name}-`);
  if (prefixes.length === 0) return;
  const claims = await cluster.list({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    namespace,
    labelSelector: `!${Label.instance}`,
  });
  for (const claim of claims.filter(({ metadata }) => prefixes.includes(metadata.name.replace(/\d+$/, '')))) {
    const metadata = { uid: claim.metadata.uid, labels: inheritedLabels(owner, namespace) };
    await cluster.patch(refOf(claim), { metadata }, { fieldManager: owner.fieldManager });
  }
}
