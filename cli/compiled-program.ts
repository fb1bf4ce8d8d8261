// Compiling the bundle takes longer than most commands do, so the build stores what V8 made of it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';

export const PROGRAM_FILE = 'program.js';
/** V8 checks its own version, but not the patches that one release of Node makes to it. */
export const CACHE_FILE = `program-${process.version}-${process.platform}-${process.arch}.cache`;

function readCache(folder: string): Buffer | undefined {
  try {
    return readFileSync(join(folder, CACHE_FILE));
  } catch {
    return undefined;
  }
}

/** Without a cache that fits, it is compiled as usual. */
export function compileProgram(folder: string): Script {
  const filename = join(folder, PROGRAM_FILE);
  // The bundle is ASCII, which reads fastest as this.
  return new Script(readFileSync(filename, 'latin1'), { filename, cachedData: readCache(folder) });
}

export function startProgram(script: Script, folder: string, load: NodeJS.Require): void {
  const main = script.runInThisContext() as (load: NodeJS.Require, moduleUrl: string) => void;
  main(load, pathToFileURL(join(folder, PROGRAM_FILE)).href);
}
