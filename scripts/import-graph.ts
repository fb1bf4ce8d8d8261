// Reads which source file imports which, and searches that graph.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';

/** Each file's imports of other files, by path from the root. */
export type Graph = Map<string, { target: string; line: number }[]>;

const IMPORT = /(?:\bfrom\s+|\bimport\s*\(?\s*)['"](\.\.?\/[^'"]+)['"]/g;

export function readGraph(root: string, folders: string[]): Graph {
  const files = folders
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((file) =>
        posix.join(folder, ...file.split(sep)),
      ),
    )
    .filter((file) => /\.tsx?$/.test(file));
  return new Map(
    files.sort().map((file) => {
      const text = readFileSync(join(root, file), 'utf8');
      const imports = [...text.matchAll(IMPORT)].map((match) => ({
        target: posix.join(posix.dirname(file), match[1] ?? ''),
        line: text.slice(0, match.index).split('\n').length,
      }));
      return [file, imports];
    }),
  );
}

function targetsOf(graph: Graph, file: string): Set<string> {
  return new Set(graph.get(file)?.map(({ target }) => target));
}

/** Returns one cycle for each import that closes one. A cycle begins and ends with the same file. */
export function cyclesIn(graph: Graph): string[][] {
  const cycles: string[][] = [];
  const visited = new Set<string>();
  const visit = (file: string, route: string[]): void => {
    if (route.includes(file)) cycles.push([...route.slice(route.indexOf(file)), file]);
    if (visited.has(file)) return;
    visited.add(file);
    for (const target of targetsOf(graph, file)) visit(target, [...route, file]);
  };
  for (const file of graph.keys()) visit(file, []);
  return cycles;
}

/** Returns the shortest route from any of `starts` to each goal that can be reached without passing another goal. */
export function routesInto(graph: Graph, starts: string[], isGoal: (file: string) => boolean): string[][] {
  const routes = new Map(starts.map((file) => [file, [file]]));
  // A Map's iterator also visits what is added on the way, so this is a breadth-first search.
  for (const [file, route] of routes) {
    if (isGoal(file)) continue;
    for (const target of targetsOf(graph, file))
      if (!routes.has(target)) routes.set(target, [...route, target]);
  }
  return [...routes].filter(([file]) => isGoal(file)).map(([, route]) => route);
}
