import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../lib/load";
import { ErrorNotice } from "./states";

interface Props {
  title: string;
  subject?: string;
  submit: string;
  danger?: boolean;
  disabled?: boolean;
  /** What it throws shows in the dialog, which stays open with all that was typed. */
  onSubmit: () => Promise<void>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal form. The browser keeps the focus inside, and gives it back afterwards. */
export function Dialog({ title, subject, submit, danger, disabled, onSubmit, onClose, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const action = useAction();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={element} aria-label={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          action.run(onSubmit);
        }}
      >
        <header>
          <h2>{title}</h2>
          {subject && <p class="muted">{subject}</p>}
        </header>
        <div class="fields">{children}</div>
        <ErrorNotice error={action.error} />
        <footer>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" class={danger ? "danger" : "primary"} disabled={disabled} aria-busy={action.busy}>
            {submit}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
