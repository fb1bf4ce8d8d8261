// This module holds a value that several components show.
import { useLayoutEffect, useState } from 'preact/hooks';

/** A component that calls `use` is drawn again after each `set`. */
export interface Store<T> {
  set(value: T): void;
  use(): T;
}

export function createStore<T>(current: T): Store<T> {
  const listeners = new Set<(value: T) => void>();
  return {
    set(value) {
      current = value;
      for (const listener of listeners) listener(value);
    },
    use() {
      const [, setValue] = useState(current);
      useLayoutEffect(() => {
        listeners.add(setValue);
        return () => void listeners.delete(setValue);
      }, []);
      return current;
    },
  };
}
