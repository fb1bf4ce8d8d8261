// Lists every command, and loads a command's file only when it is used.
import type { Command } from 'commander';

/** What a file in commands/ exports: it adds its arguments, options, examples and action. */
interface CommandModule {
  define(command: Command): void;
}

interface CommandEntry {
  summary: string;
  load(): Promise<CommandModule>;
}

export const groups: Record<string, string> = {
  plan: 'Run plans, and look at their runs',
  schedule: 'Run plans at set times',
  package: 'Write, check and publish packages',
};

/** Every command, in the order of the help. A command's file is loaded only when it is named. */
export const commands: Record<string, CommandEntry> = {
  init: {
    summary: 'Install the CRDs and roles, and with --image the controller',
    load: () => import('./commands/cluster/init.ts'),
  },
  uninit: {
    summary: 'Remove kplan from the cluster; the applications keep running',
    load: () => import('./commands/cluster/uninit.ts'),
  },
  install: {
    summary: 'Install a package or a Helm chart as a new Instance, and run its deploy plan',
    load: () => import('./commands/instance/install.ts'),
  },
  update: {
    summary: "Change an Instance's parameters, and run the plans that the change triggers",
    load: () => import('./commands/instance/update.ts'),
  },
  upgrade: {
    summary: 'Move an Instance to another version of its package',
    load: () => import('./commands/instance/upgrade.ts'),
  },
  rollback: {
    summary: 'Go back to the version and parameters last rolled out',
    load: () => import('./commands/instance/rollback.ts'),
  },
  diff: {
    summary: 'Show what an update or upgrade would do, or what has drifted',
    load: () => import('./commands/instance/diff.ts'),
  },
  uninstall: {
    summary: 'Remove an Instance; its data stays unless it is purged',
    load: () => import('./commands/instance/uninstall.ts'),
  },
  get: {
    summary: "List Instances, OperatorVersions or runs, or show a chart's values",
    load: () => import('./commands/instance/get.ts'),
  },
  ui: {
    summary: 'See Instances and runs in a browser, and act on them',
    load: () => import('./commands/cluster/ui.ts'),
  },
  health: {
    summary: 'Check the health of objects in files, with no cluster',
    load: () => import('./commands/package/health.ts'),
  },
  'plan trigger': { summary: 'Run a plan', load: () => import('./commands/plan/trigger.ts') },
  'plan status': { summary: 'Show the state of a run', load: () => import('./commands/plan/status.ts') },
  'plan history': {
    summary: "List an Instance's runs, newest first",
    load: () => import('./commands/plan/history.ts'),
  },
  'plan logs': {
    summary: "Print what a run's Jobs and commands printed",
    load: () => import('./commands/plan/logs.ts'),
  },
  'plan cancel': {
    summary: 'Stop a run; its finally steps still run',
    load: () => import('./commands/plan/cancel.ts'),
  },
  'plan resume': {
    summary: 'Continue an unfinished run, or run a failed plan again',
    load: () => import('./commands/plan/resume.ts'),
  },
  'plan approve': {
    summary: 'Approve a run that is waiting for approval',
    load: () => import('./commands/plan/approve.ts'),
  },
  'schedule list': {
    summary: 'List schedules, with their next run and last results',
    load: () => import('./commands/schedule/list.ts'),
  },
  'schedule set': { summary: 'Add or change a schedule', load: () => import('./commands/schedule/set.ts') },
  'schedule remove': { summary: 'Remove a schedule', load: () => import('./commands/schedule/remove.ts') },
  'package new': {
    summary: 'Write a small working package to start from',
    load: () => import('./commands/package/new.ts'),
  },
  'package verify': {
    summary: 'Check a package, and report all that is wrong with it',
    load: () => import('./commands/package/verify.ts'),
  },
  'package render': {
    summary: 'Print the objects and the tasks of a plan, with no cluster',
    load: () => import('./commands/package/render.ts'),
  },
  'package list': {
    summary: "List a package's parameters, plans, triggers and more, or draw a plan",
    load: () => import('./commands/package/list.ts'),
  },
  'package test': {
    summary: "Run a package's tests, each in a temporary namespace",
    load: () => import('./commands/package/test.ts'),
  },
  'package create': {
    summary: 'Pack a package and its children into a reproducible .tgz',
    load: () => import('./commands/package/create.ts'),
  },
  'package push': {
    summary: 'Publish a package to an OCI registry',
    load: () => import('./commands/package/push.ts'),
  },
  'package import-helm': {
    summary: 'Write a package around a Helm chart, to which plans can be added',
    load: () => import('./commands/package/import-helm.ts'),
  },
  'package import-kudo': {
    summary: 'Convert a KUDO package into a kplan one',
    load: () => import('./commands/package/import-kudo.ts'),
  },
  controller: {
    summary: 'Run the controller, which executes plans inside the cluster',
    load: () => import('./commands/cluster/controller.ts'),
  },
  doctor: {
    summary: 'Check the connection, the CRDs, the controller and permissions',
    load: () => import('./commands/cluster/doctor.ts'),
  },
  diagnostics: {
    summary: 'Write a redacted bundle for a bug report',
    load: () => import('./commands/instance/diagnostics.ts'),
  },
  completion: {
    summary: 'Print the completion script for bash, zsh or fish',
    load: () => import('./commands/completion.ts'),
  },
  version: { summary: 'Print the version of kplan', load: () => import('./commands/version.ts') },
};
