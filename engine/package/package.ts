// This module declares a parsed package, and exports the types of its files.
import type { OperatorFile, Parameter } from '../../schemas/generated/operator.ts';
import type { Rule } from '../../schemas/generated/params.ts';
import type { Templates } from '../template/templates.ts';

export type * from '../../schemas/generated/operator.ts';
export type { Rule };

/** This is what an OperatorVersion stores: text by path. Child packages are embedded; tests and READMEs are left out. */
export type PackageFiles = Record<string, string>;

/** A package is the parsed and checked form of its files. */
export interface Package {
  files: PackageFiles;
  /** SHA-256 of the files, in hex. */
  digest: string;
  operator: OperatorFile;
  parameters: Parameter[];
  rules: Rule[];
  templates: Templates;
  /** The child packages, by the `package` field of the task that names them. */
  children: ReadonlyMap<string, Package>;
  /** Whether anything reads `platform`, which costs requests to find out. */
  usesPlatform: boolean;
}
