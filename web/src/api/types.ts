export type TargetType = "catalog" | "namespace" | "table-like" | "column" | "view" | "stage" | "connection";
export type Kind = "namespace" | "table" | "generic-table" | "view" | "stage" | "connection";

export interface Page<T> {
  rows: T[];
  next?: string;
}

export interface Target {
  type: TargetType;
  path?: string[];
  column?: string[];
}

export interface Definition {
  name: string;
  comment?: string;
  "allowed-values": string[];
  "any-value"?: boolean;
  "target-types": TargetType[];
  inherit?: boolean;
}

export interface Tag extends Definition {
  version: string;
}

export interface ObjectTag {
  tag: { name: string };
  values: string[];
  "apply-method": "MANUAL" | "INHERITED";
  "assigned-at": Target;
  allowed?: boolean;
}

export interface Tagged {
  target: Target;
  "object-tags": ObjectTag[];
}

export interface Column {
  name: string;
  type: string;
  "object-tags": ObjectTag[];
}

export interface Catalog {
  name: string;
  mirror: boolean;
}

export interface Child {
  name: string;
  kind: Kind;
  "object-tags"?: ObjectTag[];
}

export interface Usage {
  total: number;
  values: { value: string; count: number; allowed: boolean }[];
}

export interface Tally {
  total: number;
  none: number;
  "not-allowed": number;
  values: Record<string, number>;
}

export interface Tallies {
  tables: Tally;
  columns: Tally;
}

export interface Coverage {
  namespaces: (Tallies & { namespace: string[] })[];
  here: Tallies;
}

export interface HistoryEntry {
  time: string;
  principal: string;
  action: string;
  tag?: string;
  target?: Target;
  "old-target"?: Target;
  "old-tag"?: string;
  definition?: Partial<Definition>;
  "old-definition"?: Partial<Definition>;
  grantee?: string;
  privilege?: string;
  role?: string;
  "old-values"?: string[];
  "new-values"?: string[];
}

export interface Condition {
  tag: string;
  values?: string[];
}

export interface Query {
  all: Condition[];
  none: Condition[];
  types?: TargetType[];
  under?: string[];
  name?: string;
  view: "direct" | "effective";
}

export interface BatchChange {
  op: "set" | "unset";
  tag: string;
  target: Target;
  values?: string[];
}

export interface Counts {
  added: number;
  changed: number;
  removed: number;
  unchanged: number;
}
