// Loads the modules of Node that reading a package needs. The engine would load them later, on first use. By then
// `tuneForShortLife` has changed a V8 flag, so Node would compile them from source, which adds 7% to a render.
// These are exports only because the bundler drops an import that nothing uses.
export { createHash } from 'node:crypto';
export { readFile } from 'node:fs/promises';
export { createRequire } from 'node:module';
export { devNull } from 'node:os';
export { performance } from 'node:perf_hooks';
export { gunzipSync } from 'node:zlib';
