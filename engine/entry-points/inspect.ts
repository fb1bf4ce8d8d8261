// The reports that only read: doctor, diagnostics, and names for the shell's completion. Each is loaded when it is called.
import { lazy } from './lazy.ts';

export type { Finding } from '../inspect/doctor/finding.ts';

export const runDoctor = lazy(() => import('../inspect/reports.ts'), 'runDoctor');
export const collectDiagnostics = lazy(() => import('../inspect/reports.ts'), 'collectDiagnostics');
export const declarationsOf = lazy(() => import('../inspect/names.ts'), 'declarationsOf');
export const namespaceNames = lazy(() => import('../inspect/names.ts'), 'namespaceNames');
export const shippedNames = lazy(() => import('../inspect/names.ts'), 'shippedNames');
