import { ApiError, request } from "./http";

export interface SqlSession {
  catalog?: string;
  database?: string;
}

export interface SqlResult {
  session: SqlSession;
  columns: string[];
  rows: (string | null)[][];
  warnings: string[];
  /** There were more rows than a page should hold. */
  cut: boolean;
}

interface Reply {
  session?: SqlSession;
  error: { code: number; message: string } | null;
  schema: { name: string }[];
  data: (string | null)[][];
  warnings?: string[];
  next_uri: string | null;
  final_uri?: string | null;
}

const maxRows = 100_000;

function checked(reply: Reply): Reply {
  if (reply.error) throw new ApiError(`Error ${reply.error.code}: ${reply.error.message}`);
  return reply;
}

export async function runSql(sql: string, session: SqlSession): Promise<SqlResult> {
  const first = checked(await request<Reply>("POST", "/v1/query", { json: { sql, session } }));
  let rows = first.data;
  let next = first.next_uri;
  while (next && rows.length < maxRows) {
    const reply = checked(await request<Reply>("GET", next));
    rows = rows.concat(reply.data);
    next = reply.next_uri;
  }
  // The server would otherwise keep the result for minutes; it is no harm if this fails.
  if (first.final_uri) request("POST", first.final_uri).catch(() => undefined);
  return {
    session: first.session ?? session,
    columns: first.schema.map((field) => field.name),
    rows,
    warnings: first.warnings ?? [],
    cut: Boolean(next),
  };
}
