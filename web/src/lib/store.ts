import { useLayoutEffect, useState } from "preact/hooks";

/** A value that outlives components, and redraws those that use it. */
export class Store<T> {
  private readonly listeners = new Set<(value: T) => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    this.current = value;
    for (const listener of this.listeners) listener(value);
  }

  listen(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, remember] = useState(store.value);
  useLayoutEffect(() => {
    remember(store.value);
    return store.listen(remember);
  }, [store]);
  return store.value;
}
