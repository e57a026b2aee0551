import type { Pager } from "../lib/load";
import { request, segment } from "./http";
import type * as T from "./types";

const base = "/api/earmark/v1";
export const steward = (catalog: string, rest: string) => `${base}/${segment(catalog)}/${rest}`;
const polaris = (catalog: string, rest: string) => `/api/catalog/polaris/v1/${segment(catalog)}/${rest}`;

type Continued<Body> = Body & { "next-page-token"?: string | null };

function page<Row>(rows: Row[], reply: Continued<unknown>): T.Page<Row> {
  return { rows, next: reply["next-page-token"] ?? undefined };
}

function joined(levels: string[]): string | undefined {
  return levels.length > 0 ? levels.join("\x1f") : undefined;
}

/** The query parameters that name an object. */
function address({ type, path = [], column }: T.Target) {
  if (type === "catalog" || type === "namespace") return { namespace: joined(path) };
  return {
    namespace: joined(path.slice(0, -1)),
    "target-name": path.at(-1),
    "target-type": type === "table-like" || type === "column" ? undefined : type,
    column,
  };
}

export function me(signal: AbortSignal) {
  return request<{ name: string; realm: string }>("GET", `${base}/me`, { signal });
}

export async function catalogs(signal: AbortSignal): Promise<T.Catalog[]> {
  const all: T.Catalog[] = [];
  let pageToken: string | undefined;
  do {
    const options = { query: { pageToken }, signal };
    const reply = await request<Continued<{ catalogs: T.Catalog[] }>>("GET", `${base}/catalogs`, options);
    all.push(...reply.catalogs);
    pageToken = reply["next-page-token"] ?? undefined;
  } while (pageToken);
  return all;
}

export function children(catalog: string, levels: string[], withTags: boolean): Pager<T.Child> {
  const size = withTags ? { view: "effective", pageSize: "200" } : { pageSize: "1000" };
  return async (pageToken, signal) => {
    const options = { query: { namespace: joined(levels), ...size, pageToken }, signal };
    const reply = await request<Continued<{ children: T.Child[] }>>("GET", steward(catalog, "children"), options);
    return page(reply.children, reply);
  };
}

export async function privileges(catalog: string, on: T.Target | { tag: string }, signal: AbortSignal) {
  const options = { query: "tag" in on ? on : address(on), signal };
  return (await request<{ privileges: string[] }>("GET", steward(catalog, "privileges"), options)).privileges;
}

/** An object's effective tags, and its columns if it is a table. */
export function objectTags(catalog: string, target: T.Target, signal: AbortSignal) {
  const path = steward(catalog, target.type === "table-like" ? "table-tags" : "object-tags");
  const options = { query: { ...address(target), view: "effective" }, signal };
  return request<{ "object-tags": T.ObjectTag[]; columns?: T.Column[] }>("GET", path, options);
}

export function batch(catalog: string, changes: T.BatchChange[]) {
  return request<T.Counts>("POST", steward(catalog, "batch"), { json: { changes } });
}

export async function tags(catalog: string, signal: AbortSignal) {
  return (await request<{ tags: T.Tag[] }>("GET", steward(catalog, "tags"), { signal })).tags;
}

export async function tag(catalog: string, name: string, signal?: AbortSignal) {
  return (await request<{ tag: T.Tag }>("GET", polaris(catalog, `tags/${segment(name)}`), { signal })).tag;
}

export function createTag(catalog: string, definition: Partial<T.Definition>) {
  return request("POST", polaris(catalog, "tags"), { json: definition });
}

export function updateTag(catalog: string, current: T.Tag, changes: Partial<T.Definition>) {
  const json = { ...changes, "current-tag-version": current.version };
  return request("PUT", polaris(catalog, `tags/${segment(current.name)}`), { json });
}

export function dropTag(catalog: string, name: string, detachAll: boolean) {
  return request("DELETE", polaris(catalog, `tags/${segment(name)}`), { query: { "detach-all": String(detachAll) } });
}

export function undropTag(catalog: string, name: string) {
  return request("POST", steward(catalog, `tags/${segment(name)}/undrop`));
}

export async function droppedTags(catalog: string, signal: AbortSignal) {
  type Reply = { tags: { name: string; "dropped-at": string }[] };
  return (await request<Reply>("GET", steward(catalog, "dropped-tags"), { signal })).tags;
}

export function usage(catalog: string, name: string, signal: AbortSignal) {
  return request<T.Usage>("GET", steward(catalog, `tags/${segment(name)}/usage`), { signal });
}

export function search(catalog: string, query: T.Query, size: number): Pager<T.Tagged> {
  return async (token, signal) => {
    const options = { json: { ...query, "page-size": size, "page-token": token }, signal };
    const reply = await request<Continued<{ objects: T.Tagged[] }>>("POST", steward(catalog, "search"), options);
    return page(reply.objects, reply);
  };
}

export async function count(catalog: string, query: T.Query, signal: AbortSignal) {
  const options = { json: { ...query, count: true }, signal };
  return (await request<{ count: number }>("POST", steward(catalog, "search"), options)).count;
}

export function coverage(catalog: string, name: string, under: string[], signal: AbortSignal) {
  const options = { query: { tag: name, under: joined(under) }, signal };
  return request<T.Coverage>("GET", steward(catalog, "coverage"), options);
}

export function history(catalog: string, of: { tag?: string; target?: T.Target }): Pager<T.HistoryEntry> {
  const query = { order: "newest", limit: "100", tag: of.tag, ...(of.target && address(of.target)) };
  return async (after, signal) => {
    type Reply = { changes: T.HistoryEntry[]; next: string; more: boolean };
    const reply = await request<Reply>("GET", steward(catalog, "changes"), { query: { ...query, after }, signal });
    return { rows: reply.changes, next: reply.more ? reply.next : undefined };
  };
}
