import { steward } from "./calls";
import { request } from "./http";
import type { Counts, Target } from "./types";

export interface ImportChange {
  line: number;
  outcome: "added" | "changed" | "removed";
  target: Target;
  tag: string;
  "old-values"?: string[];
  "new-values"?: string[];
}

export interface ImportReport extends Counts {
  "ignored-columns": string[];
  changes: ImportChange[];
}

/** How to read a sheet that has a column for each tag. */
export interface WideForm {
  namespace: string;
  "namespace-column": string;
  "table-column": string;
  "column-column": string;
  null: string;
  /** From a tag's name to its header. */
  tags: Record<string, string>;
}

function wideQuery({ tags, null: nothing, ...texts }: WideForm) {
  const filled = (record: Record<string, string>) => Object.fromEntries(Object.entries(record).filter(([, v]) => v));
  return {
    ...filled(texts),
    tags: JSON.stringify(filled(tags)),
    null: nothing ? JSON.stringify([nothing]) : undefined,
  };
}

export function importFile(catalog: string, body: Blob, wide: WideForm | undefined, dryRun: boolean) {
  const query = { "dry-run": String(dryRun), ...(wide && wideQuery(wide)) };
  return request<ImportReport>("POST", steward(catalog, "import"), { query, body });
}
