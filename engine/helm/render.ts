// Renders a chart with the real `helm` program, with a cluster or without one.
import type { Cluster } from '../kube/cluster.ts';
import { InputError } from '../util/errors.ts';
import { canonicalJson, type JsonObject } from '../util/json.ts';
import { Redactor } from '../util/redact.ts';
import { type AddedKind, kindsDefinedBy, kindsMissedIn } from './added-kinds.ts';
import { packChart, REPORT_TEMPLATE, textOf } from './archive.ts';
import { DocumentParser, splitDocuments } from './documents.ts';
import { refuseLeaks } from './leaks.ts';
import type { HelmLimits } from './limits.ts';
import { isCrdFile, sortDocuments } from './output.ts';
import { type HelmCall, HelmError, runHelm } from './process.ts';
import { checkedHelm, findHelm, isSupported } from './program.ts';
import { openReadEndpoint } from './read-endpoint.ts';
import type { Rendering, RenderRequest } from './rendering.ts';
import { maskError } from './secret-texts.ts';

/** Where a chart is rendered. With no cluster, `lookup` finds nothing and `.Capabilities` are Helm's defaults. */
export interface RenderOptions extends Pick<HelmCall, 'whileRendering'> {
  /** `lookup` reads as this client's identity, and the client's signals stop Helm. */
  cluster?: Cluster;
  /** The version that the chart sees if there is no cluster. */
  kubernetesVersion?: string;
  /** Where KPLAN_HELM and PATH are read. Default: this process's environment. */
  env?: NodeJS.ProcessEnv;
  limits?: Partial<HelmLimits>;
}

const ASKS_THE_CLUSTER = /\blookup\b|\bCapabilities\b(?!\.(KubeVersion|HelmVersion))/;
const LONGEST_ERROR = 4000;

/** Values and other files count too, because `tpl` runs any text as a template. */
function asksTheCluster({ chart, values }: RenderRequest): boolean {
  const texts = [...Object.values(chart.files), JSON.stringify(values).replaceAll(/\\[nt]/g, ' ')];
  return texts.map(textOf).some((text) => text.includes('{{') && ASKS_THE_CLUSTER.test(text));
}

/** Renders one chart, as often as is needed. Its errors are masked. */
export class ChartRenderer {
  /** If false, the rendering does not depend on who renders, nor on what the cluster holds. */
  readonly asksTheCluster: boolean;
  private readonly parser: DocumentParser;
  private readonly secretsRead = new Set<string>();
  private archive?: Promise<Buffer>;

  constructor(
    private readonly request: RenderRequest,
    private readonly options: RenderOptions,
  ) {
    this.asksTheCluster = asksTheCluster(request);
    this.parser = new DocumentParser(options.cluster?.signals, options.env);
  }

  /** Renders the chart, and refuses a secret parameter outside a Secret. */
  render(): Promise<Rendering> {
    return this.masking(async () => {
      const rendering = await this.run(this.request.values);
      await refuseLeaks(this.request, rendering, (values) => this.run(values));
      return rendering;
    });
  }

  /** Renders the chart once more, to compare with. */
  renderAgain(): Promise<Rendering> {
    return this.masking(() => this.run(this.request.values));
  }

  private async masking(render: () => Promise<Rendering>): Promise<Rendering> {
    findHelm(this.options.env);
    try {
      return await render();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // A Helm that is too old fails in many ways, and its version is the thing to say.
      await checkedHelm(this.options.env);
      const { name, version } = this.request.chart.metadata;
      const words = maskError(error.message, this.request, this.secretsRead).slice(0, LONGEST_ERROR);
      // oxlint-disable-next-line preserve-caught-error -- the cause is not masked
      throw new InputError(`chart ${name} ${version} cannot be rendered: ${words}`);
    }
  }

  private async run(values: JsonObject): Promise<Rendering> {
    const { cluster, kubernetesVersion } = this.options;
    if (cluster && this.asksTheCluster) return this.runOn(cluster, values);
    // This is the fastest way: it needs neither discovery nor a run of Helm for its version.
    const version = cluster ? await cluster.version() : kubernetesVersion;
    return this.template({ values, flags: version ? [`--kube-version=${version}`] : [] });
  }

  private async runOn(cluster: Cluster, values: JsonObject): Promise<Rendering> {
    const [{ major }, defined] = await Promise.all([checkedHelm(this.options.env), this.kindsInCrdFiles()]);
    // Without --validate, Helm 3 reports every API that it has ever known. Without --is-upgrade, Helm refuses
    // objects that exist; kplan's own template sets .Release.IsUpgrade.
    const flags = ['--dry-run=server', '--is-upgrade', '--disable-openapi-validation'];
    if (major === 3) flags.push('--validate');
    const endpoint = await openReadEndpoint(cluster, this.secretsRead);
    const attempt = async (kinds: AddedKind[]): Promise<Rendering> => {
      endpoint.addedKinds = kinds;
      const rendering = await this.template({ values, flags, server: endpoint.url });
      if (endpoint.outage) throw endpoint.outage as Error;
      return rendering;
    };
    const withMissedKinds = (kinds: AddedKind[]): Promise<Rendering> =>
      attempt(kinds).catch((error: unknown) => {
        const missed = error instanceof HelmError ? kindsMissedIn(error.message) : [];
        if (missed.length === 0) throw error;
        return attempt([...kinds, ...missed]);
      });
    try {
      // Helm installs crds/ before it renders, so their kinds are among the capabilities. Only a rendering tells
      // which subcharts are enabled.
      const rendering = await withMissedKinds(defined);
      const enabled = kindsDefinedBy(rendering.crds);
      const names = new Set(enabled.map((kind) => canonicalJson(kind)));
      const isRight = defined.every((kind) => names.has(canonicalJson(kind)));
      return isRight ? rendering : await withMissedKinds(enabled);
    } catch (error) {
      throw (endpoint.outage ?? error) as Error;
    } finally {
      endpoint.close();
    }
  }

  private async kindsInCrdFiles(): Promise<AddedKind[]> {
    const documents = Object.entries(this.request.chart.files)
      .map(([path, file]) => ({ source: `chart/${path}`, file }))
      .filter(({ source }) => isCrdFile(source))
      .flatMap(({ source, file }) => splitDocuments(`${textOf(file)}\n`, source));
    return kindsDefinedBy((await sortDocuments(documents, this.parser)).crds);
  }

  private async template(call: Pick<HelmCall, 'values' | 'flags' | 'server'>): Promise<Rendering> {
    const { releaseName, namespace, revision, isUpgrade } = this.request;
    const { cluster, env, limits, whileRendering } = this.options;
    this.archive ??= packChart(this.request);
    const output = await runHelm({
      ...call,
      path: findHelm(env),
      archive: await this.archive,
      releaseName,
      flags: [...call.flags, `--namespace=${namespace}`, '--include-crds'],
      signals: cluster?.signals ?? [],
      limits,
      whileRendering,
    });
    const { crds, objects, hooks } = await sortDocuments(splitDocuments(output), this.parser);
    const report = hooks.find(({ source }) => source.endsWith(`/${REPORT_TEMPLATE}`));
    const { version = '', notes: encoded = '' } = report?.object.data ?? {};
    const notes = Buffer.from(encoded, 'base64').toString().trim();
    const isPrinted = (data: string): boolean => new Redactor([data]).partsOf(notes).length > 0;
    if (!isSupported(version)) throw new HelmError('helm did not print what kplan asked for');
    return {
      revision,
      isUpgrade,
      crds,
      objects,
      hooks: hooks.filter((hook) => hook !== report),
      notes,
      lookedUp: notes ? [...this.secretsRead].filter(isPrinted) : [],
    };
  }
}

export function renderChart(request: RenderRequest, options: RenderOptions = {}): Promise<Rendering> {
  return new ChartRenderer(request, options).render();
}
