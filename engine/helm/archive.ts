// Packs a chart for Helm, with the two templates that kplan adds and with schemas that read nothing else.
import { gzipSync } from 'node:zlib';
import { packTar } from 'modern-tar/fs';
import { InputError, messageOf } from '../util/errors.ts';
import type { ChartFiles, RenderRequest } from './rendering.ts';
import { selfContained } from './schema-refs.ts';

type Files = ChartFiles['files'];

/** The template that prints what `helm template` does not: the notes, and Helm's version. */
export const REPORT_TEMPLATE = 'templates/!kplan-report.yaml';

const SCHEMA = /^(charts\/[^/]+\/)*values\.schema\.json$/;
const PACKED_SUBCHART = /^(charts\/[^/]+\/)*charts\/[^/_.][^/]*\.tgz(\/|$)/;
const ODD_PATH = /\\|\0|(^|\/)\.{0,2}(\/|$)/;

export function textOf(file: string | Uint8Array): string {
  return typeof file === 'string' ? file : Buffer.from(file).toString();
}

/**
 * `helm template` always says revision 1. But all templates share one `.Release` map, and Helm runs the one with
 * the deepest path first, so that one can correct it.
 */
function releaseTemplate(files: Files, { revision, isUpgrade }: RenderRequest): Files {
  const depth = Object.keys(files).reduce((most, path) => Math.max(most, path.split('/').length), 0);
  const fields = { Revision: revision, IsUpgrade: isUpgrade, IsInstall: !isUpgrade };
  const actions = Object.entries(fields).map(
    ([name, value]) => `{{ $_ := set .Release "${name}" ${value} }}`,
  );
  return { [`templates/${'k/'.repeat(depth)}kplan-release.yaml`]: actions.join('') };
}

/** It is a hook, because Helm checks no hook against the cluster. Its name makes it run last, as the notes do. */
function reportTemplate(files: Files): Files {
  const notes = files['templates/NOTES.txt'] ? 'include (print .Template.BasePath "/NOTES.txt") .' : '""';
  const lines = [
    'apiVersion: v1',
    'kind: ConfigMap',
    'metadata: {name: kplan-report, annotations: {helm.sh/hook: test}}',
    'data:',
    '  version: "{{ .Capabilities.HelmVersion.Version }}"',
    `  notes: "{{ ${notes} | replace "<no value>" "" | b64enc }}"`,
  ];
  return { [REPORT_TEMPLATE]: lines.join('\n') };
}

function checked(path: string, file: string | Uint8Array): string | Uint8Array {
  // Helm would find a schema in these that kplan has not seen.
  if (ODD_PATH.test(path) || PACKED_SUBCHART.test(path))
    throw new InputError(`it is not embedded as kplan does it: see its file ${JSON.stringify(path)}`);
  if (!SCHEMA.test(path) || file.length === 0) return file;
  try {
    return selfContained(textOf(file));
  } catch (error) {
    throw new InputError(`${path} is not valid JSON: ${messageOf(error)}`);
  }
}

export async function packFiles(files: Files): Promise<Buffer> {
  const entries = Object.entries(files).map(([path, file]) => ({
    type: 'content' as const,
    target: `chart/${path}`,
    content: checked(path, file),
    mode: 0o644,
  }));
  const chunks = (await packTar(entries, { concurrency: 8 }).toArray()) as Buffer[];
  return gzipSync(Buffer.concat(chunks), { level: 0 });
}

export function packChart(request: RenderRequest): Promise<Buffer> {
  const { files } = request.chart;
  return packFiles({ ...files, ...releaseTemplate(files, request), ...reportTemplate(files) });
}
