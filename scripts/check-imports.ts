// Checks that each folder imports only from those above it. The linter finds cycles between files.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';

const LAYERS = [
  'package.json',
  'schemas/',
  'engine/util/',
  'engine/api/',
  'engine/template/',
  'engine/kube/',
  'engine/package/',
  'engine/sources/',
  'engine/health/',
  'engine/plan/',
  'engine/objects/',
  'engine/tasks/',
  'engine/run/',
  'engine/parameters/',
  'engine/instance/',
  'engine/executor/',
  'engine/records/',
  'engine/removal/',
  'engine/reconcile/',
  'engine/operations/',
  'engine/inspect/',
  'engine/fleet/',
  'engine/authoring/',
  'engine/setup/',
  'engine/controller/',
  'engine/client/',
  'engine/index.ts',
  'engine/entry-points/',
  'cli/',
];

/** Layers that must do without some of those above them. */
const BARRED: Record<string, string[]> = {
  // These only compute, so they must not reach the cluster.
  'engine/package/': ['engine/kube/'],
  'engine/health/': ['engine/kube/', 'engine/sources/'],
  'engine/plan/': ['engine/kube/', 'engine/sources/'],
  // The controller needs nothing that only commands need.
  'engine/controller/': [
    'engine/sources/',
    'engine/operations/',
    'engine/inspect/',
    'engine/fleet/',
    'engine/authoring/',
  ],
};

const IMPORT = /(?:\bfrom\s+|\bimport\s*\(?\s*)['"](\.\.?\/[^'"]+)['"]/g;

function layerOf(path: string): string | undefined {
  return LAYERS.find((layer) => path.startsWith(layer));
}

function mayImport(layer: string, target: string | undefined): boolean {
  if (target === undefined || BARRED[layer]?.includes(target)) return false;
  return LAYERS.indexOf(target) <= LAYERS.indexOf(layer);
}

function problemsIn(root: string, file: string): string[] {
  const layer = layerOf(file);
  if (!layer) return [`${file}: is in no layer; add its folder to scripts/check-imports.ts`];
  const text = readFileSync(join(root, file), 'utf8');
  return [...text.matchAll(IMPORT)].flatMap((match) => {
    const target = posix.join(posix.dirname(file), match[1] ?? '');
    if (mayImport(layer, layerOf(target))) return [];
    const line = text.slice(0, match.index).split('\n').length;
    return [`${file}:${line}: ${layer} may not import ${target}`];
  });
}

const root = process.argv[2] ?? '.';
const problems = ['schemas', 'engine', 'cli']
  .flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((file) =>
      posix.join(folder, ...file.split(sep)),
    ),
  )
  .filter((file) => file.endsWith('.ts'))
  .flatMap((file) => problemsIn(root, file));
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
