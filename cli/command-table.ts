import type { Command } from 'commander';

/** What a file in commands/ exports: it adds its arguments, options, examples and action. */
interface CommandModule {
  define(command: Command): void;
}

export interface CommandEntry {
  summary: string;
  load(): Promise<CommandModule>;
}

export const groups: Record<string, string> = {
  plan: 'Run plans, and look at their runs',
  package: 'Write, check and publish packages',
};

/** Every command, in the order of the help. A command's file is loaded only when it is named. */
export const commands: Record<string, CommandEntry> = {
  init: {
    summary: 'Install the CRDs and roles, and with --image the controller',
    load: () => import('./commands/init.ts'),
  },
  'package verify': {
    summary: 'Check a package, and report all that is wrong with it',
    load: () => import('./commands/package-verify.ts'),
  },
  'package render': {
    summary: 'Print the objects that a plan would apply, with no cluster',
    load: () => import('./commands/package-render.ts'),
  },
  'package import-kudo': {
    summary: 'Convert a KUDO package into a kplan one',
    load: () => import('./commands/package-import-kudo.ts'),
  },
  version: { summary: 'Print the version of kplan', load: () => import('./commands/version.ts') },
};
