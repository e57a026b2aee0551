import type { ComponentChildren } from "preact";
import { ApiError } from "../api/http";
import type { Loaded } from "../lib/load";
import { Icon, type IconName } from "./icon";

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Notice({ tone, children }: { tone: "error" | "warning" | "success"; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "success" ? "status" : "alert"}>
      <Icon name={tone === "success" ? "check" : "warning"} />
      <div>{children}</div>
    </div>
  );
}

export function ErrorNotice({ error }: { error?: Error }) {
  return error ? <Notice tone="error">{error.message}</Notice> : null;
}

export function Failed({ error, retry }: { error: Error; retry: () => void }) {
  const status = error instanceof ApiError ? error.status : 0;
  const title = { 403: "You do not have access", 404: "Not found" }[status];
  return (
    <div role="alert">
      <Empty icon={status === 403 ? "lock" : "warning"} title={title ?? "This could not be loaded"}>
        <p>{error.message}</p>
        {!title && (
          <button type="button" onClick={retry}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}

/** Shows the data once it is here, and until then that it is coming, or why not. */
export function Await<T>({ of, children }: { of: Loaded<T>; children: (data: T) => ComponentChildren }) {
  return (
    <>
      {of.data !== undefined && children(of.data)}
      {of.error && <Failed error={of.error} retry={of.retry} />}
      {of.data === undefined && !of.error && <Loading />}
    </>
  );
}
