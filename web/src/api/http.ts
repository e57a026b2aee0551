import { endSession, session } from "./session";

export interface Fault {
  message: string;
  line?: number;
}

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status = 0,
    readonly type = "",
    readonly faults: Fault[] = [],
  ) {
    super(message);
  }
}

export interface Options {
  query?: Record<string, string | string[] | undefined>;
  json?: unknown;
  body?: BodyInit;
  signal?: AbortSignal;
  /** For signing in: sends no token, and names the realm. */
  realm?: string;
}

export function segment(name: string): string {
  // Browsers resolve these segments however they are escaped, which would reach another route.
  if (name === "." || name === "..") throw new ApiError(`A browser cannot address the name '${name}'. Use SQL.`);
  return encodeURIComponent(name);
}

function queryString(query: Options["query"] = {}): string {
  const params = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) params.append(name, value);
  }
  return params.size > 0 ? `?${params}` : "";
}

async function failure(response: Response): Promise<ApiError> {
  const body = await response.json().catch(() => undefined);
  const message = body?.error?.message ?? body?.error_description ?? `The server answered ${response.status}.`;
  return new ApiError(message, response.status, body?.error?.type, body?.error?.details);
}

export async function request<T>(method: string, path: string, options: Options = {}): Promise<T> {
  const signedIn = options.realm === undefined ? session.value : undefined;
  const realm = options.realm ?? signedIn?.realm;
  const headers = new Headers();
  if (signedIn) headers.set("Authorization", `Bearer ${signedIn.token}`);
  if (realm) headers.set("Polaris-Realm", realm);
  if (options.json !== undefined) headers.set("Content-Type", "application/json");
  const body = options.json === undefined ? options.body : JSON.stringify(options.json);

  const init: RequestInit = { method, headers, body, signal: options.signal, credentials: "omit", cache: "no-store" };
  const response = await fetch(path + queryString(options.query), init).catch(() => {
    throw new ApiError("The server cannot be reached. Check the connection and try again.");
  });
  if (response.status === 401 && signedIn && signedIn === session.value) {
    endSession("Your session has ended. Sign in again to go on.");
  }
  if (!response.ok) throw await failure(response);
  return response.status === 204 ? (undefined as T) : response.json();
}
