#!/usr/bin/env node
// Becomes kplan.cjs, the executable. It starts the bundle of main.ts from the same folder, using the V8 code
// cache.
import { compileProgram, startProgram } from './compiled-program.ts';

startProgram(compileProgram(__dirname), __dirname, require);
