// The tools for package authors. Each is loaded when it is called.
import { join } from 'node:path';
import { lazy } from './lazy.ts';

export type { ImportFinding, Severity } from '../authoring/kudo/findings.ts';
export type { Table } from '../authoring/listing/cells.ts';
export type { Listing } from '../authoring/listing/list-package.ts';
export type { Subject } from '../authoring/listing/tables.ts';
export type { TestResult } from '../authoring/test/run-test.ts';
export type { SuiteTest } from '../authoring/test/suite.ts';
export type { Finding } from '../package/findings.ts';

export const writeNewPackage = lazy(() => import('../authoring/scaffold/scaffold.ts'), 'writeNewPackage');
export const verifyPackage = lazy(() => import('../authoring/verify-package.ts'), 'verifyPackage');
export const renderPackage = lazy(() => import('../authoring/render-package.ts'), 'renderPackage');
export const listPackage = lazy(() => import('../authoring/listing/list-package.ts'), 'listPackage');
export const loadSuite = lazy(() => import('../authoring/test/suite.ts'), 'loadSuite');
export const checkHealth = lazy(() => import('../authoring/health/check-files.ts'), 'checkHealth');
export const createArchive = lazy(() => import('../authoring/publish.ts'), 'createArchive');
export const pushPackage = lazy(() => import('../authoring/publish.ts'), 'pushPackage');
export const importHelm = lazy(() => import('../authoring/import-helm.ts'), 'importHelm');
export const importKudo = lazy(() => import('../authoring/kudo/import-kudo.ts'), 'importKudo');

/** Returns the folder that it wrote. */
export async function refreshSchemas(folder: string): Promise<string> {
  await (await import('../authoring/scaffold/scaffold.ts')).refreshSchemas(folder);
  return join(folder, (await import('../authoring/scaffold/starter-files.ts')).SCHEMA_FOLDER);
}
