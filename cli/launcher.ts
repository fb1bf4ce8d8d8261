#!/usr/bin/env node
// Becomes kplan.cjs, the bin. It starts the bundle of main.ts that lies beside it.
import { compileProgram, startProgram } from './compiled-program.ts';

startProgram(compileProgram(__dirname), __dirname, require);
