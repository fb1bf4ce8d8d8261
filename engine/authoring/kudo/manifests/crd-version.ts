// Converts CRDs from `apiextensions.k8s.io/v1beta1`, which Kubernetes has removed, to v1.
import { toYaml } from '../../../template/yaml/write.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../util/json.ts';
import type { Findings } from '../findings.ts';
import { readAsYaml } from '../parameters/convert-parameter.ts';

const OLD_VERSION = /^(apiVersion: *["']?apiextensions\.k8s\.io\/v1)beta1/m;
const APPROVAL = 'api-approved.kubernetes.io';
const KEEP_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';

function mapOf(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function present(fields: Record<string, Json | undefined>): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as JsonObject;
}

/** v1 prunes what a schema does not name, level by level, where v1beta1 kept it. */
function keepUnknownFields(schema: JsonObject, isRoot = false): JsonObject {
  const within = (inner: Json | undefined): Json | undefined =>
    isJsonObject(inner) ? keepUnknownFields(inner) : inner;
  const properties = Object.entries(mapOf(schema.properties)).map(([name, inner]) => [
    name,
    isRoot && name === 'metadata' ? inner : within(inner),
  ]);
  const isOpen = (isRoot || schema.type === 'object') && schema.additionalProperties === undefined;
  return present({
    ...schema,
    properties: schema.properties && Object.fromEntries(properties),
    items: within(schema.items),
    additionalProperties: within(schema.additionalProperties),
    [KEEP_UNKNOWN]: isOpen || schema[KEEP_UNKNOWN],
  });
}

function upgradeVersion(version: JsonObject, spec: JsonObject): JsonObject {
  const schema = { type: 'object', ...mapOf(mapOf(version.schema ?? spec.validation).openAPIV3Schema) };
  const columns = version.additionalPrinterColumns ?? spec.additionalPrinterColumns;
  return present({
    ...version,
    subresources: version.subresources ?? spec.subresources,
    additionalPrinterColumns:
      columns &&
      listOf(columns)
        .map(mapOf)
        .map(({ JSONPath, ...rest }) => present({ ...rest, jsonPath: JSONPath })),
    schema: {
      openAPIV3Schema: spec.preserveUnknownFields === false ? schema : keepUnknownFields(schema, true),
    },
  });
}

function upgradeSpec(spec: JsonObject): JsonObject {
  const { strategy, webhookClientConfig, conversionReviewVersions = ['v1beta1'] } = mapOf(spec.conversion);
  const webhook = webhookClientConfig && { clientConfig: webhookClientConfig, conversionReviewVersions };
  const versions = spec.versions ?? [present({ name: spec.version, served: true, storage: true })];
  return present({
    group: spec.group,
    names: spec.names,
    scope: spec.scope ?? 'Namespaced',
    conversion: spec.conversion && present({ strategy, webhook }),
    versions: listOf(versions).map((version) => upgradeVersion(mapOf(version), spec)),
  });
}

/** v1 refuses a group under k8s.io unless the CRD says whether the Kubernetes project approved it. */
function declareUnapproved(metadata: string): string {
  const margin = /^( +)name:.*\.(?:k8s|kubernetes)\.io["']? *$/m.exec(metadata)?.[1];
  if (!margin || metadata.includes(APPROVAL)) return metadata;
  const entry = `${APPROVAL}: unapproved, made for v1beta1\n`;
  const annotations = /^ +annotations: *\n(?=( +))/m;
  return annotations.test(metadata)
    ? metadata.replace(annotations, `$&$1${entry}`)
    : metadata.replace('\n', `\n${margin}annotations:\n${margin}  ${entry}`);
}

/** Returns undefined if the spec contains template tags. */
function upgradeDocument(document: string): string | undefined {
  const sections = document.replace(OLD_VERSION, '$1').split(/^(?=\w)/m);
  const upgraded = sections.map((section) => {
    if (section.startsWith('metadata:')) return declareUnapproved(section);
    if (!/^(spec|status):/.test(section)) return section;
    const lines = section.split('\n');
    const end = lines.findLastIndex((line) => !/^\s*(\{\{.*\}\})?$/.test(line)) + 1;
    const [own, closingTags] = [lines.slice(0, end).join('\n'), lines.slice(end).join('\n')];
    const { spec } = mapOf(own.includes('{{') ? undefined : readAsYaml(own));
    if (section.startsWith('status')) return own.includes('{{') ? section : closingTags;
    return isJsonObject(spec) ? toYaml({ spec: upgradeSpec(spec) }) + closingTags : undefined;
  });
  return upgraded.includes(undefined) ? undefined : upgraded.join('');
}

/** Moves the v1beta1 CRDs in a converted template to v1. `source` is the Go template, for the lines. */
export function upgradeCrds(
  converted: string,
  source: { file: string; text: string },
  findings: Findings,
): string {
  const lines = source.text.split('\n').flatMap((line, at) => (OLD_VERSION.test(line) ? [at + 1] : []));
  const documents = converted.split(/^(?=---)/m).map((document) => {
    if (!OLD_VERSION.test(document)) return document;
    const place = { file: source.file, line: lines.shift() ?? 1 };
    const upgraded = upgradeDocument(document);
    if (upgraded === undefined)
      findings.add('error', place, 'a v1beta1 CRD with actions in its spec must be moved to v1 by hand');
    else
      findings.add(
        'conversion',
        place,
        'a v1beta1 CRD becomes v1, with a schema for each version that keeps unknown fields',
      );
    return upgraded ?? document;
  });
  return documents.join('');
}
