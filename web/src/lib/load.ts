import { useEffect, useRef, useState } from "preact/hooks";
import type { Page } from "../api/types";
import { Store, useStore } from "./store";

const writes = new Store(0);

/** Makes everything on the screen load again, as after a write. */
export function refresh(): void {
  writes.set(writes.value + 1);
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export interface Loaded<T> {
  data?: T;
  error?: Error;
  retry: () => void;
}

/** Loads whenever `inputs` change, and after a refresh(), during which the old data stays on show. */
export function useLoad<T>(inputs: unknown[], load: (signal: AbortSignal) => Promise<T>): Loaded<T> {
  const key = JSON.stringify(inputs);
  const written = useStore(writes);
  const [state, setState] = useState<{ key?: string; data?: T; error?: Error }>({});
  useEffect(() => {
    const abort = new AbortController();
    load(abort.signal).then(
      (data) => abort.signal.aborted || setState({ key, data }),
      (thrown) => abort.signal.aborted || setState({ key, error: asError(thrown) }),
    );
    return () => abort.abort();
  }, [key, written]);
  const retry = () => {
    setState({});
    // Whatever made this fail may have made its neighbours fail too.
    refresh();
  };
  return state.key === key ? { ...state, retry } : { retry };
}

export type Pager<T> = (token: string | undefined, signal: AbortSignal) => Promise<Page<T>>;

/** A page may be empty and still have a token, so this reads on until it has a row or there are no more. */
export async function filledPage<T>(pager: Pager<T>, token: string | undefined, signal: AbortSignal): Promise<Page<T>> {
  let page = await pager(token, signal);
  while (page.rows.length === 0 && page.next) page = await pager(page.next, signal);
  return page;
}

export interface Paged<T> extends Loaded<T[]> {
  /** Absent once every row is here. */
  more?: () => void;
}

/** As useLoad, for a listing that grows a page at a time. */
export function usePaged<T>(inputs: unknown[], pager: Pager<T>): Paged<T> {
  const first = useLoad(inputs, async (signal) => ({ page: await filledPage(pager, undefined, signal), signal }));
  const [grown, setGrown] = useState<{ from?: unknown; page?: Page<T>; error?: Error }>({});
  const asked = useRef<Page<T>>();
  const from = first.data;
  if (!from) return { error: first.error, retry: first.retry };

  const { page = from.page, error } = grown.from === from ? grown : {};
  const more = () => {
    if (asked.current === page) return;
    asked.current = page;
    filledPage(pager, page.next, from.signal).then(
      ({ rows, next }) => setGrown({ from, page: { rows: page.rows.concat(rows), next } }),
      (thrown) => {
        asked.current = undefined;
        if (!from.signal.aborted) setGrown({ from, page, error: asError(thrown) });
      },
    );
  };
  return { data: page.rows, error, retry: more, more: page.next && !error ? more : undefined };
}

/** Runs what a button starts, one at a time, and keeps its error. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const running = useRef(false);
  const run = async (action: () => Promise<void>) => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await action();
      setState({ busy: false });
    } catch (thrown) {
      setState({ busy: false, error: asError(thrown) });
    } finally {
      running.current = false;
    }
  };
  return { ...state, run };
}
