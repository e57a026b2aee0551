import { useEffect } from "preact/hooks";
import { asError } from "../lib/load";
import { Store, useStore } from "../lib/store";
import { Icon, IconButton } from "./icon";

interface Message {
  text: string;
  failed?: boolean;
  undo?: () => Promise<void>;
}

const current = new Store<Message | undefined>(undefined);
const dismiss = () => current.set(undefined);

export function toast(text: string, undo?: Message["undo"]): void {
  current.set({ text, undo });
}

export function toastError(thrown: unknown): void {
  current.set({ text: asError(thrown).message, failed: true });
}

export function Toast() {
  const message = useStore(current);
  useEffect(() => {
    if (!message || message.failed) return;
    const timer = setTimeout(dismiss, message.undo ? 12_000 : 5000);
    return () => clearTimeout(timer);
  }, [message]);
  useEffect(() => dismiss, []);
  const undo = () => {
    dismiss();
    message?.undo?.().catch(toastError);
  };
  return (
    <div class="toasts" role="status">
      {message && (
        <div class={message.failed ? "toast failed" : "toast"}>
          <Icon name={message.failed ? "warning" : "check"} />
          <span>{message.text}</span>
          {message.undo && (
            <button type="button" onClick={undo}>
              Undo
            </button>
          )}
          <IconButton icon="close" label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </div>
  );
}
