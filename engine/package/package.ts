import type { OperatorFile, Parameter } from '../../schemas/generated/operator.ts';
import type { Rule } from '../../schemas/generated/params.ts';
import type { Templates } from '../template/templates.ts';

export type * from '../../schemas/generated/operator.ts';
export type { Rule };
export { parsePackage } from './parse.ts';

/** Text by path: what an OperatorVersion stores. Child packages are embedded; tests and READMEs are left out. */
export type PackageFiles = Record<string, string>;

export interface Package {
  files: PackageFiles;
  /** SHA-256 of the files, in hex. */
  digest: string;
  operator: OperatorFile;
  parameters: Parameter[];
  rules: Rule[];
  templates: Templates;
  /** By the `package` text of the Operator task. */
  children: ReadonlyMap<string, Package>;
  /** Whether anything reads `platform`, which costs requests to find out. */
  usesPlatform: boolean;
}
