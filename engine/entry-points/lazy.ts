// Lets an entry point offer a function without loading its module, so that a command loads only what it calls.

/** Returns a function that loads the module when it is called, and then calls the export of that name. */
export function lazy<
  Name extends string,
  Module extends Record<Name, (...args: never[]) => Promise<unknown>>,
>(load: () => Promise<Module>, name: Name): Module[Name] {
  return (async (...args: never[]) => (await load())[name](...args)) as Module[Name];
}
