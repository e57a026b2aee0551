import { Store } from "../lib/store";

export interface Session {
  token: string;
  /** Empty for the default realm. */
  realm: string;
  /** When to exchange the token for a new one, in milliseconds since 1970. An issuer's token has none. */
  renewAt?: number;
}

// The token stays in this tab, and the secret is never kept.
const key = "earmark.session";
/** What the SQL page holds, which must not be left for the next user of the tab. */
export const draftKey = "earmark.sql";

export const session = new Store<Session | undefined>(JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined);
/** Why the user is on the sign-in page, if not by choice. */
export const signInNotice = new Store("");

export function startSession(started: Session): void {
  sessionStorage.setItem(key, JSON.stringify(started));
  signInNotice.set("");
  session.set(started);
}

export function endSession(notice = ""): void {
  sessionStorage.removeItem(key);
  sessionStorage.removeItem(draftKey);
  signInNotice.set(notice);
  session.set(undefined);
}
