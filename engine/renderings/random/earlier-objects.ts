// Finds what an object of a new rendering was before: in the cluster, or else in the previous rendering.
import { groupKind, keyOf, type KubeObject, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { allObjectsOf, type Manifests } from '../../helm/output.ts';
import type { ChartObject } from '../../helm/rendering.ts';
import { isSecret } from '../../helm/secret-texts.ts';
import { isForbidden, UnservedKindError } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';

/** The live object comes first: the last rendering may never have been applied, and a user may have set a password. */
export class EarlierObjects {
  private readonly reads = new Map<string, Promise<KubeObject | undefined>>();
  private readonly previous: ChartObject[];

  constructor(
    private readonly cluster: Pick<View, 'get'>,
    private readonly namespace: string,
    previous: Manifests | undefined,
  ) {
    this.previous = previous ? allObjectsOf(previous) : [];
  }

  async hasSecretOf(manifests: Manifests): Promise<boolean> {
    const secrets = allObjectsOf(manifests).filter(({ object }) => isSecret(object));
    return (await Promise.all(secrets.map(({ object }) => this.live(object)))).some(Boolean);
  }

  /** Returns the object of the previous rendering. `all` are the new rendering's objects. */
  rendered({ object, source }: ChartObject, all: ChartObject[]): KubeObject | undefined {
    const key = this.keyOf(object);
    const same = this.previous.find((each) => this.keyOf(each.object) === key);
    if (same) return same.object;
    // If one object of a template and kind has gone and one has come, it has only another name.
    const alike = (objects: ChartObject[]): KubeObject[] =>
      objects
        .filter((each) => each.source === source && groupKind(each.object) === groupKind(object))
        .map((each) => each.object);
    const onlyIn = (these: KubeObject[], those: KubeObject[]): KubeObject[] =>
      these.filter((one) => !those.some((other) => this.keyOf(other) === this.keyOf(one)));
    const [before, now] = [alike(this.previous), alike(all)];
    const gone = onlyIn(before, now);
    return gone.length === 1 && onlyIn(now, before).length === 1 ? gone[0] : undefined;
  }

  async of(chartObject: ChartObject, all: ChartObject[]): Promise<KubeObject | undefined> {
    const rendered = this.rendered(chartObject, all);
    return (await this.live(chartObject.object)) ?? (rendered && ((await this.live(rendered)) ?? rendered));
  }

  private refOf(object: KubeObject): ObjectRef {
    return { ...refOf(object), namespace: object.metadata.namespace || this.namespace };
  }

  private keyOf(object: KubeObject): string {
    return keyOf(this.refOf(object));
  }

  private async live(object: KubeObject): Promise<KubeObject | undefined> {
    if (!object.metadata.name) return undefined;
    const key = this.keyOf(object);
    const read =
      this.reads.get(key) ??
      this.cluster.get(this.refOf(object)).catch((error: unknown) => {
        if (isForbidden(error) || error instanceof UnservedKindError) return undefined;
        throw error;
      });
    this.reads.set(key, read);
    return read;
  }
}
