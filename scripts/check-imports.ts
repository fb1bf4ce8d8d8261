// Checks the imports of the source: each folder imports only from those above it, the CLI uses only the engine's
// entry points, and no files form a cycle. Imports of types and lazy imports count too; the linter ignores the former.
import { cyclesIn, type Graph, readGraph, routesInto } from './import-graph.ts';

const LAYERS = [
  'package.json',
  'schemas/',
  'engine/util/',
  'engine/api/',
  'engine/template/',
  'engine/tasks/definitions/',
  'engine/kube/',
  'engine/package/',
  'engine/helm/',
  'engine/sources/',
  'engine/health/',
  'engine/plan/',
  'engine/objects/',
  'engine/renderings/',
  'engine/takeover/',
  'engine/tasks/',
  'engine/run/',
  'engine/parameters/',
  'engine/instance/',
  'engine/executor/',
  'engine/records/',
  'engine/triggers/',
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
  'ui/api/',
  'ui/web/',
  'ui/server/',
  'cli/',
];

/** Layers that must not reach some of those above them, not even through other files. */
const BARRED: Record<string, string[]> = {
  // These only compute, so they must not reach the cluster.
  'engine/package/': ['engine/kube/'],
  'engine/health/': ['engine/kube/', 'engine/sources/'],
  'engine/plan/': ['engine/kube/', 'engine/sources/'],
  'engine/instance/': ['engine/kube/', 'engine/sources/'],
  // The controller needs nothing that only commands need.
  'engine/controller/': [
    'engine/sources/',
    'engine/operations/',
    'engine/inspect/',
    'engine/fleet/',
    'engine/authoring/',
    'engine/setup/',
  ],
};

/** All that the CLI and the web view's server may import of the engine. */
const OPEN_TO_CLI = [
  'package.json',
  'engine/index.ts',
  'engine/entry-points/',
  'engine/api/',
  'engine/util/',
];

/** These layers import only from themselves and from what is listed. The first two run in a browser. */
const ONLY: Record<string, string[]> = {
  'ui/api/': ['engine/api/', 'engine/util/'],
  'ui/web/': ['engine/api/', 'engine/util/', 'ui/api/'],
  'ui/server/': [...OPEN_TO_CLI, 'ui/api/'],
  'cli/': [...OPEN_TO_CLI, 'ui/server/'],
};

function layerOf(path: string): string | undefined {
  // A task kind's pure definition lies beside its run.ts, but belongs to a lower layer.
  if (/^engine\/tasks\/[^/]+\/definition\.ts$/.test(path)) return 'engine/tasks/definitions/';
  return LAYERS.find((layer) => path.startsWith(layer));
}

function mayImport(layer: string, target: string | undefined): boolean {
  if (target === undefined || BARRED[layer]?.includes(target)) return false;
  if (ONLY[layer]) return target === layer || ONLY[layer].includes(target);
  return LAYERS.indexOf(target) <= LAYERS.indexOf(layer);
}

function forbiddenImports(graph: Graph): string[] {
  return [...graph].flatMap(([file, imports]) => {
    const layer = layerOf(file);
    if (!layer) return [`${file}: is in no layer; add its folder to scripts/check-imports.ts`];
    return imports
      .filter(({ target }) => !mayImport(layer, layerOf(target)))
      .map(({ target, line }) => `${file}:${line}: ${layer} may not import ${target}`);
  });
}

/** A route of two files is a direct import, which `forbiddenImports` reports. */
function forbiddenRoutes(graph: Graph): string[] {
  return Object.entries(BARRED).flatMap(([layer, barred]) => {
    const files = [...graph.keys()].filter((file) => layerOf(file) === layer);
    return routesInto(graph, files, (file) => barred.includes(layerOf(file) ?? ''))
      .filter((route) => route.length > 2)
      .map((route) => `${layer} may not reach ${route.at(-1)}: ${route.join(' -> ')}`);
  });
}

const graph = readGraph(process.argv[2] ?? '.', ['schemas', 'engine', 'ui', 'cli']);
const problems = [
  ...forbiddenImports(graph),
  ...forbiddenRoutes(graph),
  ...cyclesIn(graph).map((cycle) => `files form a cycle: ${cycle.join(' -> ')}`),
];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
