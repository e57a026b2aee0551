import * as api from "../api/calls";
import type { Catalog, Target } from "../api/types";
import { useLoad } from "../lib/load";

export interface PageProps {
  catalog: string;
  catalogs: Catalog[];
  params: URLSearchParams;
}

/** The definitions that the user may read. */
export function useTags(catalog: string) {
  return useLoad([catalog], (signal) => api.tags(catalog, signal));
}

/** Whether the user holds a privilege there, so as to offer only what can work. The server still decides. */
export function useMay(catalog: string, on: Target | { tag: string }): (privilege: string) => boolean {
  const held = useLoad([catalog, on], (signal) => api.privileges(catalog, on, signal)).data;
  return (privilege) => held?.includes(privilege) ?? false;
}
