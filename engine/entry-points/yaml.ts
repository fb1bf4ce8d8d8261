// Writes YAML as kubectl reads it. It is an entry point of its own, because most commands print none.
export { toYaml } from '../template/yaml/write.ts';
