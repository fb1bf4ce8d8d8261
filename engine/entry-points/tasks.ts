// This entry point lets the CLI ask about a task's kind, so that it never has to test the kind itself.
export { readsForLaterTasks } from '../tasks/definitions/queries.ts';
