// Loads the CLI's bundle with the V8 code cache that the build wrote. Compiling the bundle would take longer
// than most commands do.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';

export const PROGRAM_FILE = 'program.js';
/** The name includes Node's version, because V8 checks only its own version and not Node's patches to it. */
export const CACHE_FILE = `program-${process.version}-${process.platform}-${process.arch}.cache`;

function readCache(folder: string): Buffer | undefined {
  try {
    return readFileSync(join(folder, CACHE_FILE));
  } catch {
    return undefined;
  }
}

/** If the cache is missing or does not match, V8 compiles the bundle as usual. */
export function compileProgram(folder: string): Script {
  const filename = join(folder, PROGRAM_FILE);
  // The bundle is ASCII, which is read fastest as latin1.
  return new Script(readFileSync(filename, 'latin1'), { filename, cachedData: readCache(folder) });
}

export function startProgram(script: Script, folder: string, load: NodeJS.Require): void {
  const main = script.runInThisContext() as (load: NodeJS.Require, moduleUrl: string) => void;
  main(load, pathToFileURL(join(folder, PROGRAM_FILE)).href);
}
